"""Finding a stored call by its key, at 16 bytes of memory a call."""

from bisect import bisect_right
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .segments import records

_CACHE_BYTES = 128 << 20
_PLACE_BITS = 40


class CallIndex:
    """Sorted hashes of keys, each with a file's number and a place in it: a Parquet row, or a segment's offset."""

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._known: set[Path] = set()
        self._hashes = self._places = np.empty(0, np.int64)
        self._layouts: OrderedDict[int, tuple[pq.FileMetaData, list[int]]] = OrderedDict()
        self._groups: OrderedDict[tuple[int, int], tuple[dict[str, pa.Array], int]] = OrderedDict()
        self._cached_bytes = 0

    def add(self, paths: Iterable[Path]) -> None:
        """Take in the files that are new. One that has gone since it was listed is passed over."""
        hashes, places = [], []
        unknown = [path for path in paths if path not in self._known]
        with ThreadPoolExecutor(2) as readers:
            for path, found in zip(unknown, readers.map(_entries, unknown), strict=True):
                if found is not None:
                    hashes.append(found[0])
                    places.append(found[1] + (len(self._paths) << _PLACE_BITS))
                    self._paths.append(path)
                    self._known.add(path)
        if hashes:
            new = np.concatenate(hashes)
            order = new.argsort()
            at = self._hashes.searchsorted(new[order]) + np.arange(len(new))
            self._hashes = _merged(self._hashes, new[order], at)
            self._places = _merged(self._places, np.concatenate(places)[order], at)

    def find(self, key: str) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Every record with this key, and its file. Raises FileNotFoundError if its file has gone."""
        wanted = hash(key)
        at = int(self._hashes.searchsorted(wanted))
        while at < len(self._hashes) and self._hashes[at] == wanted:
            number, place = divmod(int(self._places[at]), 1 << _PLACE_BITS)
            path = self._paths[number]
            record = next(records(path, place))[2] if path.suffix == ".jsonl" else self._row(number, place)
            if record["key"] == key:
                yield path, record
            at += 1

    def _row(self, number: int, row: int) -> dict[str, Any]:
        metadata, starts = self._layout(number)
        group = bisect_right(starts, row) - 1
        if (number, group) not in self._groups:
            with pq.ParquetFile(self._paths[number], metadata=metadata) as file:
                table = file.read_row_group(group, use_threads=False)
            self._groups[number, group] = {n: table[n].combine_chunks() for n in table.column_names}, table.nbytes
            self._cached_bytes += table.nbytes
            while self._cached_bytes > _CACHE_BYTES and len(self._groups) > 1:
                self._cached_bytes -= self._groups.popitem(last=False)[1][1]
        self._groups.move_to_end((number, group))
        row -= starts[group]
        return {name: column[row].as_py() for name, column in self._groups[number, group][0].items()}

    def _layout(self, number: int) -> tuple[pq.FileMetaData, list[int]]:
        if number not in self._layouts:
            metadata = pq.read_metadata(self._paths[number])
            sizes = (metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
            self._layouts[number] = metadata, [0, *accumulate(sizes)]
            if len(self._layouts) > 512:
                self._layouts.popitem(last=False)
        return self._layouts[number]


def _merged(old: np.ndarray, new: np.ndarray, at: np.ndarray) -> np.ndarray:
    """`new` at the positions `at`, and `old` in those between. `np.insert` would sort the positions again."""
    merged, is_old = np.empty(len(old) + len(new), np.int64), np.ones(len(old) + len(new), bool)
    is_old[at] = False
    merged[at], merged[is_old] = new, old
    return merged


def _entries(path: Path) -> tuple[np.ndarray, np.ndarray] | None:
    """The hash and the place of each key in a file."""
    try:
        if path.suffix == ".jsonl":
            found = np.fromiter(((hash(record["key"]), at) for at, _, record in records(path)), (np.int64, 2))
            return found[:, 0], found[:, 1]
        with pa.OSFile(str(path)) as file:
            keys = pq.ParquetFile(file, pre_buffer=False).read(["key"], use_threads=False).column(0).to_pylist()
    except FileNotFoundError:
        return None
    return np.fromiter(map(hash, keys), np.int64, len(keys)), np.arange(len(keys), dtype=np.int64)
