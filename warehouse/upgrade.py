"""Opening a warehouse, and upgrading one of format 1. Each step of an upgrade can be killed and repeated."""

import atexit
import logging
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from ..schemas.errors import Damaged, InputError
from .access import protect
from .copies import refresh_copies
from .files import digest_of, write_json
from .layout import (
    CATALOG_FILE,
    CHECKS_PART,
    FORMAT_FILE,
    FORMAT_VERSION,
    INDEX_FILE,
    STORE,
    files_in,
    folder,
    lock,
    names_in,
    read_format,
    token_of,
)
from .linking import folder_for
from .manifest import Entry, describe, manifest_path

_UNKNOWN = Entry(-1, "", 1)


def open_root(given: str | Path) -> Path:
    """The folder of an existing warehouse, in today's format."""
    root = folder_for(given)
    if read_format(root) == (FORMAT_VERSION, False):
        return root
    try:
        (root / "locks").mkdir(exist_ok=True)
        held = lock(root, "warehouse").acquire()
    except OSError:
        return _linked_copy(root)
    with held:
        if read_format(root) != (FORMAT_VERSION, False):
            _upgrade(root)
    return root


def _upgrade(root: Path) -> None:
    for name in names_in(root / "locks"):
        try:
            if name.startswith("run-"):
                lock(root, name.removesuffix(".lock")).acquire(timeout=0).lock.release()
        except Timeout:
            raise InputError(
                f"An older Benchwright is still working on run {name[4:-5]} in {root}. Try again when it has ended."
            ) from None
    logging.getLogger(__name__).warning("Upgrading %s to format 2, which older versions cannot open.", root)
    write_json(root / FORMAT_FILE, {"version": FORMAT_VERSION, "upgrading": True})
    if not (root / INDEX_FILE).exists():
        stamp, catalog = root / f"{CATALOG_FILE}.sha256", root / CATALOG_FILE
        untouched = stamp.exists() and catalog.exists() and digest_of(catalog) in stamp.read_text()
        if untouched and not (root / f"{CATALOG_FILE}.wal").exists():
            catalog.unlink()
        stamp.unlink(missing_ok=True)
        (root / STORE).mkdir(exist_ok=True)
        for name in _table_folders(root):
            (root / name).rename(root / STORE / name)
        for name in names_in(root / STORE):
            shutil.rmtree(root / STORE / name / "run_id=_", ignore_errors=True)
        write_manifests(root)
    protect(root, "owner")
    with suppress(Damaged):  # Whatever needs the file will name it.
        refresh_copies(root, rebuild=True)
    write_json(root / FORMAT_FILE, {"version": FORMAT_VERSION})


def _table_folders(root: Path) -> list[str]:
    return [
        name
        for name in names_in(root)
        if name != "manifests"
        and (root / name).is_dir()
        and any(inner.startswith("run_id=") for inner in names_in(root / name))
    ]


def _linked_copy(root: Path) -> Path:
    """A read-only warehouse cannot be upgraded, so it is read through links that lie as format 2 wants them."""
    copy = Path(tempfile.mkdtemp(prefix="benchwright-read-only-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    (copy / STORE).mkdir()
    for place in [root / name for name in _table_folders(root)] + list(root.glob(f"{STORE}/*")):
        (copy / STORE / place.name).symlink_to(place)
    for name in ("released", "reports", "to-review", "journal", "locks"):
        (copy / name).symlink_to(root / name)
    write_manifests(copy)
    write_json(copy / FORMAT_FILE, {"version": FORMAT_VERSION})
    return copy


def write_manifests(root: Path, only: list[str] | None = None) -> None:
    """Make the manifests, or `only` these, from the files' names, which carry each commit. The index comes last."""
    tables = names_in(root / STORE)
    found = {name[7:] for table in tables for name in names_in(root / STORE / table) if name.startswith("run_id=")}
    run_ids = sorted(found - {"_"})
    for run_id in run_ids if only is None else only:
        write_json(manifest_path(root, run_id), _manifest_from_names(root, run_id, tables))
    write_json(root / INDEX_FILE, {"runs": run_ids})


def _manifest_from_names(root: Path, run_id: str, tables: list[str]) -> dict[str, object]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    commits = {token_of(name): name for name in files_in(folder(root, "stages", run_id))}
    files: dict[str, dict[str, Entry]] = {}
    rows = dict.fromkeys(commits, 0)
    for table in tables:
        staged = table not in ("calls", "costs", "runs", "stages")
        for name in files_in(place := folder(root, table, run_id)):
            if staged and token_of(name) not in commits:
                continue
            try:
                entry = describe(place / name)
            except pa.ArrowException:
                entry = _UNKNOWN
            files.setdefault(table, {})[name] = entry
            if staged and not name.endswith(f"-{CHECKS_PART}.parquet"):
                rows[token_of(name)] += entry.rows if entry != _UNKNOWN else 1 << 40

    def first_row(table: str, name: str | None, columns: list[str]) -> dict[str, object]:
        if name is None or files[table][name] == _UNKNOWN:
            return {}
        with pq.ParquetFile(folder(root, table, run_id) / name) as file:
            return file.read(columns, use_threads=False).to_pylist()[0]

    # Format 1 kept no list of files, but a commit counts its rows: a shortfall shows that a file was lost.
    for token, name in commits.items():
        stage = first_row("stages", name, ["status", "rows"])
        if stage.get("status") in ("done", "degraded") and rows[token] < int(str(stage["rows"])):
            files.setdefault("unknown", {})[f"{token}-{name.split('.')[1]}.parquet"] = _UNKNOWN
    run = first_row("runs", max(files.get("runs", ()), default=None), ["benchmark", "status", "parent_id"])
    parents = files_in(folder(root, "stages", str(run["parent_id"]))) if run.get("parent_id") else []
    return {
        "benchmark": run.get("benchmark"),
        "running": run.get("status") == "running",
        "inherited": sorted(commits.keys() & map(token_of, parents)),
        "files": files,
    }
