"""Reading and writing a warehouse's tables."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from filelock import FileLock

from ..schemas.errors import InputError
from ..schemas.tables.base import Row
from ..schemas.tables.registry import tables
from ..schemas.tables.runs import RunRow, StageRow
from .arrow import R, arrow_schema, from_arrow, to_arrow, with_added_columns
from .files import published, write_parquet
from .layout import (
    FORMAT_FILE,
    FORMAT_VERSION,
    Commit,
    check_format,
    check_place,
    commits,
    empty_file,
    files_in,
    folder,
    runs_in,
)

Where = Mapping[str, Collection[Any]]
"""Keeps the rows whose value in each named column is one of those given."""


class Warehouse:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().resolve()
        check_format(self.root)

    @classmethod
    def create(cls, root: str | Path) -> "Warehouse":
        """Open a warehouse for writing, adding whatever it lacks."""
        from .catalog import refresh_catalog

        root = Path(root).expanduser().resolve()
        check_place(root)
        try:
            (root / "locks").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make a warehouse at {root}: {error.strerror}.") from error
        with FileLock(root / "locks" / "warehouse.lock"):
            if (root / FORMAT_FILE).exists():
                check_format(root)
            for model in tables().values():
                if not (empty := empty_file(root, model)).exists():
                    write_parquet(empty, arrow_schema(model).empty_table())
            refresh_catalog(root)
            if not (root / FORMAT_FILE).exists():
                with published(root / FORMAT_FILE) as scratch:
                    scratch.write_text(json.dumps({"version": FORMAT_VERSION}), encoding="utf-8")
        return cls(root)

    def lock(self, name: str) -> FileLock:
        """A lock that the system frees when its holder dies, so that none goes stale."""
        return FileLock(self.root / "locks" / f"{name}.lock", thread_local=False)

    def run_lock(self, run_id: str) -> FileLock:
        return self.lock(f"run-{run_id}")

    def run_ids(self) -> list[str]:
        """Oldest first."""
        return [run_id for run_id in runs_in(self.root, "runs") if files_in(folder(self.root, "runs", run_id))]

    def find_run(self, name: str, benchmark: str | None = None) -> str:
        """The id of the run called `name`: a unique part of an id, or `latest` for the last run of `benchmark`."""
        found = self._latest(benchmark) if name == "latest" else [run for run in self.run_ids() if name in run]
        if len(found) != 1:
            problem = f"{len(found)} runs match {name!r}" if found else f"There is no run {name!r}"
            raise InputError(f"{problem} in {self.root}. `benchwright runs` lists them.")
        return found[0]

    def _latest(self, benchmark: str | None) -> list[str]:
        # A review is stored as a run, but `export latest` after one still means the release.
        rows = {run_id: self.run(run_id) for run_id in self.run_ids()}
        last = {row.benchmark: run_id for run_id, row in rows.items() if row.flow != "review"}
        names = ", ".join(sorted(last))
        if benchmark is None and len(last) > 1:
            raise InputError(
                f"{self.root} holds several benchmarks ({names}), so `latest` could mean any. "
                "Give a run's id, or name the benchmark's config with --config."
            )
        if benchmark is not None and last and benchmark not in last:
            raise InputError(f"{benchmark} has no run in {self.root}. It holds runs of: {names}.")
        return [run_id for name, run_id in last.items() if benchmark in (None, name)]

    def run(self, run_id: str) -> RunRow:
        return _read_one(RunRow, (states := folder(self.root, "runs", run_id)) / files_in(states)[-1])

    def save_run(self, run_id: str, row: RunRow) -> None:
        states = folder(self.root, "runs", run_id)
        write_parquet(states / f"{len(files_in(states)) + 1:06}.parquet", to_arrow(RunRow, [row]))

    def stages(self, run_id: str) -> list[StageRow]:
        """Each stage's current attempt, in order. Those that wait to be done again come last."""
        place = folder(self.root, "stages", run_id)
        rows = [_read_one(StageRow, place / commit.file_name) for commit in commits(self.root, run_id)]
        pending = [row for row in reversed(rows) if row.status == "pending"]
        return [row for row in rows if row.status != "pending"] + pending

    def stage(self, run_id: str, name: str, batch: int) -> StageRow | None:
        for commit in commits(self.root, run_id):
            if (commit.stage, commit.batch) == (name, batch):
                return _read_one(StageRow, folder(self.root, "stages", run_id) / commit.file_name)
        return None

    def next_position(self, run_id: str) -> int:
        return max((commit.position for commit in commits(self.root, run_id)), default=0) + 1

    def stored_schema(self, run_id: str, model: type[Row], token: str) -> pa.Schema:
        return pq.read_schema(min(folder(self.root, model.table, run_id).glob(f"{token}-*.parquet")))

    def write(self, run_id: str, token: str, part: int, model: type[R], rows: Sequence[R]) -> None:
        """Write rows that no view shows until their token is committed."""
        write_parquet(folder(self.root, model.table, run_id) / f"{token}-{part:05}.parquet", to_arrow(model, rows))

    def commit(self, run_id: str, token: str, row: StageRow) -> None:
        name = Commit(row.position, row.stage, row.batch, token).file_name
        write_parquet(folder(self.root, "stages", run_id) / name, to_arrow(StageRow, [row]))

    def copy_stages(self, source: str, target: str, stages: Sequence[StageRow]) -> None:
        """Give the run `target` these stages of `source`."""
        positions = {stage.position for stage in stages}
        for commit in (commit for commit in commits(self.root, source) if commit.position in positions):
            data = self.root.glob(f"*/run_id={source}/{commit.token}-*.parquet")
            for path in (*data, folder(self.root, "stages", source) / commit.file_name):
                with published(folder(self.root, path.parent.parent.name, target) / path.name) as scratch:
                    shutil.copyfile(path, scratch)

    def tokens(self, run_id: str) -> list[str]:
        return [commit.token for commit in commits(self.root, run_id)]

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
        paths = sorted(folder(self.root, model.table, run_id).glob("*.parquet"))
        if model.table != "calls":
            order = {token: place for place, token in enumerate(self.tokens(run_id) if tokens is None else tokens)}
            paths = sorted((p for p in paths if _token(p) in order), key=lambda path: order[_token(path)])
        wanted = list(columns or schema.names)
        allowed = {name: pa.array(list(values), schema.field(name).type) for name, values in (where or {}).items()}
        parts = [schema.empty_table().select(wanted)]
        for path in paths:
            with _opened(model, path) as file:
                for group in range(file.num_row_groups):
                    keep = _matching(file, group, allowed)
                    if keep is None or keep.true_count:
                        part = file.read_row_group(group, wanted, use_threads=False)
                        parts.append(part if keep is None else part.filter(keep))
        return pa.concat_tables(parts)

    def read(self, run_id: str, model: type[R], **where: Collection[Any]) -> list[R]:
        return from_arrow(model, self.arrow(run_id, model, where=where))

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[dict[str, Any]]:
        """Run SQL over the views of all runs."""
        from .views import connect

        with connect(self.root, sql) as connection:
            result = connection.execute(sql, parameters)
            names = [column[0] for column in result.description]
            return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def _opened(model: type[Row], path: Path) -> pq.ParquetFile:
    file = pq.ParquetFile(path)
    if set(model.model_fields) <= set(file.schema_arrow.names):
        return file
    with file:
        pq.write_table(with_added_columns(model, file.read(use_threads=False)), widened := pa.BufferOutputStream())
    return pq.ParquetFile(pa.BufferReader(widened.getvalue()))


def _token(path: Path) -> str:
    return path.name.partition("-")[0]


def _matching(file: pq.ParquetFile, group: int, allowed: Mapping[str, pa.Array]) -> pa.BooleanArray | None:
    if not allowed:
        return None
    keys = file.read_row_group(group, list(allowed), use_threads=False)
    keep = None
    for name, values in allowed.items():
        found = pc.call_function("is_in", [keys[name].combine_chunks()], pc.SetLookupOptions(values))
        keep = found if keep is None else pc.call_function("and", [keep, found])
    return keep


def _read_one(model: type[R], path: Path) -> R:
    with _opened(model, path) as file:
        return from_arrow(model, file.read(list(model.model_fields), use_threads=False))[0]
