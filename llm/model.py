"""One model's calls: its limits, its retries, and parking it when it is lost."""

import asyncio
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from ..schemas.errors import InputError
from ..schemas.settings.models import ModelSpec, Retries
from .calls import Call, CallState, usage_of
from .dialect import Dialect
from .faults import FATAL, TRANSIENT, Fault
from .limits import Endpoint, Pace, backoff
from .prices import estimate_tokens
from .room import Room
from .routes import secrets_of
from .text import scrubbed, to_json
from .transports import transport_for
from .transports.wire import Completion, Usage, read_usage, settings_of


@dataclass
class _Silence:
    """The failures since the last reply."""

    since: float = field(default_factory=monotonic)
    by_call: dict[int, int] = field(default_factory=dict)
    total: int = 0


class Health:
    def __init__(self, retries: Retries) -> None:
        self._retries = retries
        self._has_replied = False
        self._silence: _Silence | None = None
        self._denials = 0

    def replied(self) -> None:
        self._has_replied, self._silence, self._denials = True, None, 0

    def is_shut(self, fault: Fault) -> bool:
        """Note a fatal fault, and say whether to park the model. After a reply, one 403 or 404 is not enough."""
        self._denials += 1
        return fault.kind == "quota" or not self._has_replied or self._denials >= 3

    def is_dead(self, call: int, fault: Fault, *, exhausted: bool) -> bool:
        """Note a transient fault of one call, and say whether the model should be parked."""
        silence = self._silence = self._silence or _Silence()
        own = silence.by_call[call] = silence.by_call.get(call, 0) + 1
        silence.total += 1
        # A 500 or a hang may be one prompt's doing, so several must show it. No prompt closes a port.
        witnesses = 1 if fault.kind in ("rate", "unreachable") else 5 if self._has_replied else 2
        if len(silence.by_call) < witnesses:
            return False
        if exhausted and own >= self._retries.attempts and silence.total >= 12:
            return True
        # Time alone proves nothing, as one hang outlasts `max_wait`. Slow faults are given fewer tries.
        enough = 4 if fault.kind == "rate" else 2 if fault.kind == "timeout" and silence.total >= 24 else 8
        return own >= enough and monotonic() - silence.since >= self._retries.max_wait


_log = logging.getLogger(__name__)
_WHY_LOST = {"quota": "its quota is spent", "auth": "its key was rejected", "unknown_model": "it was not found"}
BLANK = "The reply is blank."
_BLANK_TRIES, _MOST_REFUSALS = 3, 16
_LONGEST_STREAM = 4 * 3600
"""Seconds. A gateway that sends keep-alive lines is never silent, though its reply may never come."""


