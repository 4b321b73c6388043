"""Sending cases out as a spreadsheet, and taking the decisions back."""

import hashlib
import re
from collections.abc import Sequence
from typing import cast

from ...formats.review_sheet import SheetRow, read_decision, read_key, sheet_bytes, was_edited
from ...formats.tables import RowError
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.tables.audit import Drawn, ReviewRow
from ...warehouse.store import Warehouse
from ..edits import require_running_key
from ..overrides import fingerprint, with_key
from ..prompting import keyed, posed
from .queue import Case, ReviewQueue

_REF = re.compile(r"(?P<run>[\w-]+)/(?P<set>\w+)/(?P<drawn>random|doubtful|named)/(?P<code>[0-9a-f]+)")
_SHOWN_FAULTS = 10
_WHY = {"random": "drawn at random", "named": "named by the reviewer"}


def why(case: Case) -> str:
    return case.doubt.reason if case.doubt else _WHY.get(case.drawn, "")


def shown_key(item: Item) -> str:
    return " or ".join(filter(None, [keyed(item), *(item.aliases or ())])) + (
        f" ± {item.tolerance:g}" if item.tolerance else ""
    )


def shown_seeds(case: Case) -> str:
    return "\n\n".join(f"{posed(seed)}\nKey: {shown_key(seed)}" for seed in case.seeds)


def new_key(item: Item, typed: str, *, decimal_comma: bool = False) -> str:
    key = read_key(item, typed, decimal_comma=decimal_comma)
    if key == item.answer_text:
        raise RowError("the new key is the present one; accept the item instead")
    if item.tests:
        raise RowError("its tests grade it, so a new key changes nothing; reject it, or edit it in `benchwright view`")
    require_running_key(with_key(item, key))
    return key


def sheet_of(queue: ReviewQueue, cases: Sequence[Case]) -> bytes:
    # A spreadsheet rewrites ids such as 007 and 1-2, so a row is known by its `ref`.
    refs = [
        f"{queue.run_id}/{queue.item_set}/{case.drawn}/{_code(case.item.id, fingerprint(case.item))}" for case in cases
    ]
    return sheet_bytes([_cells(case) | {"ref": ref} for case, ref in zip(cases, refs, strict=True)])


def _code(item_id: str, content: str) -> str:
    return hashlib.sha256(f"{item_id}:{content}".encode()).hexdigest()[:12]


def _cells(case: Case) -> dict[str, str | None]:
    """The brackets keep a spreadsheet from showing the key 1/2 as a date."""
    item, suggested = case.item, case.doubt and case.doubt.suggested_answer
    return {
        "id": item.id,
        "item": posed(item) + (f"\n\nRubric: {item.rubric}" if item.rubric else ""),
        "key": f"[{shown_key(item)}]",
        "why": why(case),
        "suggested_key": f"[{keyed(item, suggested)}]" if suggested else None,
        "solution": item.solution,
        "seed": shown_seeds(case),
    }


def decisions_in(
    warehouse: Warehouse, rows: Sequence[SheetRow], reviewer: str | None
) -> tuple[ReviewQueue, list[ReviewRow]]:
    """The sheet's decisions: all of them, or an error that lists the rows at fault."""
    queue = _queue_of(warehouse, rows)
    by_code = {_code(name, content): name for name, content in queue.fingerprints.items()}
    found: dict[str, tuple[str, ReviewRow]] = {}
    reviews, faults = [], []
    for row in rows:
        try:
            if review := _review(queue, by_code, row, reviewer):
                place, first = found.setdefault(review.fingerprint, (row.place, review))
                if (first.decision, first.new_answer) != (review.decision, review.new_answer):
                    raise RowError(f"the same item is decided otherwise at {place}")
                reviews.append(review)
        except RowError as error:
            faults.append(f"\n  {row.place}: {error}")
    if faults:
        more = f"\n  and {len(faults) - _SHOWN_FAULTS:,} more" if len(faults) > _SHOWN_FAULTS else ""
        raise InputError(
            f"Nothing was recorded. Correct these rows, and import again:{''.join(faults[:_SHOWN_FAULTS])}{more}"
        )
    return queue, reviews


def _queue_of(warehouse: Warehouse, rows: Sequence[SheetRow]) -> ReviewQueue:
    named = sorted({(ref["run"], ref["set"]) for row in rows if (ref := _REF.fullmatch(row.cells["ref"].lower()))})
    if len(named) != 1:
        problem = "rows of several reviews; import them apart" if named else "no `ref` as `review --export` wrote it"
        raise InputError(f"The sheet has {problem}. Nothing was recorded.")
    return ReviewQueue(warehouse, warehouse.find_run(named[0][0]), named[0][1])


def _review(queue: ReviewQueue, by_code: dict[str, str], row: SheetRow, reviewer: str | None) -> ReviewRow | None:
    cells = row.cells
    typed, decision = cells["new_key"], read_decision(cells["decision"])
    if typed and not cells["decision"]:
        decision = "rekey"
    if decision is None:
        return None
    ref = _REF.fullmatch(cells["ref"].lower())
    if not ref or ref["code"] not in by_code:
        raise RowError(f"the ref {cells['ref'][:80]!r} names no item of run {queue.run_id}")
    case = queue.case(by_code[ref["code"]], cast(Drawn, ref["drawn"]))
    written = _cells(case)
    if was_edited(cells["key"], written["key"]):
        raise RowError(f"the key is no longer {written['key']}; put it back, and write another in new_key")
    if decision != "reject" and was_edited(cells["item"], written["item"]):
        raise RowError("the item's text has changed, or was not saved as UTF-8; put it back, or reject the item")
    if typed and decision != "rekey":
        raise RowError(f"the decision is {decision}, yet new_key is filled in; write rekey, or clear it")
    if typed and typed == cells["suggested_key"]:
        typed = typed[1:-1]
    key = new_key(case.item, typed, decimal_comma=row.decimal_comma) if decision == "rekey" else None
    return queue.decide(case, decision, key, cells["note"], reviewer)
