"""The journal of calls: the cache, the resume point and the cost ledger."""

import asyncio
import threading
from collections import deque
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from ..schemas.calls import Spend
from ..schemas.tables.calls import CallRow
from . import segments
from .batch_notes import BatchNotes
from .call_index import CallIndex
from .files import published
from .holds import Reservations
from .layout import folder
from .manifest import Manifest, damaged, fetch, ids_with, manifests, read_manifest
from .remote import REMOTES
from .summaries import KEY_LENGTH, reusable_calls

_COST_COLUMNS = ["finish", "input_tokens", "output_tokens", "usd"]
_LENGTHS_FILE = "journal/lengths.json"
_LENGTHS = TypeAdapter(dict[str, list[int]])


class Journal:
    """One process's view of the warehouse's calls. It writes its own run's.

    It replays those and the calls of the `earlier` runs, or of every run if that is None or `reuse` is set. It
    collects the batches that the `earlier` runs left. A call that a provider's filter stopped before `filtered_since`
    is made again.
    """

    def __init__(
        self,
        root: Path,
        run_id: str,
        earlier: Collection[str] | None = None,
        filtered_since: datetime = datetime.min,
        *,
        reuse: bool = False,
    ) -> None:
        self._root, self._run_id, self._filtered_since = root, run_id, filtered_since
        self._scope = None if earlier is None or reuse else (run_id, *earlier)
        self._folder = root / "journal" / run_id
        self.holds = Reservations(self._folder)
        self._remote = REMOTES.get(root)
        self._fetched: set[str] = set()
        self.batches = BatchNotes(root / "journal", (run_id, *(earlier or ())), self._remote)
        self._mutex = threading.RLock()
        self._segment: segments.Segment | None = None
        self._offsets: dict[str, int] = {}
        self._unwritten: deque[CallRow] = deque()
        self._indexes: dict[tuple[str, ...] | None, CallIndex] = {}
        self._refreshed: set[tuple[str, ...] | None] = set()
        self._sealed_costs: dict[str, Spend] = {}
        self._open_costs: dict[str, tuple[int, Spend]] = {}

    def lookup(self, key: str, *, any_run: bool = False) -> CallRow | None:
        """A call that has a reply, if that is still stored."""
        with self._mutex:
            for row in self._unwritten:
                if row.key == key and _replayable(vars(row)):
                    return row
            if self._segment and (offset := self._offsets.get(key)) is not None:
                return CallRow.model_validate(next(segments.records(self._segment.path, offset))[2])
            scope = None if any_run else self._scope
            if self._remote:
                self._fetch(self._scope)
                if any_run and self._scope:
                    self._fetch_reusable(key)
            try:
                return self._stored(key, scope)
            except (OSError, pa.ArrowInvalid):  # Another process has sealed or pruned the file since it was indexed.
                self._indexes.clear()
                self._refreshed.clear()
                return self._stored(key, scope)

    def lengths(self) -> dict[str, list[int]]:
        """The lengths of each model's latest replies, in any run. The file is only a cache, and may be deleted."""
        path = self._root / _LENGTHS_FILE
        try:
            if self._remote and not path.exists():
                self._remote.fetch(_LENGTHS_FILE, path)
            return _LENGTHS.validate_json(path.read_bytes())
        except (OSError, ValueError):
            return {}

    def keep_lengths(self, lengths: dict[str, list[int]]) -> None:
        with suppress(OSError), published(self._root / _LENGTHS_FILE) as scratch:
            scratch.write_bytes(orjson.dumps(self.lengths() | lengths))
            if self._remote:
                self._remote.bucket.put(_LENGTHS_FILE, scratch)

    async def wait_for_store(self) -> None:
        """Hold a call back while its reply could be lost with this worker's disk, or raise StoreError."""
        while self._remote and self._remote.leases.is_behind():
            await asyncio.sleep(0.1)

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
            self._segment, self._offsets, self._refreshed = None, {}, set()
            segments.seal_all(self._root)

    def spent(self) -> Spend:
        """What this run has bought, over all its attempts and processes."""
        with self._mutex:
            if self._remote:
                self._fetch([self._run_id])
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

    def _fetch(self, run_ids: Collection[str] | None) -> None:
        """The calls of these runs of a remote warehouse, or of all that there were at first. Each is fetched once."""
        if run_ids is None:
            run_ids = self._every_run
        if not self._fetched.issuperset(run_ids):
            wanted = set(run_ids) - self._fetched
            self._fetch_files([(own, name) for own in manifests(self._root, wanted) for name in own.names("calls")])
            self._fetched |= wanted

    def _fetch_reusable(self, key: str) -> None:
        places = self._reusable.get(key[:KEY_LENGTH], ())
        if wanted := [(run_id, name) for run_id, name in places if f"{run_id}/{name}" not in self._fetched]:
            self._fetch_files([(read_manifest(self._root, run_id), name) for run_id, name in wanted])
            self._fetched |= {f"{run_id}/{name}" for run_id, name in wanted}

    @cached_property
    def _every_run(self) -> list[str]:
        return list(ids_with(self._root, "calls"))

    @cached_property
    def _reusable(self) -> dict[str, list[tuple[str, str]]]:
        return reusable_calls(self._remote) if self._remote else {}

    def _fetch_files(self, files: list[tuple[Manifest, str]]) -> None:
        if faults := fetch(self._root, [(manifest, "calls", name) for manifest, name in files]):
            raise damaged(self._root, faults)
        self._refreshed.clear()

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

    def _stored(self, key: str, scope: tuple[str, ...] | None) -> CallRow | None:
        if scope not in self._refreshed:
            self._indexes.setdefault(scope, CallIndex(self._root, self._run_id, scope)).refresh()
            self._refreshed.add(scope)
        found = [
            (path.parent.name.removeprefix("run_id="), CallRow.model_validate(record))
            for path, record in self._indexes[scope].find(key)
            if _replayable(record)
        ]
        found = [(run, row) for run, row in found if row.finish != "filtered" or row.called_at >= self._filtered_since]
        # Ids sort by time. A resumed run must see the reply that it saw before: its own, or the last one before it.
        return max(found, key=lambda each: (each[0] <= self._run_id, each[0]))[1] if found else None


def _replayable(record: Mapping[str, Any]) -> bool:
    return record["finish"] != "error" and record["reply"] is not None


def _cost(record: dict[str, Any]) -> Spend:
    return Spend.of_call(*(record[name] for name in _COST_COLUMNS))


def _file_cost(path: Path) -> Spend:
    with pq.ParquetFile(path) as file:
        calls = file.read(_COST_COLUMNS, use_threads=False)
    paid = calls.filter(pc.call_function("not_equal", [calls["finish"], "error"]))
    prompt, reply, usd = (paid[name].drop_null().to_numpy().sum() for name in _COST_COLUMNS[1:])
    lost = paid["usd"].filter(pc.call_function("equal", [paid["finish"], "no_reply"]))
    lost_usd = float(lost.drop_null().to_numpy().sum())
    return Spend(paid.num_rows, int(prompt + reply), float(usd), paid["usd"].null_count, len(lost), lost_usd)