class Model:
    def __init__(
        self, name: str, spec: ModelSpec, endpoint: Endpoint, retries: Retries, share: float, lengths: Iterable[int]
    ) -> None:
        self.name, self.spec = name, spec
        self.transport = transport_for(spec)
        concurrency = max(1, int(self.transport.concurrency * share))
        self.slots = asyncio.Semaphore(concurrency)
        self.lost: str | None = None
        self.room, self.dialect = Room(spec, lengths), Dialect(spec, remote=self.transport.remote)
        self.dropped: set[str] = set()
        """The settings that were asked for and not sent."""
        endpoint.widen(concurrency)
        self._endpoint, self._retries = endpoint, retries
        self._requests = Pace(spec.rpm * share) if spec.rpm else None
        self._tokens = Pace(spec.tpm * share) if spec.tpm else None
        self._health = Health(retries)
        self._waits: set[asyncio.Timeout] = set()

    def explain(self, error: Exception) -> str:
        return scrubbed(str(error), secrets_of(self.spec))

    async def start(self) -> None:
        try:
            await self.transport.start()
        except InputError as error:  # Such as a key that is not set in the shell that resumes a run.
            raise InputError(f"Model {self.name!r}: {self.explain(error)}") from None

    async def send(self, call: Call, outcome: CallState) -> None:
        """Try a call until it has a reply, fails for good, nobody waits for it, or a try may have been billed."""
        outcome.billed, outcome.again = None, False
        while call.waiters and await self._turn(call, outcome.wait):
            body, started = self.dialect.body(call), monotonic()
            outcome.tries, outcome.wait, outcome.settings = outcome.tries + 1, 0.0, None
            try:
                completion = await self._try(call, body)
            except Fault as fault:
                outcome.seconds = monotonic() - started
                again = self._failed(call, body, fault, outcome)
                if outcome.billed or not again:
                    outcome.again = again
                    return
            else:
                outcome.seconds = monotonic() - started
                self._endpoint.replied(outcome.seconds)
                self._health.replied()
                outcome.settings = self.settings(call, body, completion.sent)
                self.received(call, completion, outcome)
                if outcome.completion:
                    self.dialect.replied(call, body, outcome.seconds / self.transport.timeout, completion.usage)
                return
        outcome.error = (outcome.error != BLANK and outcome.error) or self.lost or "cancelled"

    def settings(self, call: Call, body: dict[str, Any], sent: dict[str, Any] | None = None) -> str:
        """What a request was really sent with, as JSON. A setting that was left out is said once."""
        dropped = set(self.transport.dropped(body))
        if call.temperature is not None and "temperature" not in body:
            dropped.add("temperature")
        for name in sorted(dropped - self.dropped):
            effect = "so its replies are sampled at its own default" if name == "temperature" else "so it is not sent"
            _log.warning("Model %r does not take `%s`, %s.", self.name, name, effect)
        self.dropped |= dropped
        return to_json(settings_of(sent or body)).decode()

    def received(self, call: Call, completion: Completion, outcome: CallState) -> None:
        """Take in what came back, live or in a batch."""
        # After its tools have done the work, a model may well have nothing to add.
        blank = self.transport.remote and completion.is_blank and call.request.messages[-1]["role"] != "tool"
        usage = usage_of(call, completion)
        if blank:
            outcome.blanks += 1
            outcome.billed, outcome.error = usage, BLANK
            outcome.again, outcome.wait = outcome.blanks < _BLANK_TRIES, backoff(self._retries.backoff, outcome.blanks)
            return
        outcome.completion, outcome.error = completion, None
        self.room.replied(call, completion, usage.output or 0)
        if completion.finish == "length" and not self.room.can_grow(call, completion, usage.output or 0):
            outcome.error = f"Cut off with room for {call.max_tokens:,} tokens. No more is given."

    def _adapt(self, call: Call, body: dict[str, Any], fault: Fault) -> bool:
        """True if the refused call can be sent again in another form."""
        if self.dialect.learn(call, body, fault) or self.transport.reroute(fault):
            return True
        if self.transport.remote and self.room.names_a_limit(fault):
            return self.room.shrink(call, fault)
        return fault.is_unexplained and (self.dialect.try_other_way(call, body, fault) or self.room.shrink(call, fault))

    def stand_in(self, fault: Fault) -> Completion | None:
        """The reply in an error, for providers that report a filtered or cut-off reply as one."""
        if fault.kind == "filtered":
            return Completion("filtered", usage=Usage(0, 0), category=fault.category)
        return Completion("length") if fault.kind == "cut_off" else None

    def _failed(self, call: Call, body: dict[str, Any], fault: Fault, outcome: CallState) -> bool:
        """Note a failed try. True if the call should be tried again."""
        outcome.error = self.explain(fault)
        if completion := self.stand_in(fault):
            self.received(call, completion, outcome)
            return False
        if (usage := read_usage(fault.usage)).output is not None:
            outcome.billed = usage
        elif fault.billed != "no":
            outcome.billed = Usage(estimate_tokens(call.request.messages), self.room.at_most_billed(call, fault))
        if fault.kind in TRANSIENT:
            self.dialect.learn(call, body, fault)
            self.room.ration(call, fault)
            # In tenths: a busy endpoint may refuse one call many times while it answers the others.
            outcome.failures += 1 if fault.kind == "rate" else 10
            exhausted = outcome.failures >= 10 * self._retries.attempts
            self._weigh(call, fault, exhausted=exhausted)
            outcome.wait = 0.0 if fault.kind == "rate" else backoff(self._retries.backoff, outcome.failures // 10)
            return not exhausted
        if outcome.refusals < _MOST_REFUSALS and self._adapt(call, body, fault):
            outcome.refusals += 1
            return True
        if fault.kind in FATAL and self._health.is_shut(fault):
            self._park(f"{_WHY_LOST[fault.kind]} ({outcome.error})")
        outcome.rejected = fault.kind == "rejected"
        return False

    async def _turn(self, call: Call, wait: float) -> bool:
        """Wait out the back-off and the limits, and take a place at the endpoint. False once the model is parked."""
        if self.lost:
            return False
        if not (wait or self._tokens or self._requests) and self._endpoint.try_enter():
            return True
        try:
            # Parking ends these waits by making the scope's time run out.
            async with asyncio.timeout(None) as scope:
                self._waits.add(scope)
                try:
                    if wait:
                        await asyncio.sleep(wait)
                    await self._endpoint.reopened()
                    if self._tokens:
                        await self._tokens.take(estimate_tokens(call.request.messages) + call.modest)
                    if self._requests:
                        await self._requests.take(1)
                    await self._endpoint.enter()
                finally:
                    self._waits.discard(scope)
        except TimeoutError:
            return False
        if self.lost:
            self._endpoint.leave()
        return not self.lost

    async def _try(self, call: Call, body: dict[str, Any]) -> Completion:
        call.sent, limit = True, self.transport.timeout
        try:
            await self.start()
            async with asyncio.timeout(limit := max(limit, _LONGEST_STREAM) if "stream" in body else limit):
                completion = await self.transport.answer(call.request, body)
        except TimeoutError:
            raise Fault("timeout", f"No reply in {limit:g} s.", billed="begun") from None
        finally:
            call.sent = False
            self._endpoint.leave()
        usage = completion.usage
        if self._tokens and usage.input is not None and usage.output is not None:
            self._tokens.give_back(estimate_tokens(call.request.messages) + call.modest - usage.input - usage.output)
        return completion

    def _weigh(self, call: Call, fault: Fault, *, exhausted: bool) -> None:
        """Decide whether a transient fault should pause or park the model's other calls."""
        if fault.retry_after is not None and fault.retry_after > self._retries.max_wait:
            self._park(f"it asks for a wait of {fault.retry_after:,.0f} s ({self.explain(fault)})")
        elif self._health.is_dead(call.seed, fault, exhausted=exhausted):
            self._park(f"it has stopped answering ({self.explain(fault)})")
        elif fault.kind == "rate" or fault.retry_after is not None:
            self._endpoint.limited(fault.retry_after)

    def _park(self, why: str) -> None:
        if self.lost is None:
            self.lost = why
            for scope in self._waits:
                scope.reschedule(0)
