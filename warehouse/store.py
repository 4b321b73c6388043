"""Reading and writing a warehouse's tables."""

import shutil
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from ..schemas.errors import InputError
from ..schemas.flows import FLOWS
from ..schemas.tables.base import Row
from ..schemas.tables.runs import RunRow, StageRow
from . import segments
from .access import protect
from .arrow import R, arrow_schema, from_arrow, to_arrow, with_added_columns
from .connection import connect
from .copies import refresh_copies
from .files import ROW_GROUP, published, write_json, write_parquet
from .layout import (
    COPIES_FILE,
    FORMAT_FILE,
    FORMAT_VERSION,
    INDEX_FILE,
    STORE,
    Commit,
    files_in,
    folder,
    lock,
    names_in,
    token_of,
)
from .leases import Lease, RunLease
from .linking import folder_for
from .manifest import Fault, Manifest, damaged, fetch, ids_with, read_manifest, record, record_written, require_whole
from .remote import REMOTES
from .summaries import refresh_summaries
from .upgrade import open_root
from .verify import require_undamaged

Where = Mapping[str, Collection[Any]]
"""Keeps the rows whose value in each named column is one of those given."""


class Warehouse:
    def __init__(self, root: str | Path) -> None:
        self.root = open_root(root)
        self.remote = REMOTES.get(self.root)
        self.address = self.remote.url if self.remote else str(self.root)
        """What `--warehouse` takes, on any machine that can reach it."""

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Another process opens it for itself, since a link to a store cannot be copied."""
        return Warehouse, (self.root,)

    @classmethod
    def create(cls, root: str | Path, remote: str | None = None) -> "Warehouse":
        """Open a warehouse for writing, and make it if there is none. A damaged one is refused.

        With `remote` it is kept there, and each file is checked only as it is fetched.
        """
        if (root := folder_for(root, remote, create=True)) in REMOTES:
            return cls(root)
        try:
            root.mkdir(0o700, parents=True, exist_ok=True)
            (root / "locks").mkdir(exist_ok=True)
            held = lock(root, "warehouse").acquire()
        except OSError as error:
            raise InputError(f"Cannot write to a warehouse at {root}: {error.strerror}.") from error
        with held:
            if not any((root / name).exists() for name in (FORMAT_FILE, f"{STORE}/runs", f"{STORE}/stages")):
                (root / STORE).mkdir(exist_ok=True)
                protect(root, "owner")
                write_json(root / INDEX_FILE, {"runs": []})
                write_json(root / FORMAT_FILE, {"version": FORMAT_VERSION})
        warehouse = cls(root)
        require_undamaged(root)
        return warehouse

    def refresh(self, *, rebuild: bool = False) -> None:
        """Bring the copies for other tools up to date. Whatever writes outside a flow calls this when it is done."""
        self.settle_calls()
        if self.remote:
            refresh_summaries(self.remote)
        # They hold every run, so a remote warehouse has them only where someone has asked for them.
        if rebuild or not self.remote or (self.root / COPIES_FILE).exists():
            refresh_copies(self.root, rebuild=rebuild)

    def settle_calls(self) -> None:
        """Move what killed runs bought into `calls` and `costs`."""
        if not self.remote:
            self._settle()
            return
        for run_id in self.remote.head.unsealed:
            if not self.remote.leases.holds_run(run_id):
                with suppress(Timeout), self.run_lock(run_id).acquire(timeout=0):
                    pass  # Taking a run's lease settles its calls.

    def _settle(self, run_id: str | None = None) -> None:
        from .costs import refresh_costs

        segments.seal_all(self.root)
        refresh_costs(self, [run_id] if run_id else None)

    def lock(self, name: str) -> FileLock | Lease:
        """It holds on every machine that uses the warehouse."""
        return Lease(self.remote, name) if self.remote else lock(self.root, name)

    def run_lock(self, run_id: str) -> FileLock | Lease:
        if self.remote:
            settle = partial(self._settle, run_id)
            return RunLease(self.remote, run_id, settle, lambda: self._manifest(run_id).names("calls"))
        return self.lock(f"run-{run_id}")

    def is_working(self, run_id: str) -> bool:
        """A killed run cannot record its end, but its lock is free."""
        if self.remote:
            return self.remote.leases.seems_held(f"run-{run_id}")
        try:
            with self.run_lock(run_id).acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # It is read-only to us, so the run's own word is all that there is.
            return self._manifest(run_id).running

    def _manifest(self, run_id: str) -> Manifest:
        return read_manifest(self.root, run_id)

    def run_ids(self) -> list[str]:
        """Oldest first."""
        return list(ids_with(self.root, "runs"))

    def find_run(self, name: str, benchmark: str | None = None) -> str:
        """The id of the run called `name`: a unique part of an id, or `latest` for the last run of `benchmark`."""
        name = name.strip().rpartition(" ")[2]  # Prefect's UI puts the benchmark and the release before the id.
        found = self._latest(benchmark) if name == "latest" else [run for run in self.run_ids() if name in run]
        if len(found) != 1:
            problem = f"{len(found)} runs match {name!r}" if found else f"There is no run {name!r}"
            raise InputError(f"{problem} in {self.address}. `benchwright runs` lists them.")
        return found[0]

    def _latest(self, benchmark: str | None) -> list[str]:
        # A review is stored as a run, but `export latest` after one still means the release.
        last: dict[str, str] = {}
        for run_id, name in reversed(ids_with(self.root, "runs").items()):
            if name not in last and not FLOWS[(row := self.run(run_id)).flow].about_another_run:
                last.setdefault(row.benchmark, run_id)
        names = ", ".join(sorted(last))
        if benchmark is None and len(last) > 1:
            raise InputError(
                f"{self.address} holds several benchmarks ({names}), so `latest` could mean any. "
                "Give a run's id, or name the benchmark's config with --config."
            )
        if benchmark is not None and last and benchmark not in last:
            raise InputError(f"{benchmark} has no run in {self.address}. It holds runs of: {names}.")
        return [run_id for name, run_id in last.items() if benchmark in (None, name)]

    def run(self, run_id: str) -> RunRow:
        manifest = self._manifest(run_id)
        return self._read_one(manifest, RunRow, manifest.current("runs")[0])

    def save_run(self, run_id: str, row: RunRow) -> None:
        last = self._manifest(run_id).current("runs")
        name = f"{int(last[0].partition('.')[0]) + 1 if last else 1:06}.parquet"
        write_parquet(folder(self.root, "runs", run_id) / name, to_arrow(RunRow, [row]))
        record_written(self.root, run_id, [("runs", name)], benchmark=row.benchmark, running=row.status == "running")

    def stages(self, run_id: str) -> list[StageRow]:
        """Each stage's current attempt, in order. Those that wait to be done again come last."""
        manifest = self._manifest(run_id)
        require_whole(self.root, manifest, "stages", manifest.current("stages"))
        rows = [self._read_one(manifest, StageRow, commit.file_name) for commit in manifest.commits]
        pending = [row for row in reversed(rows) if row.status == "pending"]
        return [row for row in rows if row.status != "pending"] + pending

    def stage(self, run_id: str, name: str, batch: int) -> StageRow | None:
        manifest = self._manifest(run_id)
        for commit in manifest.commits:
            if (commit.stage, commit.batch) == (name, batch):
                return self._read_one(manifest, StageRow, commit.file_name)
        return None

    def next_position(self, run_id: str) -> int:
        return max((commit.position for commit in self._manifest(run_id).commits), default=0) + 1

    def stored_schema(self, run_id: str, model: type[Row], token: str) -> pa.Schema:
        return pq.read_schema(min(folder(self.root, model.table, run_id).glob(f"{token}-*.parquet")))

    def write(self, run_id: str, token: str, part: int, model: type[R], rows: Sequence[R]) -> None:
        """Write rows that no view shows until their token is committed."""
        write_parquet(folder(self.root, model.table, run_id) / f"{token}-{part:05}.parquet", to_arrow(model, rows))

    @contextmanager
    def writing(self, run_id: str, token: str, part: int, model: type[R]) -> Iterator[Callable[[R], None]]:
        """The same, row by row, for more rows than memory holds."""
        path, waiting = folder(self.root, model.table, run_id) / f"{token}-{part:05}.parquet", list[R]()
        with published(path) as scratch, pq.ParquetWriter(scratch, arrow_schema(model), compression="zstd") as writer:

            def add(row: R) -> None:
                if len(waiting) == ROW_GROUP:
                    writer.write_table(to_arrow(model, waiting))
                    waiting.clear()
                waiting.append(row)

            yield add
            writer.write_table(to_arrow(model, waiting))

    def commit(self, run_id: str, token: str, row: StageRow) -> None:
        if self.remote:  # Dask workers hold no lease, so their calls are left to us.
            segments.seal_all(self.root)
        name = Commit(row.position, row.stage, row.batch, token).file_name
        write_parquet(folder(self.root, "stages", run_id) / name, to_arrow(StageRow, [row]))
        tables = names_in(self.root / STORE)
        written = [(table, name) for table in tables for name in self._written(run_id, table, token)]
        record_written(self.root, run_id, [*written, ("stages", name)])

    def _written(self, run_id: str, table: str, token: str) -> list[str]:
        """An attempt's files, as found on the disk: other processes may have written them."""
        names = files_in(f"{self.root}/{STORE}/{table}/run_id={run_id}")
        return [name for name in names if name.startswith(f"{token}-")]

    def copy_stages(self, source: str, target: str, stages: Sequence[StageRow]) -> None:
        """Give the run `target` these stages of `source`."""
        manifest, positions = self._manifest(source), {stage.position for stage in stages}
        tokens = {commit.token for commit in manifest.commits if commit.position in positions}
        files = [
            (table, name) for table in manifest.files for name in manifest.names(table) if token_of(name) in tokens
        ]
        if faults := fetch(self.root, [(manifest, *file) for file in files]):
            raise damaged(self.root, faults)
        for table, name in files:
            with published(folder(self.root, table, target) / name) as scratch:
                shutil.copyfile(folder(self.root, table, source) / name, scratch)
        record(self.root, target, {file: manifest.entry(*file) for file in files}, inherited=sorted(tokens))

    def tokens(self, run_id: str, stage: str | None = None) -> list[str]:
        return [commit.token for commit in self._manifest(run_id).commits if stage in (None, commit.stage)]

    def is_pruned(self, run_id: str, model: type[Row]) -> bool:
        """Whether `prune` has dropped the text of the run's rows in a table."""
        manifest = self._manifest(run_id)
        entries = (manifest.entry(model.table, name) for name in manifest.current(model.table))
        return any(entry.pruned or entry.former for entry in entries)

    def arrow(
        self,
        run_id: str,
        model: type[Row],
        *,
        where: Where | None = None,
        columns: Sequence[str] | None = None,
        tokens: Sequence[str] | None = None,
    ) -> pa.Table:
        """A run's rows of one table: those of its current stages, or of the attempts in `tokens`."""
        schema = arrow_schema(model)
        wanted = list(columns or schema.names)
        allowed = {name: pa.array(list(values), schema.field(name).type) for name, values in (where or {}).items()}
        parts = [schema.empty_table().select(wanted)]
        for path in self._paths(run_id, model.table, tokens):
            with self._opened(model, path) as file:
                for group in range(file.num_row_groups):
                    keep = _matching(file, group, allowed)
                    if keep is None or keep.true_count:
                        part = file.read_row_group(group, wanted, use_threads=False)
                        parts.append(part if keep is None else part.filter(keep))
        return pa.concat_tables(parts)

    def count(self, run_id: str, model: type[Row]) -> int:
        manifest = self._manifest(run_id)
        return sum(manifest.entry(model.table, name).rows for name in manifest.current(model.table))

    def read_slice(self, run_id: str, model: type[R], start: int, stop: int) -> list[R]:
        """The rows in these places. No other row group is read."""
        parts, first = [arrow_schema(model).empty_table()], 0
        for path in self._paths(run_id, model.table, None):
            with self._opened(model, path) as file:
                for group in range(file.num_row_groups):
                    size = file.metadata.row_group(group).num_rows
                    if first < stop and start < first + size:
                        rows = file.read_row_group(group, list(model.model_fields), use_threads=False)
                        parts.append(rows[max(0, start - first) : stop - first])
                    first += size
        return from_arrow(model, pa.concat_tables(parts))

    def _paths(self, run_id: str, table: str, tokens: Sequence[str] | None) -> list[Path]:
        """The files that hold rows, in the order of their attempts."""
        manifest, place = self._manifest(run_id), folder(self.root, table, run_id)
        if table in ("calls", "costs", "runs"):
            names, uncommitted = manifest.current(table), []
        else:
            order = {token: at for at, token in enumerate(self.tokens(run_id) if tokens is None else tokens)}
            names = [name for name in manifest.names(table) if token_of(name) in order]
            names.sort(key=lambda name: order[token_of(name)])
            pending = order.keys() - manifest.tokens - set(map(token_of, names))
            uncommitted = [name for token in pending for name in self._written(run_id, table, token)]
        require_whole(self.root, manifest, table, names)
        return [place / name for name in names if manifest.entry(table, name).rows] + [place / n for n in uncommitted]

    def read(self, run_id: str, model: type[R], /, **where: Collection[Any]) -> list[R]:
        return from_arrow(model, self.arrow(run_id, model, where=where))

    def query(
        self, sql: str, parameters: Sequence[Any] = (), *, runs: Collection[str] | None = None, brief: bool = False
    ) -> list[dict[str, Any]]:
        """Run SQL over the views of all runs, or of `runs` alone. `connect` explains `brief`."""
        try:
            return self._query(sql, parameters, runs, brief)
        except (duckdb.IOException, duckdb.InvalidInputException):  # `prune` may have replaced a file under it.
            return self._query(sql, parameters, runs, brief)

    def _query(
        self, sql: str, parameters: Sequence[Any], runs: Collection[str] | None, brief: bool
    ) -> list[dict[str, Any]]:
        with connect(self.root, sql, runs, brief=brief) as connection:
            result = connection.execute(sql, parameters)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    @contextmanager
    def _opened(self, model: type[Row], path: Path) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(path) as file:
                if set(model.model_fields) <= set(file.schema_arrow.names):
                    yield file
                    return
                pq.write_table(with_added_columns(model, file.read(use_threads=False)), wide := pa.BufferOutputStream())
            yield pq.ParquetFile(pa.BufferReader(wide.getvalue()))
        except (pa.ArrowInvalid, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise
            raise damaged(self.root, [Fault(path, "cannot be read")]) from error

    def _read_one(self, manifest: Manifest, model: type[R], name: str) -> R:
        require_whole(self.root, manifest, model.table, [name])
        with self._opened(model, folder(self.root, model.table, manifest.run_id) / name) as file:
            return from_arrow(model, file.read(list(model.model_fields), use_threads=False))[0]


def _matching(file: pq.ParquetFile, group: int, allowed: Mapping[str, pa.Array]) -> pa.BooleanArray | None:
    if not allowed:
        return None
    keys = file.read_row_group(group, list(allowed), use_threads=False)
    keep = None
    for name, values in allowed.items():
        found = pc.call_function("is_in", [keys[name].combine_chunks()], pc.SetLookupOptions(values))
        keep = found if keep is None else pc.call_function("and", [keep, found])
    return keep
