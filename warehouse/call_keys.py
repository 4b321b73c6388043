"""The keys in the files of calls, kept beside each run's journal so that a year of runs opens quickly."""

import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .files import published
from .segments import records

PLACE_BITS = 40


def digest(key: str) -> int:
    return zlib.crc32(key.encode())


def entries(folder: Path, names: Sequence[str]) -> np.ndarray:
    """A row for each call: its key's digest, and its file's number above its Parquet row or line's offset."""
    with ThreadPoolExecutor(2) as readers:
        found = readers.map(_file_entries, (folder / name for name in names))
        return np.concatenate([rows + np.array([0, number << PLACE_BITS]) for number, rows in enumerate(found)])


def kept_entries(folder: Path, names: Sequence[str], kept: Path) -> np.ndarray:
    """The same, from the file `kept` if it was made for these names. It is only a cache, and may be deleted."""
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(kept) as stored:
        if stored["names"].item() == "/".join(names).encode():
            return stored["entries"]
    found = entries(folder, names)
    with suppress(OSError), published(kept) as scratch, scratch.open("wb") as file:
        np.savez(file, names=np.bytes_("/".join(names)), entries=found)
    return found


def _file_entries(path: Path) -> np.ndarray:
    try:
        if path.suffix == ".jsonl":
            return np.fromiter(((digest(record["key"]), at) for at, _, record in records(path)), (np.int64, 2))
        with pa.OSFile(str(path)) as file:
            keys = pq.ParquetFile(file, pre_buffer=False).read(["key"], use_threads=False).column(0)
    except FileNotFoundError:  # Sealed since it was listed.
        return np.empty((0, 2), np.int64)
    digests = np.fromiter(map(zlib.crc32, keys.cast(pa.binary()).to_pylist()), np.int64, len(keys))
    return np.column_stack([digests, np.arange(len(keys))])
