"""Faults that show in the items themselves, whatever the models answer."""

from collections import defaultdict
from collections.abc import Iterable

from ...schemas.items import LETTERS, Item
from ...schemas.kinds import kind_of
from ...scoring.grading import format_number, parse_number
from ...scoring.suspicion import Suspicion
from ..operators.computed.arithmetic import Unreadable, Working, parse_expression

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
