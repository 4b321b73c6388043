"""Finding a stored call by its key, at 16 bytes of memory a call."""

import os
from bisect import bisect_right
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from .call_keys import PLACE_BITS, digest, entries, kept_entries
from .segments import records

_CACHE_BYTES = 128 << 20


class CallIndex:
    """Sorted hashes of keys, each with a file's number and a place in it: a Parquet row, or a segment's offset."""

    def __init__(self, root: Path, run_id: str, runs: Collection[str] | None = None) -> None:
        """It holds the calls of `runs`, or of every run."""
        self._root, self._run_id, self._runs = root, run_id, ["*"] if runs is None else runs
        self._files: list[tuple[Path, str]] = []
        self._known: defaultdict[Path, set[str]] = defaultdict(set)
        self._hashes = self._places = np.empty(0, np.int64)
        self._layouts: OrderedDict[int, tuple[pq.FileMetaData, list[int]]] = OrderedDict()
        self._groups: OrderedDict[tuple[int, int], tuple[dict[str, pa.Array], int]] = OrderedDict()
        self._cached_bytes = 0

    def refresh(self) -> None:
        """Take in the files that are new. Segments come first: one that is sealed meanwhile is then found as a file."""
        found = []
        patterns = [f"{place}{run}" for place in ("journal/", "store/calls/run_id=") for run in self._runs]
        for folder in (folder for pattern in patterns for folder in self._root.glob(pattern)):
            known = self._known[folder]
            names = sorted(name for name in _listed(folder) - known if name.endswith((".jsonl", ".parquet")))
            if not names:
                continue
            run_id = folder.name.removeprefix("run_id=")
            if folder.parent.name == "calls" and not known and len(names) > 1 and run_id != self._run_id:
                rows = kept_entries(folder, names, self._root / "journal" / run_id / "keys.npz")
            else:
                rows = entries(folder, names)
            rows[:, 1] += len(self._files) << PLACE_BITS
            found.append(rows)
            self._files += [(folder, name) for name in names]
            known.update(names)
        if found:
            hashes, places = np.concatenate(found).T
            order = hashes.argsort()
            at = self._hashes.searchsorted(hashes[order]) + np.arange(len(hashes))
            self._hashes = _merged(self._hashes, hashes[order], at)
            self._places = _merged(self._places, places[order], at)

    def _path(self, number: int) -> Path:
        return Path.joinpath(*self._files[number])

    def find(self, key: str) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Every record with this key, and its file. Raises FileNotFoundError if its file has gone."""
        if not self._files:
            return
        wanted = digest(key)
        at = int(self._hashes.searchsorted(wanted))
        while at < len(self._hashes) and self._hashes[at] == wanted:
            number, place = divmod(int(self._places[at]), 1 << PLACE_BITS)
            path = self._path(number)
            record = next(records(path, place))[2] if path.suffix == ".jsonl" else self._row(number, place)
            if record["key"] == key:
                yield path, record
            at += 1

    def _row(self, number: int, row: int) -> dict[str, Any]:
        metadata, starts = self._layout(number)
        group = bisect_right(starts, row) - 1
        if (number, group) not in self._groups:
            with pq.ParquetFile(self._path(number), metadata=metadata) as file:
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
            metadata = pq.read_metadata(self._path(number))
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


def _listed(folder: Path) -> set[str]:
    """Plain names, since making a path of each takes most of the time."""
    return set(os.listdir(folder)) if folder.is_dir() else set()  # noqa: PTH208
