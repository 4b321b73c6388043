"""The copies for other tools: a folder of Parquet files for each view, and `warehouse.duckdb` with real tables.

They hold current rows only, name no path, and can be made again from the store at any time.
"""

import hashlib
import logging
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Self

import duckdb
import orjson

from ..schemas.tables.runs import now
from .files import digest_of, sync, write_json
from .layout import CATALOG_FILE, COPIES_FILE, SCRATCH, STORE, lock
from .manifest import Fault, Manifest, manifests, problem_of
from .views import View, literal, read_parquet, select_stored, sql_type, stored_files, views

_ALL = "all"
"""The file of a view over other views. A stored table has one too, without rows, so that its folder is never empty."""
_HEADER_BYTES = 12288
"""DuckDB rewrites this much of the file's start whenever it saves a change."""
_SETTINGS = {
    "storage_compatibility_version": "v1.0.0",
    "default_block_size": 16384,
    "autoinstall_known_extensions": False,
    "threads": 2,
}
_LITTLE_MEMORY = {"memory_limit": "160MB", "threads": 1}
"""Without a limit, DuckDB keeps all that it writes in memory."""


@dataclass
class CopyState:
    """What the copies were made from."""

    schema: str = ""
    runs: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For each run, its manifest's digest and the number of its pruned files."""
    files: dict[str, dict[str, tuple[int, str, int]]] = field(default_factory=dict)
    """By run (or `all`) and view, the file's size, digest and rows."""
    catalogs: list[tuple[int, str]] = field(default_factory=list)
    """The size and header of the DuckDB file, and then of the one that it replaces."""

    @classmethod
    def read(cls, root: Path) -> Self:
        try:
            return cls(**orjson.loads((root / COPIES_FILE).read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def is_current(self, manifest: Manifest) -> bool:
        return self.schema == _schema_digest() and self.runs.get(manifest.run_id, [""])[0] == manifest.digest

    def current_file(self, root: Path, manifest: Manifest, view: str) -> str | None:
        """The copy of a run's rows, if it is up to date and whole."""
        entry = self.is_current(manifest) and self.files[manifest.run_id].get(view)
        path = _path(root, view, manifest.run_id)
        return path if entry and not problem_of(path, entry) else None

    def faults(self, root: Path, part: str, *, digests: bool = False) -> Iterator[Fault]:
        for view, entry in self.files.get(part, {}).items():
            if problem := problem_of(path := _path(root, view, part), entry, digests=digests):
                yield Fault(Path(path), problem)

    def has_catalog(self, root: Path) -> bool:
        return self.catalogs[:1] == [_stamp(root / CATALOG_FILE)] and not (root / f"{CATALOG_FILE}.wal").exists()


def _path(root: Path, view: str, part: str) -> str:
    return f"{root}/{view}/{part}.parquet"


def _stamp(catalog: Path) -> Any:
    if not catalog.exists():
        return None
    with catalog.open("rb") as file:
        return [catalog.stat().st_size, hashlib.sha256(file.read(_HEADER_BYTES)).hexdigest()]


@cache
def _schema() -> str:
    statements = []
    for view in views():
        listed = ", ".join(f'"{column.name}" {sql_type(column)}' for column in view.columns)
        statements += [f'CREATE TABLE "{view.name}" ({listed})', view.comments("TABLE")]
    return ";\n".join(statements)


@cache
def _schema_digest() -> str:
    return hashlib.sha256(repr([_schema(), *(view.select for view in views())]).encode()).hexdigest()


def refresh_copies(root: Path, *, rebuild: bool = False) -> None:
    """Bring the copies up to date. An open client keeps the file that it has."""
    with lock(root, "copies"):
        before = CopyState.read(root)
        rebuild = rebuild or before.schema != _schema_digest() or any(before.faults(root, _ALL))
        state, stale = CopyState(_schema_digest()), []
        for manifest in manifests(root):
            run_id = manifest.run_id
            if not rebuild and before.is_current(manifest) and not any(before.faults(root, run_id)):
                state.runs[run_id], state.files[run_id] = before.runs[run_id], before.files[run_id]
            else:
                stale.append(manifest)
                pruned = sum(entry[3] for own in manifest.files.values() for entry in own.values())
                state.runs[run_id] = manifest.digest, pruned
        changed = [manifest.run_id for manifest in stale] + list(before.runs.keys() - state.runs.keys())
        if not rebuild and not changed and before.has_catalog(root):
            return
        # DuckDB leaves deleted rows in the file, so pruned text goes only with a new one.
        unpruned = all(state.runs[run.run_id][1] == before.runs.get(run.run_id, ["", 0])[1] for run in stale)
        extend = not rebuild and unpruned and before.has_catalog(root)
        writer = _Writer(root, before, state, changed, extend=extend)
        try:
            try:
                writer.write(stale, _SETTINGS | _LITTLE_MEMORY, rebuild=rebuild)
            except duckdb.Error:  # A batch of very long replies does not fit, and that shows as any of several errors.
                writer.write(stale, _SETTINGS, rebuild=rebuild)
            writer.publish()
        except duckdb.Error as error:
            raise OSError(f"Cannot write {root / CATALOG_FILE}: {error}") from error
        finally:
            shutil.rmtree(root / SCRATCH, ignore_errors=True)


class _Writer:
    """Builds everything in a scratch folder first, so that a kill or a full disk leaves the old copies whole."""

    def __init__(self, root: Path, before: CopyState, state: CopyState, changed: list[str], *, extend: bool) -> None:
        self.root, self.before, self.state, self.changed, self.extend = root, before, state, changed, extend
        self.scratch = root / SCRATCH
        self.catalog = self.scratch / CATALOG_FILE
        self.written: dict[tuple[str, str], Path] = {}

    def write(self, stale: list[Manifest], settings: dict[str, Any], *, rebuild: bool) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(mode=0o700)
        self.written.clear()
        self.state.files |= {run.run_id: {} for run in stale} | {_ALL: {} if rebuild else dict(self.before.files[_ALL])}
        if self.extend:
            shutil.copyfile(self.root / CATALOG_FILE, self.catalog)
        with duckdb.connect(str(self.catalog), config=settings) as self.db:
            self.db.execute("SET enable_progress_bar = false; SET enable_external_file_cache = false")
            self.db.execute("BEGIN" if self.extend else f"BEGIN; {_schema()}")
            for view in views():
                if view.derived:
                    self._derive(view, view.derived.needs)
                    continue
                for manifest in stale:
                    if view.model.table in manifest.files and (files := stored_files(self.root, view, manifest)):
                        self._copy(view, manifest.run_id, select_stored(view, files))
                if rebuild:
                    self._copy(view, _ALL, f'FROM "{view.name}" LIMIT 0')
                self._load(view)
            # Closing would checkpoint too, but keeps quiet if the disk is full.
            self.db.execute("COMMIT; CHECKPOINT")

    def _copy(self, view: View, part: str, select: str) -> None:
        path = self.written[view.name, part] = self.scratch / f"{len(self.written)}.parquet"
        options = "FORMAT parquet, COMPRESSION zstd, ROW_GROUP_SIZE 16384"
        ((rows,),) = self.db.execute(f"COPY ({select}) TO {literal(str(path))} ({options})").fetchall()
        self.state.files[part][view.name] = path.stat().st_size, digest_of(path), rows

    def _load(self, view: View) -> None:
        wanted = self.changed if self.extend else self.state.runs
        runs = [run for run in wanted if view.name in self.state.files.get(run, ())]
        if self.extend and (outdated := [run for run in wanted if view.name in self.before.files.get(run, ())]):
            self.db.execute(f'DELETE FROM "{view.name}" WHERE run_id IN ({", ".join(map(literal, outdated))})')
        if runs:
            paths = (str(self.written.get((view.name, run)) or _path(self.root, view.name, run)) for run in runs)
            self.db.execute(f'INSERT INTO "{view.name}" FROM {read_parquet(paths)}')

    def _derive(self, view: View, needs: str) -> None:
        had_rows = self.state.files[_ALL].get(view.name, (0, "", 1))[2]
        if any(needs in files for part, files in self.state.files.items() if part != _ALL):
            self.db.execute(f'DELETE FROM "{view.name}"; INSERT INTO "{view.name}" {view.select}')
        elif had_rows:
            self.db.execute(f'DELETE FROM "{view.name}"')
        else:
            return
        self._copy(view, _ALL, f'FROM "{view.name}"')

    def publish(self) -> None:
        catalog, mode = self.root / CATALOG_FILE, (self.root / STORE).stat().st_mode & 0o777
        self.catalog.chmod(mode & 0o666)
        sync(self.catalog)
        for (view, part), path in self.written.items():
            (self.root / view).mkdir(mode, exist_ok=True)
            path.replace(_path(self.root, view, part))
        names = {view.name for view in views()}.union(self.before.files.get(_ALL, ()))
        for part in (*self.changed, _ALL):
            for view in names.difference(self.state.files.get(part, ())):
                Path(_path(self.root, view, part)).unlink(missing_ok=True)
        _set_aside_if_edited(catalog, self.before)
        self.state.catalogs = [_stamp(self.catalog), *filter(None, [_stamp(catalog)])]
        write_json(self.root / COPIES_FILE, asdict(self.state))
        self.catalog.replace(catalog)


def _set_aside_if_edited(catalog: Path, before: CopyState) -> None:
    """Someone may have stored their own tables in the file, and its log would make the new file unreadable."""
    stamp, log = _stamp(catalog), Path(f"{catalog}.wal")
    edited = stamp and stamp[0] >= _HEADER_BYTES and stamp[1] not in [header for _, header in before.catalogs]
    if edited or log.exists():
        aside = catalog.with_name(f"warehouse-edited-{now():%Y%m%d-%H%M%S}.duckdb")
        for path, target in ((log, Path(f"{aside}.wal")), (catalog, aside)):
            if path.exists():
                path.rename(target)
        logging.getLogger(__name__).warning(
            "%s was written to, and is kept as %s. Keep your own tables in another file, and ATTACH this one.",
            catalog,
            aside.name,
        )
