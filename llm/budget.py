"""Keeping a run within its caps."""

import asyncio

from ..schemas.calls import Spend
from ..schemas.errors import BudgetSpent
from ..schemas.settings.models import Budget
from .ledger import Ledger


class Purse:
    """Holds each call's worst case while it is in flight, so that no mix of replies can pass a cap."""

    def __init__(self, budget: Budget, ledger: Ledger) -> None:
        self._budget, self._ledger = budget, ledger
        self._capped = budget != Budget()
        self.spent = ledger.spent()
        self._held = Spend()
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    async def hold(self, worst: Spend) -> None:
        """Wait until the call fits. It is refused only if it would not fit with nothing else in flight."""
        if not self._capped:
            return
        async with self._turn:
            while self._passed(self.spent + self._held, worst):
                if not self._held.calls:
                    raise BudgetSpent(f"The budget is spent: {self._passed(self.spent, worst)}.")
                self._settled.clear()
                await self._settled.wait()
            self._held += worst

    def settle(self, worst: Spend, actual: Spend) -> None:
        self.spent += actual
        if self._capped:
            self._held = self._held - worst if self._held.calls > 1 else Spend()
            self._settled.set()

    def _passed(self, used: Spend, worst: Spend) -> str | None:
        cap = self._budget
        if cap.calls is not None and used.calls + worst.calls > cap.calls:
            return f"{used.calls:,} calls are made, and `budget.calls` is {cap.calls:,}"
        if cap.tokens is not None and used.tokens + worst.tokens > cap.tokens:
            return f"{used.tokens:,} tokens are used, and the next call could pass `budget.tokens` ({cap.tokens:,})"
        if cap.usd is not None and worst.usd and used.usd + worst.usd > cap.usd:
            return f"${used.usd:,.4f} is used, and the next call could pass `budget.usd` (${cap.usd:g})"
        return None
