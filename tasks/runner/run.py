"""A run in progress: its record, its config and its connection to the models."""

import asyncio
import shlex
import sys
import threading
from collections.abc import Collection, Coroutine
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from ...llm.client import Client
from ...schemas.calls import Spend
from ...schemas.config import Config
from ...schemas.flows import FLOWS
from ...schemas.settings.models import Budget, ModelSpec
from ...schemas.tables.runs import RunStatus
from ...warehouse.arrow import R
from ...warehouse.journal import Journal
from ...warehouse.store import Warehouse
from .reuse import ASKS_FILTERED_BEFORE, CARRIES_ON

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

T = TypeVar("T")

DRAIN_SECONDS = 20
"""How long an interrupted run waits for replies that are already being paid for."""


@dataclass(frozen=True)
class RunResult:
    """What a flow returns. Everything else is in the warehouse, under `run_id`."""

    run_id: str
    status: RunStatus
    warehouse: str


class Run:
    def __init__(self, warehouse: Warehouse, run_id: str, *, share: float = 1.0) -> None:
        self.warehouse, self.id, self._share = warehouse, run_id, share
        self.row = warehouse.run(run_id)
        self.flow = FLOWS[self.row.flow]
        self.config = Config.model_validate(self.row.config)
        self.memo: dict[Any, Any] = {}
        """Things that are slow to build and never change during the run."""
        self._loop: asyncio.AbstractEventLoop | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.row.arguments

    def read(self, model: type[R], **where: Collection[Any]) -> list[R]:
        return self.warehouse.read(self.id, model, **where)

    def command(self, words: str) -> str:
        """A command line that works on this run's warehouse from the present folder."""
        default = self.warehouse.address == str(Path("benchwright-data").resolve())
        return f"benchwright {words}" + ("" if default else f" --warehouse {shlex.quote(self.warehouse.address)}")

    @cached_property
    def lineage(self) -> list[str]:
        """This run and those that it redoes, newest first. They share one budget."""
        ids = [self.id]
        while parent := self.warehouse.run(ids[-1]).parent_id:
            ids.append(parent)
        return ids

    @cached_property
    def journal(self) -> Journal:
        earlier = self.arguments.get(CARRIES_ON)  # A run from before this was stored replayed any run's calls.
        scope = None if earlier is None else [*self.lineage[1:], *earlier]
        since = self.arguments.get(ASKS_FILTERED_BEFORE)
        since = datetime.fromisoformat(since) if since else self.warehouse.run(self.lineage[-1]).started_at
        return Journal(self.warehouse.root, self.id, scope, since, reuse=self.config.reuse_replies)

    @cached_property
    def client(self) -> Client:
        from .progress import say  # It imports this module.

        former = {name: [ModelSpec(**spec) for spec in specs] for name, specs in self.row.former_models.items()}
        config = self.config
        budget = self._budget_left(self.lineage[1:])
        options = {"budget": budget, "retries": config.retries, "former": former, "share": self._share}
        return Client(config.models, self.journal, say=say, **options)

    def budget_left(self) -> Budget:
        return self._budget_left(self.lineage)

    def _budget_left(self, run_ids: list[str]) -> Budget:
        caps = self.config.budget.model_dump(exclude_none=True)
        spent: list[Spend] = [Journal(self.warehouse.root, run_id).spent() for run_id in run_ids] if caps else []
        return Budget(**{name: max(0, cap - sum(getattr(s, name) for s in spent)) for name, cap in caps.items()})

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` on the run's own event loop, which keeps limits and connections alive between stages."""
        if self._loop is None:
            self._loop = new_event_loop()
            threading.Thread(target=_turn, args=[self._loop], name="benchwright-calls", daemon=True).start()
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()

    def settle(self, timeout: float | None = None) -> None:
        """Wait for the calls in flight, and move the journal into `calls`."""
        if "client" in vars(self):
            self.wait(self.client.drain(timeout))
            self.wait(self._seal())

    async def _seal(self) -> None:
        self.journal.seal()  # On the loop, so that a late reply cannot be appended halfway through.
        self.client.keep_lengths()

    def close(self) -> None:
        if "client" in vars(self):
            self.wait(self.client.aclose())
            del self.client
        if self._loop:
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._loop = None


def _turn(loop: asyncio.AbstractEventLoop) -> None:
    with closing(loop):
        loop.run_forever()
