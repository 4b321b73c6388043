"""The journal of calls: the cache, the resume point and the cost ledger."""

import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..schemas.calls import Spend
from ..schemas.tables.calls import CallRow
from . import segments
from .call_index import CallIndex
from .holds import Holds
from .layout import folder

_COST_COLUMNS = ["finish", "input_tokens", "output_tokens", "usd"]


class Journal:
    """One process's view of the warehouse's calls. It reads every run's, and writes its own run's."""

    def __init__(self, root: Path, run_id: str) -> None:
        self._root, self._run_id = root, run_id
        self._folder = root / "journal" / run_id
        self.holds = Holds(self._folder)
        self._mutex = threading.RLock()
        self._segment: segments.Segment | None = None
        self._offsets: dict[str, int] = {}
        self._unwritten: deque[CallRow] = deque()
        self._index: CallIndex | None = None
        self._stale = True
        self._sealed_costs: dict[str, Spend] = {}
        self._open_costs: dict[str, tuple[int, Spend]] = {}

    def lookup(self, key: str) -> CallRow | None:
        """A successful call of any run, if its reply is still stored."""
        with self._mutex:
            for row in self._unwritten:
                if row.key == key and _replayable(vars(row)):
                    return row
            if self._segment and (offset := self._offsets.get(key)) is not None:
                return CallRow.model_validate(next(segments.records(self._segment.path, offset))[2])
            try:
                return self._stored(key)
            except (OSError, pa.ArrowInvalid):  # Another process has sealed or pruned the file since it was indexed.
                self._index = None
                return self._stored(key)

    def reserve(self, room: int) -> None:
        """Make sure of `room` bytes on the disk for replies to come, or raise OSError."""
        with self._mutex:
            self._flush()
            self._own().reserve(room)

    def append(self, row: CallRow) -> None:
        """Hand a call to the OS. If that fails, the row is kept and written by the next call that can."""
        with self._mutex:
            self._unwritten.append(row)
            self._flush()

    def seal(self) -> None:
        """Turn this writer's segment, and those of dead writers, into files of the `calls` table."""
        with self._mutex:
            self._flush()
            if self._segment:
                self._segment.close()
            self._segment, self._offsets, self._stale = None, {}, True
            for path in self._root.glob("journal/*/*.jsonl"):
                segments.seal(self._root, path)

    def spent(self) -> Spend:
        """What this run has bought, over all its attempts and processes."""
        with self._mutex:
            # Segments first: one that is sealed meanwhile is then found among the files, and counted once.
            costs = {}
            for path in self._folder.glob("*.jsonl"):
                with suppress(FileNotFoundError):
                    offset, total = self._open_costs.get(path.stem, (0, Spend()))
                    for _, end, record in segments.records(path, offset):
                        offset, total = end, total + _cost(record)
                    self._open_costs[path.stem], costs[path.stem] = (offset, total), total
            for path in self._table(self._run_id).glob("*.parquet"):
                if path.stem not in self._sealed_costs:
                    self._sealed_costs[path.stem] = _file_cost(path)
                costs[path.stem] = self._sealed_costs[path.stem]
            return sum(costs.values(), Spend())

    def _table(self, run_id: str) -> Path:
        return folder(self._root, "calls", run_id)

    def _own(self) -> segments.Segment:
        self._segment = self._segment or segments.Segment(self._folder)
        return self._segment

    def _flush(self) -> None:
        while self._unwritten:
            row = self._unwritten[0]
            offset = self._own().append(orjson.dumps(vars(row), option=orjson.OPT_APPEND_NEWLINE))
            self._unwritten.popleft()
            if _replayable(vars(row)):
                self._offsets[row.key] = offset

    def _stored(self, key: str) -> CallRow | None:
        if self._index is None or self._stale:
            self._index = self._index or CallIndex(self._root, self._run_id)
            self._index.refresh()
            self._stale = False
        found = [(path, record) for path, record in self._index.find(key) if _replayable(record)]
        if len(found) > 1:
            # Two runs at once can each buy a call. A resumed run must see the reply that it saw before.
            own = (self._folder, self._table(self._run_id))
            found.sort(key=lambda each: (each[0].parent not in own, each[0].stem))
        return CallRow.model_validate(found[0][1]) if found else None


def _replayable(record: Mapping[str, Any]) -> bool:
    return record["finish"] != "error" and record["reply"] is not None


def _cost(record: dict[str, Any]) -> Spend:
    if record["finish"] == "error":
        return Spend()
    tokens = (record["input_tokens"] or 0) + (record["output_tokens"] or 0)
    return Spend(1, tokens, record["usd"] or 0.0, int(record["usd"] is None))


def _file_cost(path: Path) -> Spend:
    with pq.ParquetFile(path) as file:
        calls = file.read(_COST_COLUMNS, use_threads=False)
    paid = calls.filter(pc.call_function("not_equal", [calls["finish"], "error"]))
    prompt, reply, usd = (paid[name].drop_null().to_numpy().sum() for name in _COST_COLUMNS[1:])
    return Spend(paid.num_rows, int(prompt + reply), float(usd), paid["usd"].null_count)
