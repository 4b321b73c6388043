"""One model's calls: its limits, its retries, and parking it when it is lost."""

import asyncio
from functools import cached_property
from time import monotonic
from typing import Any

from ..schemas.errors import InputError
from ..schemas.settings.models import ModelSpec, Price, Retries
from .calls import Call, Outcome
from .dialect import Dialect
from .faults import FATAL, TRANSIENT, Fault
from .health import Health
from .limits import Endpoint, Pace, backoff
from .prices import estimate_tokens, price_of
from .routes import secrets_of
from .text import scrubbed
from .transports import transport_for
from .transports.wire import Completion

_WHY_LOST = {"quota": "its quota is spent", "auth": "its key was rejected", "unknown_model": "it was not found"}


class Model:
    def __init__(self, spec: ModelSpec, endpoint: Endpoint, retries: Retries, share: float) -> None:
        self.spec = spec
        self.transport = transport_for(spec)
        concurrency = max(1, int(self.transport.concurrency * share))
        self.slots = asyncio.Semaphore(concurrency)
        self.lost: str | None = None
        endpoint.widen(concurrency)
        self._endpoint, self._retries = endpoint, retries
        self._requests = Pace(spec.rpm * share) if spec.rpm else None
        self._tokens = Pace(spec.tpm * share) if spec.tpm else None
        self._dialect, self._health = Dialect(spec), Health(retries)
        self._waits: set[asyncio.Timeout] = set()

    @cached_property
    def price(self) -> Price | None:
        return price_of(self.spec)

    def explain(self, error: Exception) -> str:
        return scrubbed(str(error), secrets_of(self.spec))

    async def send(self, call: Call) -> Outcome:
        """Try a call until it has a reply, fails for good, or nobody waits for it."""
        outcome, failures, wait = Outcome(), 0, 0.0
        while call.waiters and await self._turn(call, wait):
            body, started = self._dialect.body(call), monotonic()
            outcome.tries += 1
            try:
                outcome.completion, outcome.error = await self._try(call, body), None
                self._endpoint.replied(monotonic() - started)
                self._health.replied()
                return outcome
            except Fault as fault:
                outcome.error, wait = self.explain(fault), 0.0
                if self._dialect.learn(call, body, fault):
                    continue
                if fault.kind == "filtered":
                    outcome.completion = Completion("refused", input_tokens=0, output_tokens=0)
                    return outcome
                if fault.kind in FATAL and self._health.is_shut(fault):
                    self._park(f"{_WHY_LOST[fault.kind]} ({outcome.error})")
                if fault.kind not in TRANSIENT:
                    outcome.rejected = fault.kind == "rejected"
                    return outcome
                # In tenths: a busy endpoint may refuse one call many times while it answers the others.
                failures += 1 if fault.kind == "rate" else 10
                exhausted = failures >= 10 * self._retries.attempts
                self._weigh(call, fault, exhausted=exhausted)
                if exhausted:
                    return outcome
                wait = 0.0 if fault.kind == "rate" else backoff(self._retries.backoff, failures // 10)
            finally:
                outcome.seconds = monotonic() - started
        outcome.error = outcome.error or self.lost or "cancelled"
        return outcome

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
                        await self._tokens.take(estimate_tokens(call.request.messages) + call.max_tokens)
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
        call.sent = True
        try:
            await self.transport.start()
            async with asyncio.timeout(self.transport.timeout):
                completion = await self.transport.send(body)
        except TimeoutError:
            raise Fault("timeout", f"No reply in {self.transport.timeout:g} s.") from None
        except InputError as error:  # Such as a key that is not set in the shell that resumes a run.
            raise InputError(f"Model {call.request.model!r}: {self.explain(error)}") from None
        finally:
            call.sent = False
            self._endpoint.leave()
        if self._tokens and completion.input_tokens is not None and completion.output_tokens is not None:
            taken = estimate_tokens(call.request.messages) + call.max_tokens
            self._tokens.give_back(taken - completion.input_tokens - completion.output_tokens)
        return completion

    def _weigh(self, call: Call, fault: Fault, *, exhausted: bool) -> None:
        """Decide what a transient fault means for the other calls."""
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
