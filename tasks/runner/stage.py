"""What a stage is, and what it is given to work with."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import pyarrow as pa

from ...schemas.calls import Reply, Request
from ...schemas.config import Config
from ...schemas.tables.base import Row
from ...warehouse.arrow import R, from_arrow
from ...warehouse.suites import Gate
from .run import Run

T = TypeVar("T")
U = TypeVar("U")

_STARTED_AT_ONCE = 128
_BATCH_SHARD = 20_000


@dataclass(frozen=True)
class Stage:
    """A function from tables to tables. Its functions are module-level, so that it can be sent to a worker."""

    name: str
    """Lower-case words joined by underscores. A round is added as `-2`."""
    writes: tuple[type[Row], ...]
    work: Callable[["Context"], Awaitable[Iterable[Row]]]
    subjects: Callable[["Context"], Sequence[str]] | None = None
    """The ids to cut into shards; `work` gets one shard as `context.ids`. Without it, `work` runs once."""
    gates: Callable[["Context"], Iterable[Gate]] | None = None
    """Runs once, after all shards, and sees their output."""
    shard_size: int = 500
    lock: Callable[["Context"], str] | None = None
    """Names a warehouse lock that is held until the stage is committed."""
    round: int = 0
    batch: int = 0
    reuse: bool = False
    """Whether its calls may be answered by any earlier run's replies to the same requests."""
    batchable: bool = False
    """Whether its calls may wait hours for a provider's batch API, for the models whose entry asks for that."""

    def size_for(self, config: Config) -> int:
        """Shards are worked one after another, so where each waits for a batch they are few and large."""
        waits = any(spec.batch == "files" or (spec.batch and self.batchable) for spec in config.models.values())
        return max(self.shard_size, _BATCH_SHARD) if waits else self.shard_size

    def at(self, *, round: int = 0, batch: int = 0) -> "Stage":
        return replace(self, round=round, batch=batch)

    @property
    def label(self) -> str:
        return f"{self.name}-{self.round}" if self.round else self.name


@dataclass
class Tally:
    """What one shard, or a whole stage, did."""

    rows: int = 0
    replayed: int = 0
    started: int = 0
    """Calls that were begun, answered or not."""
    asked: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    errors: dict[str, str] = field(default_factory=dict)
    """Each model's last error."""
    graded: Counter[str] = field(default_factory=Counter)
    """Replies by why they could not be graded; by "" if they could."""
    lost: dict[str, str] = field(default_factory=dict)
    replies: Counter[tuple[str, bool, str]] = field(default_factory=Counter)
    """By model, whether a structured reply was asked for, and `asked`, `cut_off`, `unreadable` or `filtered (why)`."""

    def add(self, other: "Tally") -> None:
        self.rows += other.rows
        self.replayed += other.replayed
        self.started += other.started
        self.asked += other.asked
        self.failed += other.failed
        self.graded += other.graded
        self.errors |= other.errors
        self.lost |= other.lost
        self.replies += other.replies

    def count(self, request: Request, reply: Reply) -> None:
        model, structured = request.model, request.schema is not None
        self.asked[model] += 1
        self.replayed += reply.replayed
        if reply.finish == "error":
            self.failed[model] += 1
            self.errors[model] = reply.error or "failed"
            return
        if request.may_cut_off:
            return
        self.replies[model, structured, "asked"] += not request.reask
        if reply.finish == "filtered":
            self.replies[model, structured, f"filtered ({reply.error})"] += 1
        elif reply.finish == "length":
            self.replies[model, structured, "cut_off"] += not structured or request.readable is not None
        elif request.readable and not request.readable(reply):
            self.replies[model, structured, "refused" if reply.finish == "refused" else "unreadable"] += 1


class Context:
    """A stage's view of its run. It reads the committed stages, and the attempt `pending` if one is named."""

    def __init__(self, run: Run, stage: Stage, ids: Sequence[str] = (), *, pending: str | None = None) -> None:
        self.run, self.config, self.stage, self.ids = run, run.config, stage, ids
        self.round, self.batch = stage.round, stage.batch
        self.tally = Tally()
        self._tokens = run.warehouse.tokens(run.id) + ([pending] if pending else [])
        self._fresh = run.row.fresh.get(stage.label)

    def arrow(self, model: type[Row], columns: Sequence[str] | None = None, **where: Collection[Any]) -> pa.Table:
        return self.run.warehouse.arrow(self.run.id, model, where=where, columns=columns, tokens=self._tokens)

    def read(self, model: type[R], **where: Collection[Any]) -> list[R]:
        """The run's rows so far, as in `read(CandidateRow, seed_id=context.ids, round=[2])`."""
        return from_arrow(model, self.arrow(model, None, **where))

    def column(self, model: type[Row], name: str, **where: Collection[Any]) -> list[Any]:
        return self.arrow(model, [name], **where)[name].to_pylist()

    def rng(self, *labels: object) -> random.Random:
        """A generator that depends on the run's seed and the labels alone, never on the order of work."""
        return random.Random(repr((self.config.random_seed, *labels)))

    async def ask(self, request: Request, *, at_once: bool = False) -> Reply:
        """`at_once` keeps a call out of the stage's batches, for one that many others wait for."""
        stage, draw = self.stage, f"{request.draw}:{self._fresh}" if self._fresh else request.draw
        options = {"reuse": request.reuse or stage.reuse, "batchable": stage.batchable and not at_once}
        self.tally.started += 1
        reply = await self.run.client.ask(replace(request, stage=stage.label, draw=draw, **options))
        self.tally.count(request, reply)
        return reply


async def each(work: Callable[[T], Awaitable[U]], things: Iterable[T]) -> list[U]:
    """Do `work` on all things at once, keeping their order. The first error cancels the rest."""
    tasks = []
    try:
        for thing in things:
            tasks.append(asyncio.ensure_future(work(thing)))
            if len(tasks) % _STARTED_AT_ONCE == 0:
                await asyncio.sleep(0)  # The first requests go out while the rest are still being made ready.
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


async def rows_of(work: Callable[[T], Awaitable[Iterable[Row]]], things: Iterable[T]) -> list[Row]:
    return [row for rows in await each(work, things) for row in rows]
