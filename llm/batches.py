"""Buying calls in batches: at half price from a provider, or in files from a cluster with no network.

A batch is noted in the journal before it is sent. A later attempt asks the same calls, finds their keys in the note,
and collects the results instead of sending them again.
"""

import asyncio
import logging
import shlex
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import uuid4

from ..schemas.calls import BatchNote, Spend
from ..schemas.errors import BenchwrightError, InputError, Stopped
from .budget import BudgetTracker
from .calls import Call, CallState
from .faults import TRANSIENT, Fault
from .ledger import Ledger
from .model import Model
from .prices import BATCH, rates_of
from .room import LARGEST
from .transports.batch_apis import BatchApi, Results, read_result_file, request_file
from .transports.wire import Completion, read_usage

T = TypeVar("T")
_log = logging.getLogger(__name__)

# OpenAI takes 50,000 requests and 200 MB, and Anthropic more.
_MOST_LINES, _MOST_BYTES = 50_000, 150_000_000
_QUIET_SECONDS = 0.3
"""Calls that are asked within this time of each other go in one batch."""
FIRST_POLL, _LAST_POLL = 0.5, 60.0
SETTLE_SECONDS = 15.0
"""How long a batch that was sent may take to show in its provider's list."""
_FAILED_POLLS, _FAILED_SUBMITS = 60, 5


@dataclass
class _Waiting:
    call: Call
    key: str
    sent: asyncio.Future[BatchNote]
    held: Spend | None = None


@dataclass
class _Open:
    note: BatchNote
    results: asyncio.Task[Results] | None = None
    left: set[str] = field(default_factory=set)
    """The keys that are not yet in the journal."""


