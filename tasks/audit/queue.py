"""The items of one run that are under review: what is decided, what comes next, and the invalid rate so far."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import orjson

from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.tables.audit import Decision, Drawn, ReviewRow, SuspectRow
from ...schemas.tables.items import HoldsItem, ItemRow
from ...schemas.tables.releases import ReleasedItemRow
from ...schemas.tables.runs import now
from ...scoring.intervals import Estimate, prevalence
from ...scoring.suspicion import Suspicion
from ...warehouse.store import Warehouse
from ..overrides import Overrides, fingerprint, reviews_of, runs_with, with_key
from .inputs import item_sets, subject_of
from .patterns import screen
from .withheld import withheld_in

DOUBTFUL = 0.2
"""The suspicion from which an item is worth a person's time."""
_IN_DOUBT = 0.5
"""Where an item ranks whose own evidence records a doubt."""


def doubts(warehouse: Warehouse, run_id: str, item_set: str, items: Mapping[str, Item]) -> dict[str, Suspicion]:
    """The doubtful items of one whole set, the worst first."""
    released = warehouse.arrow(run_id, ReleasedItemRow, columns=["id", "evidence"]).to_pylist()
    evidence = {row["id"]: orjson.loads(row["evidence"]) for row in released if row["id"] in items}
    # A computed item is meant to be missed, so its replies count against it only if they point to another answer.
    patterns = {
        name: doubt
        for name, doubt in screen(warehouse, run_id, sets={item_set: items}).items()
        if doubt.suggested_answer or evidence.get(name, {}).get("route") not in ("executed", "computed")
    }
    suspects = patterns | _audited(warehouse, run_id)
    found = {name: doubt for name, doubt in suspects.items() if doubt.suspicion >= DOUBTFUL and name in items}
    for name, own in evidence.items():
        if reasons := own.get("doubts"):
            known = found.get(name, Suspicion(0, ""))
            reason = "; ".join(filter(None, [*reasons, known.reason]))
            found[name] = Suspicion(max(known.suspicion, _IN_DOUBT), reason, known.suggested_answer)
    return dict(sorted(found.items(), key=lambda pair: (-pair[1].suspicion, pair[0])))


def _audited(warehouse: Warehouse, run_id: str) -> dict[str, Suspicion]:
    """The suspects of the run's latest audit. Judges' rulings stay until judged again."""
    audits = [audit for audit in runs_with(warehouse, SuspectRow) if subject_of(warehouse, audit) == run_id]
    rows = [row for audit in audits[-1:] for row in warehouse.read(audit, SuspectRow)]
    rows += [row for audit in audits for row in warehouse.read(audit, SuspectRow, confirmed=[True, False])]
    return {
        row.item_id: Suspicion(0 if row.confirmed is False else row.suspicion, row.reason, row.suggested_answer)
        for row in rows
    }


@dataclass(frozen=True)
class Case:
    """An item to review."""

    item: Item
    drawn: Drawn
    doubt: Suspicion | None
    seeds: Sequence[Item] = ()


