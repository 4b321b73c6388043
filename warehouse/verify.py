"""Finding the files that are missing, cut or changed."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..schemas.errors import Damaged
from .connection import connect
from .copies import CopyState
from .files import digest_of
from .layout import CATALOG_FILE, COPIES_FILE, MANIFESTS, lock
from .manifest import Fault, damaged, faults_of, listed_ids, read_manifest, record, recorded_ids
from .upgrade import write_manifests


@dataclass
class Verification:
    files: int = 0
    faults: list[Fault] = field(default_factory=list)


def check_store(root: Path, *, digests: bool = False) -> Verification:
    """Every file that a manifest lists. Without `digests` only the sizes are compared, which is quick."""
    verdict = Verification()
    try:
        run_ids = recorded_ids(root)
    except Damaged as error:
        verdict.faults += error.faults
        run_ids = listed_ids(root)
    for run_id in run_ids:
        try:
            manifest = read_manifest(root, run_id)
        except Damaged as error:
            verdict.faults += error.faults
            continue
        for table, names in manifest.files.items():
            verdict.files += len(names)
            verdict.faults += faults_of(root, manifest, table, names, digests=digests)
    return verdict


def require_undamaged(root: Path) -> None:
    if faults := check_store(root).faults:
        raise damaged(root, faults)


def check_release_files(root: Path) -> Verification:
    """A release that is not published need have no file."""
    query = "SELECT path, digest, status = 'published' FROM releases"
    verdict = Verification()
    with connect(root, query) as connection:
        for name, digest, needed in connection.execute(query).fetchall():
            path = root / name
            verdict.files += path.exists() or needed
            if path.exists() and digest_of(path) != digest:
                verdict.faults.append(Fault(path, "has changed since it was written"))
            elif needed and not path.exists():
                verdict.faults.append(Fault(path, "is missing"))
    return verdict


def check_copies(root: Path, *, digests: bool = False) -> tuple[list[Fault], list[str]]:
    """The copies that are not as they were written, and the runs on which they are behind."""
    with ExitStack() as stack:
        with suppress(OSError):  # Nothing refreshes a read-only warehouse.
            stack.enter_context(lock(root, "copies"))
        state, catalog = CopyState.read(root), root / CATALOG_FILE
        if not state.schema:
            return [Fault(root / COPIES_FILE, "is missing or cannot be read")], []
        faults = [fault for part in state.files for fault in state.faults(root, part, digests=digests)]
        if not state.has_catalog(root):
            faults.append(Fault(catalog, "has changed since it was written" if catalog.exists() else "is missing"))
    return faults, [run_id for run_id in recorded_ids(root) if not state.is_current(read_manifest(root, run_id))]


def accept_loss(root: Path) -> list[Fault]:
    """Go on without the damaged files, and return them. What is left of each is kept, as NAME.damaged."""
    with lock(root, "manifests"):
        records = [fault for fault in check_store(root).faults if fault.path.parent.name == MANIFESTS]
        if records:
            names = (fault.path.stem for fault in records)
            write_manifests(root, [name.removeprefix("run_id=") for name in names if name.startswith("run_id=")])
    faults = check_store(root, digests=True).faults
    for path, _ in faults:
        if path.exists():
            path.rename(f"{path}.damaged")
        record(root, path.parent.name.removeprefix("run_id="), {(path.parent.parent.name, path.name): None})
    return records + faults
