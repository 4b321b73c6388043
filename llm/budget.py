"""Keeping a run within its caps."""

import asyncio
from contextlib import suppress

from ..schemas.calls import Spend
from ..schemas.errors import BudgetSpent
from ..schemas.settings.models import Budget
from .ledger import Ledger

_POLL_SECONDS = 0.05


class Purse:
    """Holds each call's worst case while it is in flight, so that no mix of replies can pass a cap.

    A `shared` purse also counts, through the ledger, what the run's other processes hold and have spent.
    """

    def __init__(self, budget: Budget, ledger: Ledger, *, shared: bool) -> None:
        self._budget, self._ledger, self._shared = budget, ledger, shared
        self.capped = budget != Budget()
        self.spent = ledger.spent()
        self._held = Spend()
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    async def hold(self, worst: Spend) -> None:
        """Wait until the call fits. It is refused only if it would not fit with nothing else in flight."""
        if not self.capped:
            return
        async with self._turn:
            while not (self._take_shared(worst) if self._shared else self._take(worst, Spend())):
                self._settled.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS if self._shared else None):
                        await self._settled.wait()

    def settle(self, worst: Spend, actual: Spend) -> None:
        """Let go of a call's hold. Its row must be in the ledger by now."""
        self.spent += actual
        if self.capped:
            self._held = self._held - worst if self._held.calls > 1 else Spend()
            self._settled.set()
            if self._shared:
                with self._ledger.holds.lock:
                    self._ledger.holds.post(self._held)

    def _take_shared(self, worst: Spend) -> bool:
        holds = self._ledger.holds
        with holds.lock:
            others, self.spent = holds.others(), self._ledger.spent()
            if self._passed(self.spent + others + self._held, worst) is None:
                holds.post(self._held + worst)
            return self._take(worst, others)

    def _take(self, worst: Spend, others: Spend) -> bool:
        if self._passed(self.spent + others + self._held, worst) is None:
            self._held += worst
            return True
        if self._held.calls or others.calls:
            return False
        raise BudgetSpent(f"The budget is spent: {self._passed(self.spent, worst)}.")

    def _passed(self, used: Spend, worst: Spend) -> str | None:
        cap = self._budget
        if cap.calls is not None and used.calls + worst.calls > cap.calls:
            return f"{used.calls:,} calls are made, and `budget.calls` is {cap.calls:,}"
        if cap.tokens is not None and used.tokens + worst.tokens > cap.tokens:
            return f"{used.tokens:,} tokens are used, and the next call could pass `budget.tokens` ({cap.tokens:,})"
        if cap.usd is not None and worst.usd and used.usd + worst.usd > cap.usd:
            return f"${used.usd:,.4f} is used, and the next call could pass `budget.usd` (${cap.usd:g})"
        return None
