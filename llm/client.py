"""The one client through which every flow calls models."""

import asyncio
import gc
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from ..schemas.calls import Reply, Request, Spend
from ..schemas.errors import InputError
from ..schemas.settings.models import Budget, ModelSpec, Retries
from ..schemas.tables.calls import CallRow
from .batches import Batches
from .budget import BudgetTracker
from .calls import Call, CallState, reply_of, row_of, spend_of
from .ledger import Ledger
from .limits import Endpoint
from .model import BLANK, Model
from .preflight import check_models, require_prices
from .prices import BATCH, rates_of
from .routes import address_of, endpoint_of, system_of
from .transports.wire import Completion, Usage

_log = logging.getLogger(__name__)
_STEPS = 6
"""More than the times that a cut-off reply can be bought again."""


class Client:
    """Buys each distinct request once, within the limits and the budget. It lives on one event loop.

    `former` holds a resumed run's earlier entries, whose calls are replayed if only the endpoint or
    `max_tokens` has changed.
    `share` is this process's part of each model's concurrency and rates.
    """

    def __init__(
        self,
        models: Mapping[str, ModelSpec],
        journal: Ledger,
        *,
        budget: Budget,
        retries: Retries,
        former: Mapping[str, Sequence[ModelSpec]] = MappingProxyType({}),
        share: float = 1.0,
        say: Callable[[str], None] = _log.info,
    ) -> None:
        # At Python's default, tracing the objects of calls in flight again and again takes a quarter of the time.
        gc.set_threshold(max(gc.get_threshold()[0], 50_000))
        endpoints = defaultdict(lambda: Endpoint(retries.backoff))
        lengths = journal.lengths()
        self.models = {
            name: Model(name, spec, endpoints[endpoint_of(spec)], retries, share, lengths.get(system_of(spec), ()))
            for name, spec in models.items()
        }
        self._former = {
            name: [old for old in former.get(name, ()) if old.model == spec.model] for name, spec in models.items()
        }
        self._journal, self._budget = journal, budget
        self._tracker = BudgetTracker(budget, journal, shared=share < 1)
        self._batches = Batches(journal, self._tracker, say)
        self._flights: dict[str, tuple[Call, asyncio.Task[CallRow]]] = {}
        self._tasks: set[asyncio.Task[CallRow]] = set()
        self._replied: set[Model] = set()
        self._room = 0

    @property
    def spent(self) -> Spend:
        """What the run has bought, earlier attempts included."""
        return self._tracker.spent

    @property
    def lost(self) -> dict[str, str]:
        """The parked models, and why."""
        return {name: model.lost for name, model in self.models.items() if model.lost}

    async def preflight(self, names: Iterable[str]) -> None:
        """Raise InputError if one of these models cannot be used. Pays for nothing, and starts local models."""
        await check_models({name: self._model(name) for name in names}, self._budget)

    async def ask(self, request: Request) -> Reply:
        """The reply, from the journal if it is there. Raises BudgetSpent, and OSError if it could not be stored."""
        model = self._model(request.model)
        if self._former[model.name] and (row := self._bought_whole(model, request)):
            return reply_of(row, replayed=True)
        call, step = Call(request, model.spec), 0
        row, replayed = await self._once(model, call, None)
        # A row from before rooms were stored had the room in its key, and one retry.
        while row.finish == "length" and not row.error and (row.max_tokens or not step):
            step += 1
            call = Call(request, model.spec, step, row.max_tokens or call.keyed_room)
            row, replayed = await self._once(model, call, row)
        return reply_of(row, replayed=replayed)

    async def drain(self, timeout: float | None = None) -> None:
        """Wait for the calls in flight to land in the journal."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=timeout)

    async def aclose(self) -> None:
        """Drop the calls in flight and close the connections. Batches go on, to be collected later."""
        for task in self._tasks:
            task.cancel()
        await self.drain()
        await self._batches.aclose()
        self.keep_lengths()
        for model in self.models.values():
            await model.transport.aclose()

    def keep_lengths(self) -> None:
        if self._replied:
            self._journal.keep_lengths({system_of(model.spec): list(model.room.lengths) for model in self._replied})
            self._replied.clear()

    def _model(self, name: str) -> Model:
        if name not in self.models:
            raise InputError(f"No model is named {name!r}. The config has: {', '.join(self.models)}.")
        return self.models[name]

    def _addresses(self, model: Model) -> Iterable[str]:
        """Where the model's calls went before its entry was corrected, and where they go now."""
        former = (address_of(old) for old in self._former[model.name] if old.base_url != model.spec.base_url)
        return dict.fromkeys([*former, model.transport.address])

    def _bought_whole(self, model: Model, request: Request) -> CallRow | None:
        """A reply that fitted an earlier `max_tokens` needs no more room."""
        olds = [old for old in self._former[model.name] if old.max_tokens != model.spec.max_tokens]
        calls = (Call(request, old, step) for old in olds for step in range(_STEPS))
        rows = (self._journal.lookup(call.key(address)) for call in calls for address in self._addresses(model))
        return next((row for row in rows if row and row.finish != "length"), None)

    async def _once(self, model: Model, call: Call, cut_off: CallRow | None) -> tuple[CallRow, bool]:
        """The call's row, and whether it was bought by another request than this."""
        key = call.key(model.transport.address)
        joined = key in self._flights
        if not joined:
            for known in map(call.key, self._addresses(model)) if self._former[model.name] else (key,):
                if row := self._journal.lookup(known, any_run=call.request.reuse):
                    return row, True
            # Its own task, so that a cancelled asker does not take a paid reply with it.
            task = asyncio.create_task(self._buy(model, call, key, cut_off))
            task.add_done_callback(self._landed)
            self._tasks.add(task)
            self._flights[key] = call, task
        call, task = self._flights[key]
        call.waiters += 1
        try:
            row = await asyncio.shield(task)
            return row, joined and row.finish != "error"
        finally:
            call.waiters -= 1
            if not (call.waiters or call.sent or task.done()):
                del self._flights[key]
                task.cancel()

    def _landed(self, task: asyncio.Task[CallRow]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Its askers may have gone, and asyncio would log an error that nobody read.

    async def _buy(self, model: Model, call: Call, key: str, cut_off: CallRow | None) -> CallRow:
        try:
            if self._budget.usd is not None:  # A resumed run has had its preflight, and may have gained a budget since.
                require_prices({model.name: model}, self._budget)
            while self._batches.takes(model, call, key):
                async with self._batches.buy(model, call, key) as (outcome, held):
                    row = self._record(model, call, key, outcome, held, cut_off) if outcome else None
                if row and (row.finish != "no_reply" or model.spec.batch == "files"):
                    return row
            async with model.slots:
                if model.lost:
                    return self._record(model, call, key, CallState(error=f"Parked: {model.lost}"), None, None)
                return await self._pay(model, call, key, cut_off)
        finally:
            if key in self._flights and self._flights[key][0] is call:
                del self._flights[key]

    async def _pay(self, model: Model, call: Call, key: str, cut_off: CallRow | None) -> CallRow:
        outcome, rates = CallState(), rates_of(model.spec, input_tokens=call.most_input)
        model.room.size(call)
        while True:
            held = await self._tracker.hold(call, rates, 8 if model.room.known else 2)
            self._room += (room := call.line_bytes)
            try:
                await self._journal.wait_for_store()
                self._journal.reserve(self._room)
                await model.send(call, outcome)
            except BaseException:
                self._tracker.settle(held, Spend())
                raise
            finally:
                self._room -= room
            row = self._record(model, call, key, outcome, held, cut_off)
            if outcome.again:
                continue
            if row.finish == "no_reply" and row.error != BLANK:  # Its last try was billed, and the call has failed.
                return self._record(model, call, key, replace(outcome, billed=None), None, None)
            return row

    def _record(
        self, model: Model, call: Call, key: str, outcome: CallState, held: Spend | None, cut_off: CallRow | None
    ) -> CallRow:
        """Write the outcome to the journal, and settle its hold on the budget."""
        actual = Spend()
        try:
            if cut_off and outcome.rejected and not model.lost:
                # The model has no more room to give. Storing that keeps a replay from asking again.
                said = reply_of(cut_off, replayed=True)
                outcome.completion = Completion("length", said.text, said.reasoning, said.tool_calls, Usage(0, 0))
            done = outcome.completion
            discounted = outcome.batch_id and model.spec.batch != "files"
            usage = done.usage if done else outcome.billed or Usage()
            rates = rates_of(model.spec, BATCH if discounted else done and done.tier, usage.input or 0)
            row = row_of(call, key, model.transport.provider, rates, outcome)
            actual = spend_of(row)
            self._replied.add(model)
            self._journal.append(row)
            return row
        finally:
            if held is not None:
                self._tracker.settle(held, actual)
