"""The one client through which every flow calls models."""

import asyncio
import gc
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType

from ..schemas.calls import Reply, Request, Spend
from ..schemas.errors import InputError
from ..schemas.settings.models import Budget, ModelSpec, Retries
from .budget import Purse
from .calls import Call, Outcome, reply_of, row_of, spend_of
from .ledger import Ledger
from .limits import Endpoint
from .model import Model
from .preflight import check_models, require_prices
from .routes import address_of, endpoint_of, route_of
from .transports.wire import Completion

_NOTHING = Spend()


class Client:
    """Buys each distinct request once, within the limits and the budget. It lives on one event loop.

    `former` holds a resumed run's earlier entries, whose calls are replayed if only the endpoint has changed.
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
    ) -> None:
        # At Python's default, tracing the objects of calls in flight again and again takes a quarter of the time.
        gc.set_threshold(max(gc.get_threshold()[0], 50_000))
        endpoints = defaultdict(lambda: Endpoint(retries.backoff))
        self._models = {name: Model(s, endpoints[endpoint_of(s)], retries, share) for name, s in models.items()}
        self._former = {
            name: [address_of(old) for old in former.get(name, ()) if old.model == spec.model]
            for name, spec in models.items()
        }
        self._journal, self._budget = journal, budget
        self._purse = Purse(budget, journal, shared=share < 1)
        self._flights: dict[str, tuple[Call, asyncio.Task[Reply]]] = {}
        self._tasks: set[asyncio.Task[Reply]] = set()
        self._room = 0

    @property
    def spent(self) -> Spend:
        """What the run has bought, earlier attempts included."""
        return self._purse.spent

    @property
    def lost(self) -> dict[str, str]:
        """The parked models, and why."""
        return {name: model.lost for name, model in self._models.items() if model.lost}

    async def preflight(self, names: Iterable[str]) -> None:
        """Raise InputError if one of these models cannot be used. Pays for nothing, and starts local models."""
        await check_models({name: self._model(name) for name in names}, self._budget)

    async def ask(self, request: Request) -> Reply:
        """The reply, from the journal if it is there. Raises BudgetSpent, and OSError if it could not be stored."""
        model = self._model(request.model)
        room = model.spec.max_tokens or request.max_tokens
        reply = await self._once(model, Call(request, model.spec, room))
        if reply.finish != "length":
            return reply
        # A small local model that is cut off is usually in a loop, and its tokens are slow.
        room *= 2 if route_of(model.spec) == "local" else 4
        return await self._once(model, Call(request, model.spec, room), cut_off=reply)

    async def drain(self, timeout: float | None = None) -> None:
        """Wait for the calls in flight to land in the journal."""
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=timeout)

    async def aclose(self) -> None:
        """Drop the calls in flight and close the connections."""
        for task in self._tasks:
            task.cancel()
        await self.drain()
        for model in self._models.values():
            await model.transport.aclose()

    def _model(self, name: str) -> Model:
        if name not in self._models:
            raise InputError(f"No model is named {name!r}. The config has: {', '.join(self._models)}.")
        return self._models[name]

    async def _once(self, model: Model, call: Call, cut_off: Reply | None = None) -> Reply:
        key = call.key(model.transport.address)
        joined = key in self._flights
        if not joined:
            for known in (*map(call.key, self._former[call.request.model]), key):
                if row := self._journal.lookup(known):
                    return reply_of(row, replayed=True)
            # Its own task, so that a cancelled asker does not take a paid reply with it.
            task = asyncio.create_task(self._buy(model, call, key, cut_off))
            task.add_done_callback(self._landed)
            self._tasks.add(task)
            self._flights[key] = call, task
        call, task = self._flights[key]
        call.waiters += 1
        try:
            reply = await asyncio.shield(task)
            return replace(reply, replayed=True) if joined and reply.finish != "error" else reply
        finally:
            call.waiters -= 1
            if not (call.waiters or call.sent or task.done()):
                del self._flights[key]
                task.cancel()

    def _landed(self, task: asyncio.Task[Reply]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            task.exception()  # Its askers may have gone, and asyncio would log an error that nobody read.

    async def _buy(self, model: Model, call: Call, key: str, cut_off: Reply | None) -> Reply:
        try:
            async with model.slots:
                if model.lost:
                    row = row_of(call, key, model.transport.provider, None, Outcome(error=f"Parked: {model.lost}"))
                    self._journal.append(row)
                    return reply_of(row, replayed=False)
                return await self._pay(model, call, key, cut_off)
        finally:
            if key in self._flights and self._flights[key][0] is call:
                del self._flights[key]

    async def _pay(self, model: Model, call: Call, key: str, cut_off: Reply | None) -> Reply:
        if model.price is None:  # A resumed run has had its preflight, and may have gained a budget since.
            require_prices({call.request.model: model}, self._budget)
        worst, actual = call.worst_case(model.price) if self._purse.capped else _NOTHING, _NOTHING
        await self._purse.hold(worst)
        self._room += (room := call.room)
        try:
            self._journal.reserve(self._room)
            outcome = await model.send(call)
            if cut_off and outcome.rejected and not model.lost:
                # The model has no more room to give. Storing that keeps a replay from asking again.
                outcome.completion = Completion("length", cut_off.text, cut_off.reasoning, cut_off.tool_calls, 0, 0)
            row = row_of(call, key, model.transport.provider, model.price, outcome)
            actual = spend_of(row)
            self._journal.append(row)
            return reply_of(row, replayed=False)
        finally:
            self._room -= room
            self._purse.settle(worst, actual)
