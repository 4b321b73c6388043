"""Writing files so that a reader sees all of one or none of it."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

if TYPE_CHECKING:  # `benchwright sql` starts without pyarrow.
    import pyarrow as pa

T = TypeVar("T")
U = TypeVar("U")

ROW_GROUP = 8192


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, which takes that name once the block has written it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        yield scratch
        sync(scratch)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def sync(path: Path) -> None:
    with path.open("rb+") as written:
        os.fsync(written.fileno())


def write_parquet(path: Path, table: "pa.Table") -> None:
    import pyarrow.parquet as pq

    with published(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", row_group_size=ROW_GROUP)


def write_json(path: Path, content: Any) -> None:
    with published(path) as scratch:
        scratch.write_bytes(orjson.dumps(content, default=list))


def digest_of(path: Path | str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def in_parallel(work: Callable[[T], U], inputs: Iterable[T]) -> list[U]:
    """For transfers, which spend their time waiting."""
    if len(inputs := list(inputs)) < 2:
        return list(map(work, inputs))
    pool = ThreadPoolExecutor(16)
    try:
        return list(pool.map(work, inputs))
    finally:
        pool.shutdown(cancel_futures=True)
