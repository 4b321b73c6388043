"""Candidates that were withheld because their key is in doubt. A reviewer's word lets one into a release."""

from collections import defaultdict

from ...schemas.tables.evolution import CandidateRow, VerdictRow
from ...schemas.tables.items import ItemRow
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.store import Warehouse
from ..overrides import Overrides, fingerprint, reviews_of


def withheld_in(warehouse: Warehouse, run_id: str) -> list[tuple[CandidateRow, str]]:
    """The withheld candidates, each with its doubt. Those whose seed got no item come first."""
    doubts = {row.candidate_id: row.detail or "" for row in warehouse.read(run_id, VerdictRow, reason=["doubtful"])}
    if not doubts:
        return []
    filled = {row.seed_id for row in warehouse.read(run_id, ReleasedItemRow)}
    rows = sorted(warehouse.read(run_id, CandidateRow, id=doubts), key=lambda row: (row.seed_id in filled, row.id))
    return [(row, doubts[row.id]) for row in rows]


def cleared(warehouse: Warehouse, benchmark: str) -> dict[str, list[CandidateRow]]:
    """By their seed's fingerprint, those that a reviewer accepted or re-keyed, with the reviewer's key."""
    reviews, found = reviews_of(warehouse, benchmark), defaultdict(list)
    overrides = Overrides(reviews)
    for run_id in dict.fromkeys(review.reviewed_run for review in reviews):
        for row, _ in withheld_in(warehouse, run_id):
            item = overrides.rekeyed(row.item())
            if overrides.accepted(item):
                (seed,) = warehouse.read(run_id, ItemRow, id=[row.seed_id], item_set=["seeds"])
                rekeyed = {"answer": item.answer, "solution": None, "aliases": None, "program": None}
                found[fingerprint(seed)].append(row if item.answer == row.answer else row.model_copy(update=rekeyed))
    return found
