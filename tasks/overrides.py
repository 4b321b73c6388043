"""What reviewers and the audit's judges have decided about items. Later runs apply these decisions."""

import hashlib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import orjson

from ..schemas.config import Config
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import kind_of
from ..schemas.tables.audit import ReviewRow, SuspectRow
from ..warehouse.arrow import R
from ..warehouse.manifest import ids_with
from ..warehouse.store import Warehouse

_UNNAMED = Config.model_fields["name"].default


def fingerprint(item: Item) -> str:
    """A hash of the item's text. A new id, spacing or order of options keeps it; an edit changes it."""
    lists = [sorted(map(single_spaced, texts)) if texts else [] for texts in (item.choices, item.aliases)]
    texts = map(single_spaced, (item.context, item.question, item.rubric, item.answer_text))
    content = [*texts, *lists, item.tolerance]
    content += filter(None, [item.tests, item.entry_point, item.database and Path(item.database).name])
    return hashlib.sha256(orjson.dumps(content)).hexdigest()[:24]


def single_spaced(text: str | None) -> str:
    return " ".join(text.split()) if text else ""


def with_key(item: Item, answer_text: str) -> Item:
    """The item with another key, and without the solution and aliases that belonged to the old one."""
    answer = answer_text
    if item.choices and kind_of(item).possible_keys(item):
        answer = LETTERS[[text.split() for text in item.choices or ()].index(answer_text.split())]
    return item.model_copy(update={"answer": answer, "solution": None, "aliases": None})


class Overrides:
    """A reviewer's decision overrides the judges', and a later one an earlier one. Give both oldest first."""

    def __init__(self, reviews: Iterable[ReviewRow] = (), rulings: Iterable[SuspectRow] = ()) -> None:
        self._rulings = {row.fingerprint: row for row in rulings}
        latest: dict[str, ReviewRow] = {}
        for row in reviews:
            latest.pop(row.fingerprint, None)
            latest[row.fingerprint] = row
        self._reviews: dict[str, ReviewRow] = {}
        self.notes = {name: row.note for name, row in latest.items() if row.note}
        """By fingerprint, also for items that are undecided."""
        for row in (row for row in latest.values() if row.decision != "undecided"):
            self._reviews[row.fingerprint] = row
            if row.new_fingerprint:
                self._reviews[row.new_fingerprint] = row.model_copy(update={"decision": "accept", "new_answer": None})

    def of(self, fingerprint: str) -> ReviewRow | None:
        return self._reviews.get(fingerprint)

    @property
    def fingerprints(self) -> Collection[str]:
        """The fingerprints of the items that have a decision."""
        return self._reviews.keys()

    def review(self, item: Item) -> ReviewRow | None:
        return self._reviews.get(fingerprint(item)) if self._reviews else None

    def accepted(self, item: Item) -> bool:
        """Whether a reviewer has passed the item with this key, or gave it this key."""
        review = self.review(item)
        return review is not None and review.decision == "accept"

    def rekeyed(self, item: Item) -> Item:
        """The item with a reviewer's key, or else unchanged."""
        while (review := self.review(item)) and review.new_answer is not None:
            item = with_key(item, review.new_answer)
        return item

    def broken(self, item: Item) -> str | None:
        """Why the item must not be used as it is. A key that a reviewer replaced is broken: call `rekeyed` first."""
        if review := self.review(item):
            if review.decision == "accept":
                return None
            verbs = {"reject": "rejected it", "edit": "edited it"}
            verb = verbs.get(review.decision, f"changed its key to {review.new_answer}")
            return f"a reviewer {verb}" + (f": {review.note}" if review.note else "")
        ruling = self._rulings.get(fingerprint(item)) if self._rulings else None
        return f"the audit found it broken: {ruling.reason}" if ruling and ruling.confirmed else None


def overrides_of(warehouse: Warehouse, benchmark: str) -> Overrides:
    return Overrides(reviews_of(warehouse, benchmark), _rows(warehouse, benchmark, SuspectRow, confirmed=[True, False]))


def reviews_of(warehouse: Warehouse, benchmark: str) -> list[ReviewRow]:
    """Oldest first."""
    return sorted(_rows(warehouse, benchmark, ReviewRow), key=lambda row: row.decided_at)


def _rows(warehouse: Warehouse, benchmark: str, model: type[R], **where: Collection[Any]) -> list[R]:
    """Those of this benchmark, and those of runs that named none, such as an import without a config."""
    runs = [
        run_id for run_id in runs_with(warehouse, model) if warehouse.run(run_id).benchmark in (benchmark, _UNNAMED)
    ]
    return [row for run_id in runs for row in warehouse.read(run_id, model, **where)]


def runs_with(warehouse: Warehouse, model: type[R]) -> list[str]:
    """The runs that have written to a table, oldest first."""
    return list(ids_with(warehouse.root, model.table))
