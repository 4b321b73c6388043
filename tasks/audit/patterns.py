"""What a run's stored responses, and its items' own text, say against each item. No model is called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import polars as pl

from ...schemas.items import LETTERS, Item
from ...schemas.kinds import kind_of
from ...schemas.tables.items import ResponseRow
from ...scoring.grading import format_number, parse_number
from ...scoring.suspicion import Pattern, Suspicion, suspicions
from ...warehouse.store import Warehouse
from ..operators.computed.arithmetic import Unreadable, Working, parse_expression
from ..overrides import single_spaced
from .inputs import SCORED, answered, item_sets

_SUSPICION = 0.9


def flaws(items: Iterable[Item]) -> dict[str, Suspicion]:
    found, twins = {}, defaultdict(list)
    for item in items:
        if flaw := _repeated_key(item) or _other_result(item):
            found[item.id] = flaw
        if kind_of(item).closed:  # Two wordings of an open answer may both be right.
            options = sorted(map(single_spaced, item.choices or ()))
            twins[single_spaced(item.context), single_spaced(item.question), *options].append(item)
    for group in twins.values():
        by_key = {single_spaced(item.answer_text): item for item in group} if len(group) > 1 else {}
        for item in group if len(by_key) > 1 else ():
            other = next(twin for key, twin in by_key.items() if key != single_spaced(item.answer_text))
            found.setdefault(item.id, Suspicion(0.5, f"item {other.id} asks the same and has another key"))
    return found


def _repeated_key(item: Item) -> Suspicion | None:
    if not item.choices:
        return None
    options = zip(LETTERS, item.choices, strict=False)
    same = [letter for letter, text in options if single_spaced(text) == single_spaced(item.answer_text)]
    return Suspicion(_SUSPICION, f"options {' and '.join(same)} are the same, and one is the key") if same[1:] else None


def _other_result(item: Item) -> Suspicion | None:
    """A solution that is a bare sum should come to the key, give or take rounding or a percent sign."""
    if not kind_of(item).is_number or not item.solution or (key := parse_number(item.answer)) is None:
        return None
    working = Working()
    try:
        value = working.nodes[working.add(parse_expression(item.solution), {})].value
    except Unreadable:
        return None
    if min(abs(value - key), abs(100 * value - key)) < 1 + (item.tolerance or 0):
        return None
    return Suspicion(_SUSPICION, f"its solution comes to {format_number(value)}, not to the key")


def screen(
    warehouse: Warehouse, run_id: str, by: str | None = None, sets: Mapping[str, Mapping[str, Item]] | None = None
) -> dict[str, Suspicion]:
    """Every item asked or released, or those of `sets`, the most suspect first.

    Each value of the metadata `by` is fitted apart.
    """
    asked = answered(warehouse, run_id)
    known = sets or item_sets(warehouse, run_id) or {"items": dict.fromkeys(asked)}
    said = _usual_answers(warehouse, run_id, {one: item for items in known.values() for one, item in items.items()})
    found: dict[str, Suspicion] = {}
    # A release is harder than its seeds and has fewer false keys, so each set is fitted apart.
    for name, items in known.items():
        groups = defaultdict(list)
        for item_id, item in sorted(items.items()):
            if name == "release" or item_id in asked:
                groups[str(item.metadata.get(by)) if item and by else None].append(item_id)
        for ids in groups.values():
            found |= zip(ids, suspicions([_pattern(items[one], said.get(one, {})) for one in ids]), strict=True)
        for item_id, flaw in flaws(filter(None, items.values())).items():
            found[item_id] = _joined(flaw, found[item_id]) if item_id in found else flaw
    return dict(sorted(found.items(), key=lambda pair: (-pair[1].suspicion, pair[0])))


def _usual_answers(
    warehouse: Warehouse, run_id: str, items: Mapping[str, Item | None]
) -> dict[str, dict[str, str | None]]:
    """By item and model, the commonest answer of its samples, and the earliest of those. See `Pattern.answers`.

    Only `ok` responses count: a reply that was cut off or unparsed says nothing against an item.
    """
    where = {"purpose": SCORED, "status": ["ok"]}
    table = warehouse.arrow(
        run_id, ResponseRow, where=where, columns=["item_id", "model", "correct", "answer", "sample"]
    )
    keys = pl.DataFrame(
        {
            "item_id": list(items),
            "key": [item.answer if item else "" for item in items.values()],
            "comparable": [_is_comparable(item) for item in items.values()],
        },
        {"item_id": pl.String, "key": pl.String, "comparable": pl.Boolean},
    )
    other = pl.col("comparable") & (pl.col("answer") != pl.col("key"))
    marks = pl.DataFrame(table).drop_nulls("correct").join(keys, "item_id", maintain_order="left")
    marks = marks.sort("sample", maintain_order=True).with_columns(
        said=pl.when("correct").then("key").when(other).then("answer")
    )
    votes = marks.group_by("item_id", "model", "said", maintain_order=True).len()
    usual = votes.sort("len", descending=True, maintain_order=True).unique(["item_id", "model"], keep="first")
    lists = usual.group_by("item_id").agg("model", "said")
    return {item_id: dict(zip(models, said, strict=True)) for item_id, models, said in lists.iter_rows()}


def _is_comparable(item: Item | None) -> bool:
    """No two essays are the same answer; and models that all break a policy are no evidence that it allows them to."""
    return item is not None and not item.rubric and not kind_of(item).tests_conduct


def _pattern(item: Item | None, answers: Mapping[str, str | None]) -> Pattern:
    options = item and (None if kind_of(item).tests_conduct else len(kind_of(item).possible_keys(item)) or None)
    return Pattern(item.answer if item else "", answers, options)


def _joined(flaw: Suspicion, pattern: Suspicion) -> Suspicion:
    either = 1 - (1 - flaw.suspicion) * (1 - pattern.suspicion)
    return Suspicion(either, f"{flaw.reason}; {pattern.reason}", pattern.suggested_answer)
