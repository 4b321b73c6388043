"""Journal segments: one writer's calls as JSON lines, until they are sealed into Parquet."""

import shutil
import uuid
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import BaseFileLock, FileLock, Timeout

from ..schemas.tables.calls import CallRow
from .arrow import arrow_schema
from .files import published
from .layout import folder
from .manifest import record_written
from .remote import REMOTES

# A replay reads a whole row group for one row, so the groups are small.
_GROUP_ROWS = 512
_GROWTH = 1 << 16


class Segment:
    """The segment that this process writes. Its lock tells others that the writer is alive.

    Room is claimed ahead as zero bytes, which later lines overwrite, so a full disk shows before a call is sent.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / f"{uuid.uuid4().hex}.jsonl"
        self._lock = lock_of(self.path)
        self._lock.acquire()
        self._file = self.path.open("xb", buffering=0)
        self._end = self._size = self._cursor = 0

    def reserve(self, room: int) -> None:
        if self._end + room > self._size:
            missing = self._end + room - self._size + _GROWTH
            self._write(self._size, bytes(missing))
            self._size += missing

    def append(self, line: bytes) -> int:
        """Write a line and return its offset. A write that failed half-way is overwritten by the next."""
        offset = self._end
        self._write(offset, line)
        self._end += len(line)
        self._size = max(self._size, self._end)
        return offset

    def close(self) -> None:
        self._file.truncate(self._end)
        self._file.close()
        self._lock.release()

    def _write(self, offset: int, data: bytes) -> None:
        if offset != self._cursor:
            self._file.seek(offset)
        self._cursor, end = -1, offset + len(data)
        while data:
            data = data[self._file.write(data) :]
        self._cursor = end


def lock_of(path: Path) -> BaseFileLock:
    return FileLock(path.with_suffix(".lock"), thread_local=False)


def records(path: Path, offset: int = 0) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Each line from `offset` on, with where it starts and ends, up to one that its writer has not finished."""
    with path.open("rb") as file:
        file.seek(offset)
        while file.peek(1).startswith(b"{") and (record := _record(line := file.readline())):
            yield offset, offset + len(line), record
            offset += len(line)


def _record(line: bytes) -> dict[str, Any] | None:
    try:
        return orjson.loads(line) if line.startswith(b"{") and line.endswith(b"}\n") else None
    except orjson.JSONDecodeError:
        return None


def seal_all(root: Path) -> None:
    """In a remote warehouse, only a run's lease gives the right to."""
    remote = REMOTES.get(root)
    for path in root.glob("journal/*/*.jsonl"):
        if not remote or remote.leases.holds_run(path.parent.name):
            seal(root, path)


def seal(root: Path, path: Path) -> None:
    """Turn a segment into a file of `calls` and delete it, unless its writer is alive. Any step may be repeated."""
    run_id = path.parent.name
    target = folder(root, "calls", run_id) / f"{path.stem}.parquet"
    lock = lock_of(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        return
    try:
        # Built in a folder named after the segment, so that what a killed attempt left can be found and removed.
        scratch = path.with_suffix(".sealing")
        shutil.rmtree(scratch, ignore_errors=True)
        if path.exists() and not target.exists() and _convert(path, scratch / target.name):
            target.parent.mkdir(parents=True, exist_ok=True)
            (scratch / target.name).replace(target)
        if path.exists() and target.exists():
            record_written(root, run_id, [("calls", target.name)])
        shutil.rmtree(scratch, ignore_errors=True)
        path.unlink(missing_ok=True)
    finally:
        lock.release()
    path.with_suffix(".lock").unlink(missing_ok=True)


def _convert(path: Path, target: Path) -> int:
    schema, count = arrow_schema(CallRow), 0
    as_written = pa.struct(field.with_type(pa.string()) if field.name == "called_at" else field for field in schema)
    with (
        path.open("rb") as lines,
        published(target) as out,
        pq.ParquetWriter(out, schema, compression="zstd") as writer,
    ):
        # A power cut can leave a hole of zeros amid the lines. Those after it are still good.
        found = filter(None, (_record(line.rpartition(b"\0")[2]) for line in lines))
        while group := list(islice(found, _GROUP_ROWS)):
            writer.write_table(pa.Table.from_struct_array(pa.array(group, as_written)).cast(schema))
            count += len(group)
    return count
