"""One set of a run's items under review: what is decided, what comes next, and what the decisions measure."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.tables.audit import Decision, Drawn, ReviewRow
from ...schemas.tables.runs import now
from ...scoring.intervals import Estimate
from ...scoring.prevalence import prevalence
from ...scoring.suspicion import Suspicion
from ...warehouse.store import Warehouse
from ..audit.material import item_sets
from ..standing import Standing, fingerprint, reviews_of, with_key
from .doubts import doubts
from .withheld import withheld_in


@dataclass(frozen=True)
class Case:
    """An item before the reviewer."""

    item: Item
    drawn: Drawn
    doubt: Suspicion | None


class Docket:
    """`item_set` is `release`, `seeds` or `items`; by default the release, if the run has one."""

    def __init__(self, warehouse: Warehouse, run_id: str, item_set: str | None = None) -> None:
        self.warehouse, self.run_id, self.run = warehouse, run_id, warehouse.run(run_id)
        sets = item_sets(warehouse, run_id)
        self.item_set = item_set or next(iter(sets), "items")
        if self.item_set not in sets:
            raise InputError(f"Run {run_id} ({self.run.flow}, {self.run.status}) has no {self.item_set} to review.")
        self.items = sets[self.item_set]
        found = withheld_in(warehouse, run_id)
        self.withheld = {row.id: Case(row.item(), "doubtful", Suspicion(1, f"withheld: {why}")) for row, why in found}
        """Candidates whose key is in doubt. They are offered with the set, but no part of its invalid rate."""
        self._offers_withheld = item_set != "seeds"
        self._reviews = reviews_of(warehouse, self.run.benchmark)

    @cached_property
    def doubtful(self) -> dict[str, Suspicion]:
        return {name: doubt for name, doubt in doubts(self.warehouse, self.run_id).items() if name in self.items}

    @cached_property
    def _order(self) -> list[str]:
        """The sample is the start of this order, so that it can be continued or enlarged but never drawn again."""
        return sorted(self.items, key=lambda name: hashlib.blake2b(f"{self.run_id}:{name}".encode()).digest())

    def add(self, rows: list[ReviewRow]) -> None:
        self._reviews += rows

    def decided(self) -> dict[str, ReviewRow]:
        """The decision that stands on each item, from whichever run it was made on."""
        return self._decided(self.items)

    def decided_withheld(self) -> dict[str, ReviewRow]:
        return self._decided({name: case.item for name, case in self.withheld.items()})

    def _decided(self, items: dict[str, Item]) -> dict[str, ReviewRow]:
        standing = Standing(self._reviews)
        return {name: review for name, item in items.items() if (review := standing.review(item))}

    def undecided(self) -> list[str]:
        """The doubtful items that wait for a decision."""
        decided = self.decided() | self.decided_withheld()
        return [
            name for name in (*self.doubtful, *(self.withheld if self._offers_withheld else ())) if name not in decided
        ]

    def case(self, item_id: str, drawn: Drawn) -> Case:
        if item_id in self.withheld:
            return self.withheld[item_id]
        if item_id not in self.items:
            raise InputError(f"There is no item {item_id!r} among the {self.item_set} of run {self.run_id}.")
        return Case(self.items[item_id], drawn, self.doubtful.get(item_id))

    def queue(self, doubtful: int, sample: int) -> list[Case]:
        """The next `doubtful` items, then whatever a random sample of `sample` of the rest still lacks."""
        decided, first = self.decided(), self.undecided()[:doubtful]
        apart = self._picked(decided) | set(first)
        drawn = [name for name in self._order if name not in apart][:sample]
        cases = [self.case(name, "doubtful") for name in first]
        return cases + [self.case(name, "random") for name in drawn if name not in decided]

    def decide(
        self, case: Case, decision: Decision, new_key: str | None, note: str | None, reviewer: str | None
    ) -> ReviewRow:
        """The row for a decision, not yet recorded."""
        return ReviewRow(
            item_id=case.item.id,
            reviewed_run=self.run_id,
            drawn=case.drawn,
            decision=decision,
            answer=case.item.answer_text,
            new_answer=new_key,
            note=note or None,
            reviewer=reviewer,
            decided_at=now(),
            fingerprint=fingerprint(case.item),
            new_fingerprint=None if new_key is None else fingerprint(with_key(case.item, new_key)),
        )

    def news(self, rows: list[ReviewRow]) -> list[ReviewRow]:
        """Those of the rows that say anything new."""
        decided = self.decided() | self.decided_withheld()
        said = {name: (row.decision, row.new_answer, row.note) for name, row in decided.items()}
        return [row for row in rows if said.get(row.item_id) != (row.decision, row.new_answer, row.note)]

    def sample(self) -> list[str]:
        """The random sample as far as the reviewer has come, with any items that were passed over."""
        picked, drawn = self._picked(self.decided()), self._drawn("random")
        return _up_to_last([name for name in self._order if name not in picked], drawn)

    def invalid_rate(self) -> Estimate:
        """The share of the set that a reviewer would reject or re-key."""
        invalid = {name: review.decision != "accept" for name, review in self.decided().items()}
        sample = self.sample()
        picked = [invalid[name] for name in invalid.keys() - set(sample)]
        return prevalence(len(self.items), picked, [invalid.get(name) for name in sample])

    def _drawn(self, how: Drawn) -> set[str]:
        return {row.item_id for row in self._reviews if row.reviewed_run == self.run_id and row.drawn == how}

    def _picked(self, decided: dict[str, ReviewRow]) -> set[str]:
        """The decided items that speak only for themselves."""
        # A sampled item can stand for other doubtful ones only until the reviewer has worked past it in their list.
        passed = _up_to_last(list(self.doubtful), self._drawn("doubtful"))
        return decided.keys() - (self._drawn("random") - set(passed))


def _up_to_last(names: list[str], marked: set[str]) -> list[str]:
    return names[: max((place for place, name in enumerate(names, 1) if name in marked), default=0)]
