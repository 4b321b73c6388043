"""Finding the files that are missing, cut or changed."""

from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..schemas.errors import Damaged
from .connection import connect
from .copies import CopyState
from .files import digest_of, in_parallel
from .layout import CATALOG_FILE, COPIES_FILE, MANIFESTS, lock
from .manifest import Fault, Manifest, damaged, faults_of, listed_ids, read_manifest, record, recorded_ids
from .remote import REMOTES, Head, Remote, file_key, manifest_key, problem_in
from .upgrade import write_manifests


@dataclass
class Verification:
    files: int = 0
    faults: list[Fault] = field(default_factory=list)


def check_store(root: Path, *, digests: bool = False) -> Verification:
    """Every file that a manifest lists. Without `digests` only the sizes are compared, which is quick."""
    verdict, remote = Verification(), REMOTES.get(root)
    sizes = remote.bucket.sizes("runs") if remote and not digests else {}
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
        verdict.files += sum(map(len, manifest.files.values()))
        if remote:
            verdict.faults += _remote_faults(remote, manifest, sizes)
            continue
        for table, names in manifest.files.items():
            verdict.faults += faults_of(root, manifest, table, names, digests=digests)
    return verdict


def _remote_faults(remote: Remote, manifest: Manifest, sizes: dict[str, int]) -> list[Fault]:
    """Of the store's objects, whatever this disk holds. Those that `sizes` does not vouch for are read through."""

    def fault(file: tuple[str, str]) -> Fault | None:
        entry = manifest.entry(*file)
        key = file_key(manifest.run_id, *file, entry.digest)
        problem = sizes.get(key) != entry.size and problem_in(remote.bucket.download(key), entry.digest)
        if problem and read_manifest(remote.root, manifest.run_id).entry(*file) == entry:  # Or it was just pruned.
            return Fault(Path(key), problem)

    files = [(table, name) for table, names in manifest.files.items() for name in names]
    faults = list(filter(None, in_parallel(fault, files)))
    listing = remote.head.runs[manifest.run_id]
    if (key := manifest_key(manifest.run_id, listing.version)) not in sizes and not remote.bucket.download(key):
        remote.pull()
        faults += [Fault(Path(key), "is missing")] * (remote.head.runs[manifest.run_id] == listing)
    return faults


def require_undamaged(root: Path) -> None:
    if faults := check_store(root).faults:
        raise damaged(root, faults)


def check_release_files(root: Path) -> Verification:
    """A release that is not published need have no file."""
    query = "SELECT path, digest, status = 'published' FROM releases"
    verdict, remote = Verification(), REMOTES.get(root)
    with connect(root, query) as connection:
        for name, digest, needed in connection.execute(query).fetchall():
            path = Path(name) if remote else root / name
            found = remote.bucket.download(name) if remote else digest_of(path) if path.exists() else None
            verdict.files += bool(found or needed)
            if (found or needed) and (problem := problem_in(found, digest)):
                verdict.faults.append(Fault(path, problem))
    return verdict


def check_copies(root: Path, *, digests: bool = False) -> tuple[list[Fault], list[str]]:
    """The copies that are not as they were written, and the runs on which they are behind."""
    if root in REMOTES and not (root / COPIES_FILE).exists():
        return [], []
    with ExitStack() as stack:
        with suppress(OSError):  # Nothing refreshes a read-only warehouse.
            stack.enter_context(lock(root, "copies"))
        state, catalog = CopyState.read(root), root / CATALOG_FILE
        if not catalog.exists() and not (root / COPIES_FILE).exists():
            return [], list(recorded_ids(root))  # They are first made when a run ends.
        if not state.schema:
            return [Fault(root / COPIES_FILE, "is missing or cannot be read")], []
        faults = [fault for part in state.files for fault in state.faults(root, part, digests=digests)]
        if not state.has_catalog(root):
            faults.append(Fault(catalog, "has changed since it was written" if catalog.exists() else "is missing"))
    return faults, [run_id for run_id in recorded_ids(root) if not state.is_current(read_manifest(root, run_id))]


def accept_loss(root: Path) -> list[Fault]:
    """Go on without the damaged files, and return them. What is left of each is kept, as NAME.damaged."""
    if remote := REMOTES.get(root):
        return _accept_remote_loss(remote)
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


def _accept_remote_loss(remote: Remote) -> list[Fault]:
    """A run whose manifest is lost is given up whole."""
    faults = check_store(remote.root, digests=True).faults
    for path, _ in faults:
        _, run_id, *file = path.parts
        if len(file) == 2:
            record(remote.root, run_id, {(file[0], path.stem): None})
            continue

        def forget(head: Head, run_id: str = run_id) -> None:
            head.runs.pop(run_id, None)
            head.unsummarised = sorted({*head.unsummarised, run_id})

        remote.update(forget)
    return faults