class Batches:
    def __init__(self, journal: Ledger, tracker: BudgetTracker, say: Callable[[str], None]) -> None:
        self._journal, self._notes, self._tracker, self._say = journal, journal.batches, tracker, say
        self._open: dict[str, _Open] = {}
        for note in self._notes.read():
            self._register(note)
        self._queues: defaultdict[Model, list[_Waiting]] = defaultdict(list)
        self._senders: dict[Model, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self._failed_submits: Counter[Model] = Counter()
        self._live: set[str] = set()
        """Keys whose lines expired or failed. They are made up with plain calls, so that the stage ends."""

    def takes(self, model: Model, call: Call, key: str) -> bool:
        if model.spec.batch == "files":
            return True
        if key in self._open and not self._open[key].note.in_files:
            return True
        return bool(model.spec.batch) and call.request.batchable and not call.request.tools and key not in self._live

    @asynccontextmanager
    async def buy(self, model: Model, call: Call, key: str) -> AsyncIterator[tuple[CallState | None, Spend | None]]:
        """Yields the outcome and its hold, for the block to record and settle. With none, the call is asked anew."""
        await model.start()
        waiting = _Waiting(call, key, asyncio.get_running_loop().create_future())
        try:
            if key in self._open and self._open[key].note.in_files == (model.spec.batch == "files"):
                model.room.size(call)
                call.max_tokens = self._open[key].note.rooms[key]
                call.batched_as = model.dialect.body(call, live=False)
                waiting.held = self._tracker.hold_sent(call, rates_of(model.spec, _tier(model), call.most_input))
            else:
                self._queues[model].append(waiting)
                if model not in self._senders:
                    self._senders[model] = self._spawn(self._send_queue(model))
                await waiting.sent
            batch = self._open[key]
            batch.results = batch.results or self._spawn(self._collect(model, batch))
            result = (await asyncio.shield(batch.results)).get(f"{batch.note.token}-{key}")
            outcome = self._outcome(model, call, key, batch.note, result)
            held, waiting.held = (waiting.held, None) if outcome else (None, waiting.held)
            yield outcome, held
            del self._open[key]
            batch.left.discard(key)
            if not batch.left:
                self._notes.delete(batch.note)
        finally:
            waiting.sent.cancel()
            if waiting.held is not None:
                self._tracker.settle(waiting.held, Spend())

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _spawn(self, work: Any) -> asyncio.Task[Any]:
        self._tasks.add(task := asyncio.create_task(work))
        return task

    def _register(self, note: BatchNote) -> None:
        left = {key for key in note.rooms if not self._journal.lookup(key)}
        self._open |= dict.fromkeys(left, _Open(note, left=left))
        if not left:
            self._notes.delete(note)

    def _outcome(
        self, model: Model, call: Call, key: str, note: BatchNote, result: Completion | Fault | None
    ) -> CallState | None:
        outcome = CallState(tries=1, settings=note.settings[key], batch_id=note.id or note.token)
        if isinstance(result, Fault):
            if (completion := model.stand_in(result)) is None:
                return self._failed(model, call, key, result, outcome)
            result = completion
        if result:
            model.received(call, result, outcome)
        if not outcome.completion and (result or note.id):
            self._live.add(key)
        return outcome if result else None

    def _failed(self, model: Model, call: Call, key: str, fault: Fault, outcome: CallState) -> CallState | None:
        sent, room = call.batched_as or {}, call.max_tokens
        # Every line of the batch may have this fault, and all but the first find that it is already learnt.
        if model.dialect.learn(call, sent, fault, live=False):
            return None
        unlimited = model.spec.batch == "files" and room == LARGEST
        if model.room.names_a_limit(fault) and not unlimited and model.room.shrink(call, fault):
            call.room_at_most = call.max_tokens
            return None
        self._live.add(key)
        outcome.error = model.explain(fault)
        if (usage := read_usage(fault.usage)).output is not None:
            outcome.billed = usage
        return outcome if outcome.billed or model.spec.batch == "files" else None

    async def _send_queue(self, model: Model) -> None:
        """Send the model's waiting calls in batches as large as the budget can hold."""
        queue = self._queues[model]
        try:
            while queue:
                seen = -1
                while seen != len(queue):
                    seen = len(queue)
                    await asyncio.sleep(_QUIET_SECONDS)
                if taken := await self._take(model, queue):
                    await self._send(model, taken)
                queue[:] = [waiting for waiting in queue if not waiting.sent.done()]
        except Exception as error:
            for waiting in queue:
                if not waiting.sent.done():
                    waiting.sent.set_exception(error)
            queue.clear()
        finally:
            del self._senders[model]

    async def _take(self, model: Model, queue: list[_Waiting]) -> list[_Waiting]:
        taken, size = [], 0
        for waiting in [waiting for waiting in queue if not waiting.sent.done()][:_MOST_LINES]:
            call = waiting.call
            model.room.size(call)
            call.max_tokens = min(call.max_tokens, call.room_at_most or call.max_tokens)
            rates = rates_of(model.spec, _tier(model), call.most_input)
            among = len(queue) if model.room.known else min(len(queue), 8)
            if taken:
                held = self._tracker.try_hold(call, rates, among) if size < _MOST_BYTES else None
            else:
                held = await self._tracker.hold(call, rates, among)
            if held is None:
                break
            if waiting.sent.done():  # Its asker has gone meanwhile.
                self._tracker.settle(held, Spend())
                continue
            waiting.held, size = held, size + call.most_input + 1024
            taken.append(waiting)
        return taken

    async def _send(self, model: Model, taken: list[_Waiting]) -> None:
        api = model.transport.batch_api()
        note = BatchNote(uuid4().hex[:12], model.spec.model, api is None, {}, {}, 0.0)
        if api is None and model.spec.batch != "files":
            raise InputError(f"Model {model.name!r} has no batch API. Take `batch` out of its entry.")
        bodies = {}
        for waiting in taken:
            call = waiting.call
            body = model.dialect.body(call, live=False)
            native = api.native(body) if api else {"model": model.spec.model, **body}
            if not (api or model.room.is_fixed(call) or self._tracker.limits_room(rates_of(model.spec))):
                # The cluster then gives all that its window has left. Too large a room would cost a round trip.
                call.max_tokens = LARGEST
                native.pop("max_tokens", None)
            call.batched_as = model.dialect.body(call, live=False)
            bodies[f"{note.token}-{waiting.key}"] = native
            note.rooms[waiting.key], note.settings[waiting.key] = call.max_tokens, model.settings(call, body, native)
        note.sent_at = time.time()
        if api:
            self._notes.save(note)
            await self._submit(model, api, note, bodies)
        else:
            self._notes.write_requests(note, request_file(bodies))
            self._notes.save(note)
        self._register(note)
        for waiting in taken:
            if not waiting.sent.done():
                waiting.sent.set_result(note)

    async def _submit(self, model: Model, api: BatchApi, note: BatchNote, bodies: dict[str, Any]) -> None:
        try:
            note.id = await api.submit(note, bodies)
        except Fault as fault:
            self._failed_submits[model] += 1
            if fault.kind in TRANSIENT and self._failed_submits[model] < _FAILED_SUBMITS:
                return  # It may have been made all the same. Collecting it looks for it.
            if fault.kind not in TRANSIENT:
                self._notes.delete(note)
            fix = f"To go on with plain calls, add --set models.{model.name}.batch=false to the rerun."
            raise BenchwrightError(f"Model {model.name!r} took no batch ({model.explain(fault)}). {fix}") from None
        self._failed_submits[model] = 0
        self._notes.save(note)

    async def _collect(self, model: Model, batch: _Open) -> Results:
        note = batch.note
        if note.in_files:
            return await self._read_results(note)
        api = model.transport.batch_api()
        if api is None:
            raise InputError(f"Batch {note.id} of {model.name!r} cannot be collected through its present entry.")
        if note.id:
            self._say(f"Waiting up to 24 hours for batch {note.id}: {len(batch.left):,} calls to {model.name}.")
            return await self._results(model, api, note.id)
        await asyncio.sleep(note.sent_at + SETTLE_SECONDS - time.time())
        known = {other.note.id for other in self._open.values()}
        for batch_id in await _patiently(model, lambda: api.candidates(note)):
            results = {} if batch_id in known else await self._results(model, api, batch_id)
            if any(name.startswith(note.token) for name in results):
                note.id = batch_id
                self._notes.save(note)
                return results
        return {}

    async def _results(self, model: Model, api: BatchApi, batch_id: str) -> Results:
        async def poll() -> Results | None:
            try:
                return await api.results(batch_id)
            except Fault as fault:
                if fault.kind not in ("rejected", "unknown_model"):
                    raise
                _log.warning("Batch %s gave no results (%s).", batch_id, model.explain(fault))
                return {}

        return await _patiently(model, poll)

    async def _read_results(self, note: BatchNote) -> Results:
        path = self._notes.file(note, "results")
        if not path.exists():
            while self._senders:  # The other models' files are written before the run stops.
                await asyncio.sleep(_QUIET_SECONDS)
            raise Stopped(self._instructions())
        results = read_result_file(path.read_bytes())
        if not any(name.startswith(note.token) for name in results):
            raise InputError(f"{path} holds no result of the requests in {self._notes.file(note, 'requests').name}.")
        return results

    def _instructions(self) -> str:
        notes = {batch.note.token: batch.note for batch in self._open.values() if batch.note.in_files}
        lines = ["It waits for the cluster. Run each file of requests there, and put its results beside it:"]
        for note in notes.values():
            requests, results = (self._notes.file(note, kind) for kind in ("requests", "results"))
            if not results.exists():
                words = ["vllm", "run-batch", "--model", note.model, "-i", str(requests), "-o", str(results)]
                lines.append(f"  {shlex.join(words)}")
        return "\n".join(lines)


def _tier(model: Model) -> str | None:
    return None if model.spec.batch == "files" else BATCH


async def _patiently(model: Model, ask: Callable[[], Awaitable[T | None]]) -> T:
    """Poll until there is an answer, with a growing wait."""
    wait, failures = FIRST_POLL, 0
    while True:
        try:
            if (answer := await ask()) is not None:
                return answer
            failures = 0
        except Fault as fault:
            failures += 1
            if fault.kind not in TRANSIENT or failures == _FAILED_POLLS:
                message = f"The batch of {model.name!r} could not be collected ({model.explain(fault)})."
                raise BenchwrightError(f"{message} It stays with the provider, and is not sent again.") from None
        await asyncio.sleep(wait)
        wait = min(1.5 * wait, _LAST_POLL)
