"""When a request may be sent."""

import asyncio
import random
from time import monotonic

_GAP = 0.0015


class Endpoint:
    """The concurrency of all the models at one endpoint, and the pause that a 429 puts on them all.

    It starts at the ceiling. Each 429 takes a slot away, so one refused burst finds the server's capacity,
    and ten replies give one back.
    """

    def __init__(self, backoff: float) -> None:
        self._backoff = backoff
        self._ceiling = self._limit = 0.0
        self._in_flight = self._peak = self._pauses = 0
        self._resume_at = self._next_at = self._gap = 0.0
        self._turn = asyncio.Lock()
        self._left = asyncio.Event()

    def widen(self, slots: int) -> None:
        self._ceiling += slots
        self._limit += slots

    async def reopened(self) -> None:
        while (wait := self._resume_at - monotonic()) > 0:
            await asyncio.sleep(wait)

    def try_enter(self) -> bool:
        return not self._turn.locked() and self._take()

    async def enter(self) -> None:
        async with self._turn:
            while not self._take():
                if self._in_flight + 1 > self._limit:
                    self._left.clear()
                    await self._left.wait()
                await self.reopened()
                await asyncio.sleep(self._next_at - monotonic())

    def _take(self) -> bool:
        now = monotonic()
        if self._in_flight + 1 > self._limit or now < max(self._resume_at, self._next_at):
            return False
        self._next_at = max(self._next_at, now - 4 * self._gap) + self._gap
        self._in_flight += 1
        self._peak = max(self._peak, self._in_flight)
        return True

    def leave(self) -> None:
        self._in_flight -= 1
        self._left.set()

    def replied(self, seconds: float) -> None:
        # Calls sent together return together, and then queue for the processor round after round.
        # Where replies are slow enough for it to cost no throughput, a small gap breaks up the convoy.
        self._gap = _GAP if seconds > 4 * _GAP * self._ceiling else 0.0
        self._pauses = 0
        self._limit = min(self._ceiling, self._limit + 0.1)

    def limited(self, retry_after: float | None) -> None:
        now = monotonic()
        # From the most that was really in flight: idle models' slots would otherwise have to be refused first.
        self._limit = max(1.0, min(self._limit, self._peak) - 1)
        if now >= self._resume_at:
            self._pauses += 1
        wait = backoff(self._backoff, self._pauses) if retry_after is None else retry_after
        self._resume_at = max(self._resume_at, now + wait)


class Pace:
    """Spreads requests or tokens evenly over the minute, since providers enforce their limits over seconds too."""

    def __init__(self, per_minute: float) -> None:
        self._seconds_each = 60 / per_minute
        self._free_at = 0.0
        self._turn = asyncio.Lock()

    async def take(self, amount: int) -> None:
        async with self._turn:
            while (wait := self._free_at - monotonic()) > 0:
                await asyncio.sleep(wait)
            # A sleep overshoots a little; the slack keeps that from lowering a high rate.
            self._free_at = max(self._free_at, monotonic() - 0.02) + amount * self._seconds_each

    def give_back(self, amount: int) -> None:
        self._free_at -= amount * self._seconds_each


def backoff(first: float, failures: int) -> float:
    """Doubles up to 32 times the first wait, with jitter so that calls that failed together do not retry together."""
    return first * 2 ** min(failures - 1, 5) * random.uniform(0.5, 1)
