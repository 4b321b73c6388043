"""A reviewer's edits. An edit is no verified item: the next run takes it as a candidate, and checks it as any other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError

from ..formats.review_sheet import read_key
from ..formats.tables import RowError
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import kind_of
from ..schemas.tables.evolution import CandidateRow
from ..schemas.tables.items import ItemRow
from ..schemas.tables.releases import ReleasedItemRow
from ..warehouse.store import Warehouse
from .operators import REVIEWER_EDIT
from .overrides import Overrides, fingerprint, reviews_of, with_key
from .prompting import posed

_TRIED = f"""
    SELECT run_id, id FROM (SELECT run_id, id FROM candidates WHERE operator = '{REVIEWER_EDIT}')
    JOIN run_nights USING (run_id)
    WHERE benchmark = ? AND (
        (run_id, id) IN (SELECT (run_id, candidate_id) FROM verdicts WHERE reason NOT IN ('call_failed', 'unjudged'))
        OR ? AND release_status IN ('published', 'waiting')
            AND (run_id, id) IN (SELECT (run_id, id) FROM released_items)
    )
"""


def changes_to(item: Item, typed: Mapping[str, str]) -> dict[str, Any]:
    """The fields that differ, from what was typed for some of the item's fields. `choices` has one option a line."""
    fields: dict[str, Any] = {
        name: typed[name].rstrip() or None
        for name in ("question", "context", "solution", "rubric", "tests")
        if name in typed and typed[name].rstrip() != (getattr(item, name) or "").rstrip()
    }
    if item.choices and typed.get("choices", "").split() != "\n".join(item.choices).split():
        fields["choices"] = options = [line.strip() for line in typed.get("choices", "").splitlines() if line.strip()]
        if not 2 <= len(set(options)) == len(options) <= len(LETTERS):
            raise RowError(f"give 2 to {len(LETTERS)} different options, one on each line")
    if not fields.get("question", item.question):
        raise RowError("the question is empty")
    draft, key = item.model_copy(update=fields), typed.get("answer", item.answer)
    if item.tests:
        if fingerprint(with_key(draft, key)) == fingerprint(item):
            raise RowError("the question, the reference and the tests are as they were")
    elif posed(draft).split() == posed(item).split():
        raise RowError("the question, its passage and its options are as they were; to change only the key, re-key it")
    if key.strip() != item.answer.strip() or kind_of(item).has_options:
        keyed = with_key(draft, read_key(draft, key))
        if keyed.answer_text == item.answer_text:
            draft = draft.model_copy(update={"answer": keyed.answer})
        else:  # The old solution leads to the old key.
            rewritten = (draft.solution or "").split() != (item.solution or "").split()
            draft = keyed.model_copy(update={"solution": draft.solution if rewritten else None})
    try:
        Item.model_validate(vars(draft))
    except ValidationError as error:
        raise RowError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    require_running_key(draft)
    return {name: value for name, value in vars(draft).items() if value != getattr(item, name)}


def require_running_key(item: Item) -> None:
    """A key that is a program must be graded as right, or no reply could be."""
    if (kind := kind_of(item)).executed and not (found := kind.match(item, item.answer)).correct:
        raise RowError(f"the key itself is not graded as right: {(found.detail or 'it holds no code')[:500]}")


def _edits(warehouse: Warehouse, benchmark: str) -> Iterator[tuple[Item, Item, Item]]:
    """For each edit that was not undone: the seed, the item as it was, and the item as edited."""
    reviews = reviews_of(warehouse, benchmark)
    overrides = Overrides(reviews)
    for review in reviews:
        if review.edited and overrides.of(review.fingerprint) is review:
            run_id, ids = review.reviewed_run, [review.item_id]
            made = [(row.seed_id, row.item) for row in warehouse.read(run_id, ReleasedItemRow, id=ids)]
            made = made or [(row.seed_id, row.item()) for row in warehouse.read(run_id, CandidateRow, id=ids)]
            for seed_id, item in made:
                for seed in warehouse.read(run_id, ItemRow, id=[seed_id], item_set=["seeds"]):
                    yield seed.item, item, item.model_copy(update=review.edited)


def edits_to_verify(
    warehouse: Warehouse, benchmark: str, own_runs: Sequence[str], *, carries_on: bool
) -> dict[str, list[Item]]:
    """By their seed's fingerprint. One that failed is not tried again, or it would pass by chance in the end.

    A run that `carries_on` from a release also leaves out those that a release has had.
    """
    if not (edits := list(_edits(warehouse, benchmark))):
        return {}
    rows = (row for row in warehouse.query(_TRIED, [benchmark, carries_on]) if row["run_id"] not in own_runs)
    tried = {
        fingerprint(one.item()) for row in rows for one in warehouse.read(row["run_id"], CandidateRow, id=[row["id"]])
    }
    found = defaultdict(list)
    for seed, _, edited in edits:
        if fingerprint(edited) not in tried:
            found[fingerprint(seed)].append(edited)
    return found


def before_edits(warehouse: Warehouse, benchmark: str, rows: Sequence[ReleasedItemRow]) -> list[Item]:
    """The items, each edited one as it was before: an edit is as private, or as public, as what it was made from."""
    edits = _edits(warehouse, benchmark) if any(row.operator == REVIEWER_EDIT for row in rows) else ()
    originals = {fingerprint(edited): item for _, item, edited in edits}
    return [
        originals.get(fingerprint(row), row).model_copy(update={"id": row.id}) if row.operator == REVIEWER_EDIT else row
        for row in rows
    ]
