"""Dropping the text of old prompts, replies and traces. Every row stays, and so do costs, grades and evidence."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from filelock import Timeout

from ..schemas.tables.items import ResponseRow
from ..schemas.tables.registry import tables
from .columns import columns
from .files import digest_of, published
from .layout import MANIFESTS, STORE, folder, lock, names_in
from .manifest import Entry, Manifest, damaged, describe, faults_of, read_manifest, record
from .remote import REMOTES, Remote, file_key, manifest_key
from .store import Warehouse

_FINISHED = ("done", "degraded", "partial")
_TEXT = {
    "calls": ("prompt", "reply", "reasoning", "tool_calls"),
    "imported_responses": ("reply",),
    "traces": ("question", "context", "reply", "correction"),
    "trace_seeds": ("question", "context", "suggested_answer", "failed_reply"),
    "episodes": ("reply", "transcript"),
    "answers": ("text",),
    "set_aside": ("content",),
    "failed_rows": ("content",),
} | {name: ("reply", "reasoning") for name, model in tables().items() if issubclass(model, ResponseRow)}
_BLANKS = {("episodes", "transcript"): '{"messages":[]}', ("failed_rows", "content"): "{}"}


@dataclass
class Pruned:
    runs: int = 0
    size: int = 0
    """The bytes that the text took in the store."""
    unfinished: int = 0
    """Old runs that were left whole, because a rerun would need their replies."""
    kept: list[Path] = field(default_factory=list)
    """Files that hold some of the text, and may hold a person's work too."""


def prune(warehouse: Warehouse, before: datetime, *, unfinished: bool = False, dry_run: bool = False) -> Pruned:
    """Prune the runs that ended before `before`. A run that is working is never touched."""
    root, pruned = warehouse.root, Pruned()
    if not dry_run:
        warehouse.settle_calls()
        with lock(root, "manifests"):
            for path in root.glob(f"{MANIFESTS}/.*.tmp"):
                path.unlink()
    for run_id in warehouse.run_ids():
        if warehouse.run(run_id).started_at >= before:
            continue
        with ExitStack() as stack:
            try:
                if not dry_run:  # A dry run takes no lock, so that it works on a read-only copy.
                    stack.enter_context(warehouse.run_lock(run_id).acquire(timeout=0))
                elif warehouse.is_working(run_id):
                    continue
            except Timeout:
                continue
            row, manifest = warehouse.run(run_id), read_manifest(root, run_id)
            if (row.finished_at or row.started_at) >= before:
                continue
            sizes = dict(_text_sizes(root, manifest))
            if row.status not in _FINISHED and not unfinished:
                pruned.unfinished += bool(sizes)
                continue
            pruned.runs += bool(sizes)
            pruned.size += sum(sizes.values())
            pruned.kept += root.glob(f"to-review/{run_id}.csv")
            if not dry_run:
                _remove_unlisted(root, manifest)
                _blank_files(root, manifest, list(sizes))
                if warehouse.remote:
                    _remove_unlisted_objects(warehouse.remote, run_id)
    if not dry_run:
        warehouse.refresh()
        pruned.kept += root.glob("warehouse-edited-*.duckdb")
    return pruned


def _text_sizes(root: Path, manifest: Manifest) -> Iterator[tuple[tuple[str, str], int]]:
    """The run's files that still hold such text, those of replaced attempts included."""
    for table, text in _TEXT.items():
        names = [name for name in manifest.names(table) if not manifest.entry(table, name).pruned]
        # By digest: a damaged file that was rewritten would pass for whole from then on.
        if faults := faults_of(root, manifest, table, names, digests=True):
            raise damaged(root, faults)
        for name in names:
            size = _size(folder(root, table, manifest.run_id) / name, text)
            if size or manifest.entry(table, name).former:
                yield (table, name), size


def _size(path: Path, names: tuple[str, ...]) -> int:
    metadata = pq.read_metadata(path)
    groups = [metadata.row_group(number) for number in range(metadata.num_row_groups)]
    return sum(
        chunk.total_compressed_size
        for group in groups
        for chunk in map(group.column, range(group.num_columns))
        if chunk.path_in_schema in names and group.num_rows > (chunk.statistics.null_count if chunk.statistics else 0)
    )


def _remove_unlisted(root: Path, manifest: Manifest) -> None:
    """What killed and failed attempts left behind holds the same text."""
    for path in root.glob(f"journal/{manifest.run_id}/batches/*.jsonl"):
        path.unlink()
    for table in names_in(root / STORE):
        place = folder(root, table, manifest.run_id)
        for name in set(names_in(place)).difference(manifest.names(table)):
            if table in _TEXT or name.endswith(".tmp"):
                (place / name).unlink()


def _remove_unlisted_objects(remote: Remote, run_id: str) -> None:
    """The objects that still hold the text, and whatever dead workers uploaded and never committed."""
    keys = set(remote.bucket.sizes(f"runs/{run_id}"))
    remote.update()  # With the lease still ours, none of those can be another worker's work in progress.
    manifest = read_manifest(remote.root, run_id)
    keys -= {file_key(run_id, t, n, manifest.entry(t, n).digest) for t, names in manifest.files.items() for n in names}
    keys -= {manifest_key(run_id, remote.head.runs[run_id].version)}
    remote.bucket.delete([key for key in keys if not key.endswith(".json")])  # Those are notes of open batches.


def _blank_files(root: Path, manifest: Manifest, files: list[tuple[str, str]]) -> None:
    # The one place where a stored path is reused. The manifest allows both contents until all files are replaced, so
    # a kill does no damage. The rows and their order stay, so the journal's index still points true.
    if not files:
        return
    run_id, entries = manifest.run_id, dict[tuple[str, str], Entry]()
    with ExitStack() as renames:
        for table, name in files:
            path = folder(root, table, run_id) / name
            _write_blank(table, path, scratch := renames.enter_context(published(path)))
            entries[table, name] = describe(scratch)._replace(former=(path.stat().st_size, digest_of(path)))
        if root not in REMOTES:  # There, the new content gets a new key.
            record(root, run_id, entries)
    record(root, run_id, {file: entry._replace(pruned=True, former=None) for file, entry in entries.items()})


def _write_blank(table: str, path: Path, target: Path) -> None:
    """A column that cannot be NULL is left empty."""
    blanks = {
        column.name: None if column.nullable else _BLANKS.get((table, column.name), "")
        for column in columns(tables()[table])
        if column.name in _TEXT[table]
    }
    with pq.ParquetFile(path) as file, pq.ParquetWriter(target, file.schema_arrow, compression="zstd") as writer:
        schema = file.schema_arrow
        for number in range(file.num_row_groups):
            kept = file.read_row_group(number, [name for name in schema.names if name not in blanks])
            data = [
                pa.repeat(pa.scalar(blanks[name], pa.string()), kept.num_rows) if name in blanks else kept[name]
                for name in schema.names
            ]
            writer.write_table(pa.table(data, schema=schema))
