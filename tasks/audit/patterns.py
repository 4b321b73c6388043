"""What a run's stored responses, and its items' own text, say against each item. No model is called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from ...schemas.items import LETTERS, Item
from ...schemas.kinds import kind_of
from ...schemas.tables.items import ResponseRow
from ...scoring.grading import format_number, parse_number
from ...scoring.suspicion import Pattern, Suspicion, suspicions
from ...warehouse.store import Warehouse
from ..operators.computed.arithmetic import Unreadable, Working, parse_expression
from .inputs import SCORED, answered, item_sets

_SUSPICION = 0.9


def flaws(items: Iterable[Item]) -> dict[str, Suspicion]:
    found, twins = {}, defaultdict(list)
    for item in items:
        if flaw := _repeated_key(item) or _other_result(item):
            found[item.id] = flaw
        if kind_of(item).closed:  # Two wordings of an open answer may both be right.
            twins[_words(item.context), _words(item.question), *sorted(map(_words, item.choices or ()))].append(item)
    for group in twins.values():
        by_key = {_words(item.answer_text): item for item in group}
        for item in group if len(by_key) > 1 else ():
            other = next(twin for key, twin in by_key.items() if key != _words(item.answer_text))
            found.setdefault(item.id, Suspicion(0.5, f"item {other.id} asks the same and has another key"))
    return found


def _words(text: str | None) -> str:
    return " ".join((text or "").split())


def _repeated_key(item: Item) -> Suspicion | None:
    options = zip(LETTERS, item.choices or (), strict=False)
    same = [letter for letter, text in options if _words(text) == _words(item.answer_text)]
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


Marks = dict[str, list[tuple[bool, str | None]]]
"""For each model, whether each of its samples was right, and what it answered."""


def screen(
    warehouse: Warehouse, run_id: str, by: str | None = None, sets: Mapping[str, Mapping[str, Item]] | None = None
) -> dict[str, Suspicion]:
    """Every item asked or released, or those of `sets`, the most suspect first.

    Each value of the metadata `by` is fitted apart.
    """
    marks = _marks(warehouse, run_id, [name for items in (sets or {}).values() for name in items])
    sets, asked = sets or item_sets(warehouse, run_id), answered(warehouse, run_id)
    found: dict[str, Suspicion] = {}
    # A release is harder than its seeds and has fewer false keys, so each set is fitted apart.
    for name, items in (sets or {"items": dict.fromkeys(asked)}).items():
        groups = defaultdict(list)
        for item_id, item in sorted(items.items()):
            if name == "release" or item_id in asked:
                groups[str(item.metadata.get(by)) if item and by else None].append(item_id)
        for ids in groups.values():
            found |= zip(ids, suspicions([_pattern(items[item_id], marks[item_id]) for item_id in ids]), strict=True)
        for item_id, flaw in flaws(filter(None, items.values())).items():
            found[item_id] = _joined(flaw, found[item_id]) if item_id in found else flaw
    return dict(sorted(found.items(), key=lambda pair: (-pair[1].suspicion, pair[0])))


def _marks(warehouse: Warehouse, run_id: str, ids: list[str]) -> dict[str, Marks]:
    """Only `ok` responses count: a reply that was cut off or unparsed says nothing against an item."""
    columns = ["item_id", "model", "correct", "answer"]
    where = {"purpose": SCORED, "status": ["ok"], "correct": [True, False]} | ({"item_id": ids} if ids else {})
    table = warehouse.arrow(run_id, ResponseRow, where=where, columns=[*columns, "sample"]).sort_by("sample")
    marks: dict[str, Marks] = defaultdict(lambda: defaultdict(list))
    for item_id, model, correct, answer in zip(*(table[name].to_pylist() for name in columns), strict=True):
        marks[item_id][model].append((correct, answer))
    return marks


def _pattern(item: Item | None, marks: Marks) -> Pattern:
    key = item.answer if item else ""
    # No two essays are the same answer; and models that all break a policy are no evidence that it allows them to.
    comparable = item is not None and not item.rubric and not kind_of(item).tests_conduct

    def usual(samples: list[tuple[bool, str | None]]) -> str | None:
        said = [key if right else answer if comparable and answer != key else None for right, answer in samples]
        return max(said, key=said.count)

    options = item and (None if kind_of(item).tests_conduct else len(kind_of(item).possible_keys(item)) or None)
    return Pattern(key, {model: usual(samples) for model, samples in marks.items()}, options)


def _joined(flaw: Suspicion, pattern: Suspicion) -> Suspicion:
    either = 1 - (1 - flaw.suspicion) * (1 - pattern.suspicion)
    return Suspicion(either, f"{flaw.reason}; {pattern.reason}", pattern.suggested_answer)