class ReviewQueue:
    """`item_set` is `release`, `seeds` or `items`; by default the release, if the run has one."""

    def __init__(self, warehouse: Warehouse, run_id: str, item_set: str | None = None) -> None:
        self.warehouse, self.run_id, self.run = warehouse, run_id, warehouse.run(run_id)
        released = warehouse.read(run_id, ReleasedItemRow) if item_set in (None, "release") else []
        sets = {"release": {row.id: row for row in released}} if released else item_sets(warehouse, run_id)
        self.item_set = item_set or next(iter(sets), "items")
        if self.item_set not in sets:
            raise InputError(f"Run {run_id} ({self.run.flow}, {self.run.status}) has no {self.item_set} to review.")
        found = withheld_in(warehouse, run_id)
        self._texts = {name: item for own in reversed(sets.values()) for name, item in own.items()}
        self._texts |= {row.id: row.item() for row, _ in found}
        self.items = set(sets[self.item_set])
        """The ids of the set."""
        self.withheld = {row.id: Suspicion(1, f"withheld: {why}") for row, why in found}
        """Candidates whose key is in doubt. They are offered with the set, but no part of its invalid rate."""
        self._offers_withheld = item_set != "seeds"
        self.fingerprints = {name: fingerprint(self._texts[name]) for name in (*self.items, *self.withheld)}
        self._ids = defaultdict(list)
        for name, own in self.fingerprints.items():
            self._ids[own].append(name)
        self._seeds = {row.id: row.seeds for row in released}
        self._seeds |= {row.id: [row.seed_id] for row, _ in found}
        self.use(reviews_of(warehouse, self.run.benchmark))

    @cached_property
    def doubtful(self) -> dict[str, Suspicion]:
        return doubts(self.warehouse, self.run_id, self.item_set, {name: self._texts[name] for name in self.items})

    @cached_property
    def _seed_items(self) -> dict[str, Item]:
        return {row.id: row.item for row in self.warehouse.read(self.run_id, ItemRow, item_set=["seeds"])}

    @cached_property
    def _order(self) -> list[str]:
        """The sample is the start of this order, so that it can be continued or enlarged but never drawn again."""
        return sorted(self.items, key=lambda name: hashlib.blake2b(f"{self.run_id}:{name}".encode()).digest())

    def without_texts(self) -> Self:
        """With all slow work done, and small enough to hand to another process. It can make no more cases."""
        _ = self.doubtful, self._order
        self._texts, self._seeds = {}, {}
        return self

    def use(self, reviews: list[ReviewRow]) -> None:
        """Replace the benchmark's decisions with these, oldest first."""
        self.reviews, self.overrides = reviews, Overrides(reviews)

    def add(self, rows: list[ReviewRow]) -> None:
        self.use([*self.reviews, *rows])

    def decisions(self, overrides: Overrides | None = None) -> dict[str, ReviewRow]:
        """The latest decision on each item or withheld candidate, from whichever run it was made on."""
        overrides = overrides or self.overrides
        reviews = ((own, overrides.of(own)) for own in overrides.fingerprints)
        return {name: review for own, review in reviews if review for name in self._ids.get(own, ())}

    def decided(self) -> dict[str, ReviewRow]:
        return {name: review for name, review in self.decisions().items() if name in self.items}

    def decided_withheld(self) -> dict[str, ReviewRow]:
        return {name: review for name, review in self.decisions().items() if name in self.withheld}

    def all_doubtful(self) -> dict[str, Suspicion]:
        """The doubtful items, decided or not, in review order."""
        return self.doubtful | (self.withheld if self._offers_withheld else {})

    def undecided(self) -> list[str]:
        """The doubtful items that wait for a decision."""
        decided = self.decisions()
        return [name for name in self.all_doubtful() if name not in decided]

    def case(self, item_id: str, drawn: Drawn) -> Case:
        if item_id not in self.fingerprints:
            raise InputError(f"There is no item {item_id!r} among the {self.item_set} of run {self.run_id}.")
        seeds = [self._seed_items[name] for name in self._seeds.get(item_id, ()) if name in self._seed_items]
        item = text.item if isinstance(text := self._texts[item_id], HoldsItem) else text
        if doubt := self.withheld.get(item_id):
            return Case(item, "doubtful", doubt, seeds)
        return Case(item, drawn, self.doubtful.get(item_id), seeds)

    def random_ids(self, size: int, apart: Sequence[str] = ()) -> list[str]:
        """A random sample of those that were not picked out, decided or not."""
        picked = self._picked(self.decided()) | set(apart)
        return [name for name in self._order if name not in picked][:size]

    def queue(self, doubtful: int, sample: int) -> list[Case]:
        """The next `doubtful` items, then whatever a random sample of `sample` of the rest still lacks."""
        decided, first = self.decided(), self.undecided()[:doubtful]
        cases = [self.case(name, "doubtful") for name in first]
        return cases + [self.case(name, "random") for name in self.random_ids(sample, first) if name not in decided]

    def decide(
        self,
        case: Case,
        decision: Decision,
        new_key: str | None,
        note: str | None,
        reviewer: str | None,
        edited: dict[str, Any] | None = None,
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
            edited=edited,
        )

    def news(self, rows: list[ReviewRow]) -> list[ReviewRow]:
        """The rows that differ from the decisions already recorded."""
        said = {name: (row.decision, row.new_answer, row.note) for name, row in self.decisions().items()}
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
        """The items that were offered in this way, and whose decision was not undone."""
        rows = (row for row in self.reviews if row.reviewed_run == self.run_id and row.drawn == how)
        return {row.item_id for row in rows if self.overrides.of(row.fingerprint)}

    def _picked(self, decided: dict[str, ReviewRow]) -> set[str]:
        """The decided items that are no part of the random sample, and so are not weighted up in the invalid rate."""
        # A sampled item can stand for other doubtful ones only until the reviewer has worked past it in their list.
        passed = _up_to_last(list(self.doubtful), drawn) if (drawn := self._drawn("doubtful")) else []
        return decided.keys() - (self._drawn("random") - set(passed))


def _up_to_last(names: list[str], marked: set[str]) -> list[str]:
    return names[: max((place for place, name in enumerate(names, 1) if name in marked), default=0)]
