"""Writing files so that a reader sees all of one or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes that name once the block has written it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_parquet(path: Path, table: pa.Table) -> None:
    with published(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", row_group_size=8192)
