"""Dropping the text of old prompts and replies. Every row stays, and so do costs, grades, scores and evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import Timeout

from ..schemas.tables.items import ResponseRow
from ..schemas.tables.registry import tables
from .files import published
from .journal import Journal
from .layout import files_in, folder
from .store import Warehouse

_FINISHED = ("done", "degraded", "partial")


@dataclass
class Pruned:
    runs: int = 0
    size: int = 0
    """The bytes that the text took on the disk."""
    unfinished: int = 0
    """Old runs that were left whole, because a rerun would need their replies."""


def prune(warehouse: Warehouse, before: datetime, *, unfinished: bool = False, dry_run: bool = False) -> Pruned:
    """Prune the runs that ended before `before`. A run that is working is never touched."""
    pruned = Pruned()
    for run_id in warehouse.run_ids():
        try:
            with warehouse.run_lock(run_id).acquire(timeout=0):
                row = warehouse.run(run_id)
                if (row.finished_at or row.started_at) >= before:
                    continue
                if row.status not in _FINISHED and not dry_run:
                    Journal(warehouse.root, run_id).seal()
                sizes = {path: _size(path, names) for path, names in _files(warehouse.root, run_id)}
                if not any(sizes.values()):
                    continue
                if row.status not in _FINISHED and not unfinished:
                    pruned.unfinished += 1
                    continue
                pruned.runs += 1
                pruned.size += sum(sizes.values())
                for path, names in _files(warehouse.root, run_id):
                    if sizes.get(path) and not dry_run:
                        _blank(path, names)
        except Timeout:
            continue
    return pruned


def _files(root: Path, run_id: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    """The run's files that hold such text, those of replaced attempts included, each with its columns."""
    text = {name: ("reply", "reasoning") for name, model in tables().items() if issubclass(model, ResponseRow)}
    for table, names in (text | {"calls": ("prompt", "reply", "reasoning", "tool_calls")}).items():
        place = folder(root, table, run_id)
        yield from ((place / name, names) for name in files_in(place))


def _size(path: Path, names: tuple[str, ...]) -> int:
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    return sum(
        chunk.total_compressed_size
        for group in groups
        for chunk in map(group.column, range(group.num_columns))
        if chunk.path_in_schema in names and group.num_rows > (chunk.statistics.null_count if chunk.statistics else 0)
    )


def _blank(path: Path, names: tuple[str, ...]) -> None:
    # The one place where a published path is reused. The rows and their order stay, so a reader that meets some
    # files pruned and some not still gets every count and sum right, and the journal's index still points true.
    with published(path) as scratch, pq.ParquetFile(path) as file:
        schema = file.schema_arrow
        with pq.ParquetWriter(scratch, schema, compression="zstd") as writer:
            for number in range(file.num_row_groups):
                kept = file.read_row_group(number, [name for name in schema.names if name not in names])
                blank = pa.nulls(kept.num_rows, pa.string())
                writer.write_table(
                    pa.table([blank if name in names else kept[name] for name in schema.names], schema=schema)
                )
