"""Keeping a run within its caps."""

import asyncio
from contextlib import suppress
from math import inf

from ..schemas.calls import Spend
from ..schemas.errors import BudgetSpent
from ..schemas.settings.models import Budget
from .calls import Call
from .ledger import Ledger
from .prices import Rates

_POLL_SECONDS = 0.05
_NOTHING = Spend()


class BudgetTracker:
    """Reserves each call's worst case while it is in flight, so that no mix of replies can pass a cap.

    A large room has a large worst case, so a call gets only the room that its share of the budget left can pay for.
    A `shared` purse also counts, through the ledger, what the run's other processes hold and have spent.
    """

    def __init__(self, budget: Budget, ledger: Ledger, *, shared: bool) -> None:
        self._budget, self._ledger, self._shared = budget, ledger, shared
        self.capped = budget != Budget()
        self.spent = ledger.spent()
        self._held = Spend()
        self._turn = asyncio.Lock()
        self._settled = asyncio.Event()

    def limits_room(self, rates: Rates | None) -> bool:
        return self._budget.tokens is not None or (self._budget.usd is not None and bool(rates and rates.output))

    async def hold(self, call: Call, rates: Rates | None, among: int) -> Spend:
        """Wait until the call fits, and set its room. It is refused only if it would not fit with nothing in flight.

        `among` is the number of calls that should be able to share what is left.
        """
        if not self.capped:
            return _NOTHING
        async with self._turn:
            while (held := self.try_hold(call, rates, among)) is None:
                self._settled.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS if self._shared else None):
                        await self._settled.wait()
            return held

    def try_hold(self, call: Call, rates: Rates | None, among: int) -> Spend | None:
        """None if the call must wait for others to settle."""
        if not self.capped:
            return _NOTHING
        if not self._shared:
            return self._take(call, rates, among, _NOTHING)
        holds = self._ledger.holds
        with holds.lock:
            others, self.spent = holds.others(), self._ledger.spent()
            if held := self._take(call, rates, among, others):
                holds.post(self._held)
            return held

    def hold_sent(self, call: Call, rates: Rates | None) -> Spend:
        """Hold a call that an earlier attempt sent, whether or not it fits."""
        if not self.capped:
            return _NOTHING
        self._held += (held := call.worst_case(rates, call.max_tokens))
        self._post()
        return held

    def settle(self, held: Spend, actual: Spend) -> None:
        """Release a call's reservation. Its row must be in the ledger by now."""
        self.spent += actual
        if self.capped:
            self._held = self._held - held if self._held.calls > 1 else Spend()
            self._settled.set()
            self._post()

    def _post(self) -> None:
        if self._shared:
            with self._ledger.holds.lock:
                self._ledger.holds.post(self._held)

    def _take(self, call: Call, rates: Rates | None, among: int, others: Spend) -> Spend | None:
        share, _ = self._affordable(call, rates, self.spent)
        free, why = self._affordable(call, rates, self.spent + others + self._held)
        room = min(call.max_tokens, max(call.modest, share / among))
        if free < room:
            if self._held.calls or others.calls:
                return None
            if free < min(call.least, room):
                raise BudgetSpent(f"The budget is spent: {self._explain(why)}.")
        call.max_tokens = int(min(room, free))
        self._held += (held := call.worst_case(rates, call.max_tokens))
        return held

    def _affordable(self, call: Call, rates: Rates | None, used: Spend) -> tuple[float, str]:
        """The most room that the caps leave for the call, and the cap that sets it."""
        cap, rooms = self._budget, [(inf, "")]
        if cap.calls is not None and used.calls >= cap.calls:
            return -1, "calls"
        if cap.tokens is not None:
            rooms.append((cap.tokens - used.tokens - call.most_input, "tokens"))
        if cap.usd is not None and rates and (rates.input or rates.output):
            left = cap.usd - used.usd - call.worst_case(rates, 0).usd
            rooms.append((left * 1e6 / rates.output if rates.output else inf if left >= 0 else -1, "usd"))
        return min(rooms)

    def _explain(self, name: str) -> str:
        cap, used = self._budget, self.spent
        lost = f", counting {used.no_reply:,} tries that gave no reply but may be billed" if used.no_reply else ""
        if name == "calls":
            return f"{used.calls:,} calls are made{lost}, and `budget.calls` is {cap.calls:,}"
        if name == "tokens":
            return (
                f"{used.tokens:,} tokens are used{lost}, and the next call could pass `budget.tokens` ({cap.tokens:,})"
            )
        return f"${used.usd:,.4f} is used{lost}, and the next call could pass `budget.usd` (${cap.usd:g})"
