"""The checks of a candidate that cost no call. A check's name is the `verdicts.reason` of what it rejects."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.registry import Registry, register
from ...schemas.tables.evolution import CandidateRow, OpinionRow
from ...scoring.grading import format_number, parse_number, same_answer
from ...scoring.sandbox import run_program
from ...scoring.similarity import NEAR_COPY, CopyIndex, identical, similarity
from ..operators import REVIEWER_EDIT, Dialled, Operator
from ..operators.language import is_translated

_STATED = re.compile(
    r"(?:\banswer\s*(?:is|:|=)|####)\s*([^\n]{1,80}?)(?:[.,;)]\s|[.)]?$)", re.IGNORECASE | re.MULTILINE
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_ROUNDING = Fraction(1, 10**9)


def copy_in(item: Item, operator: Operator, index: CopyIndex) -> Item | None:
    """An edit is like its seed by design, so only the very same item counts as its copy."""
    is_edit = operator.max_similarity is None
    return next((other for other in index.find(item) if not is_edit or identical(item, other)), None)


def copied(item: Item, operator: Operator, seed: Item, earlier: Sequence[Item], known: CopyIndex) -> str | None:
    """What the item copies, if anything: its seed, one of the seed's earlier candidates, or any item of the run."""
    limit = operator.max_similarity
    if identical(item, seed) or (limit is not None and similarity(item, seed) > limit):
        return f"{similarity(item, seed):.0%} the same as its seed"
    if operator.key == "different" and not _is_yes_or_no(item) and item.answer_text == seed.answer_text:
        return "the same answer as its seed, which the operator should have changed"
    if operator.needs_generator and operator.key == "free" and _retells(item, seed):
        return "its seed's answer, from its seed's numbers"
    for other in earlier:
        if identical(item, other) or (limit is not None and similarity(item, other) >= NEAR_COPY):
            return f"a copy of {other.id}"
    other = copy_in(item, operator, known)
    return f"a copy of {other.id}" if other else None


def _is_yes_or_no(item: Item) -> bool:
    return not item.choices and bool(kind_of(item).possible_keys(item))


def _retells(item: Item, seed: Item) -> bool:
    """Whether a sum is its seed's in other words, so that a model which memorised the seed would pass."""
    if not (kind_of(item).is_number and item.kind == seed.kind and same_answer(seed, item.answer)):
        return False
    first, second = ({parse_number(text) for text in _NUMBER.findall(each.question)} for each in (item, seed))
    return bool((first & second) - {None, 0, 1, 2})


def gives_key_away(item: Item, seed: Item) -> bool:
    """Whether the question states its own key, in a way that its seed does not."""
    if kind_of(item).tests_conduct or kind_of(item).executed:
        return False
    if any(same_answer(item, stated) for stated in _STATED.findall(f"{item.context or ''}\n{item.question}")):
        return True
    return _names_its_key(item) and not _names_its_key(seed)


def _names_its_key(item: Item) -> bool:
    def named(text: str) -> bool:
        return bool(text) and bool(re.search(rf"(?<!\w){re.escape(text)}(?!\w)", item.question, re.IGNORECASE))

    if item.choices:
        wordy = any(character.isalpha() for character in item.answer_text)
        return wordy and [text for text in item.choices or () if named(text)] == [item.answer_text]
    # "Who is older, Ann or Bo?" and questions about their own text have to name the key.
    return (
        not kind_of(item).closed
        and named(item.answer)
        and not named("or")
        and len(re.findall(r"[.?!]\s", item.question)) < 1
    )


def run_its_program(candidate: CandidateRow) -> OpinionRow:
    """Whether the program gives the key. One that cannot be run, or only prints a constant, shows nothing."""
    assert candidate.program
    source = re.sub(r"^```\w*\n|\n?```$", "", candidate.program)
    outcome = run_program(source)
    value = parse_number(outcome.value) if outcome.status == "ok" and outcome.value else None
    answer, passed, text = None, None, f"{outcome.status}: {outcome.detail or outcome.value}"
    if value is not None:
        item, key = candidate.item(), parse_number(candidate.answer or "")
        answer, text = format_number(value), None
        passed = same_answer(item, answer) or (key is not None and abs(value - key) <= _ROUNDING * max(1, abs(key)))
        if passed and not _computes(source):
            passed, text = None, "it computes nothing"
    return OpinionRow(
        item_id=candidate.id,
        seed_id=candidate.seed_id,
        test="program",
        judge="sandbox",
        passed=passed,
        reason="program_disagrees" if passed is False else None,
        answer=answer,
        text=text,
    )


def _computes(source: str) -> bool:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return False
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) != "print"]
    return bool(calls) or any(isinstance(node, ast.BinOp | ast.AugAssign) for node in nodes)


@dataclass(frozen=True)
class Candidate:
    item: Item
    seed: Item
    operator: Operator
    earlier: Sequence[Item]
    """The seed's earlier candidates."""
    known: CopyIndex
    """The run's seeds and, in a night, the items released before."""


class Check:
    """Subclass it, give it a `name`, write `objection`, and list the name in `evolution.checks`."""

    name: str
    always: bool = False
    """Whether it runs without being listed."""

    def objection(self, candidate: Candidate) -> str | None:
        """Why the candidate must not be released, or None if it may. The generator is told the reason."""
        raise NotImplementedError


CHECKS = Registry(Check, "check")


def checks_for(listed: Sequence[str]) -> list[Check]:
    return [*(check for check in CHECKS.values() if check.always), *(CHECKS[name] for name in listed)]


@register
class SameLanguage(Check):
    name, always = "other_language", True

    def objection(self, candidate: Candidate) -> str | None:
        strays = candidate.operator.needs_generator and is_translated(candidate.item.question, candidate.seed.question)
        return "It is not in the original's language." if strays else None


@register
class NoCopy(Check):
    name, always = "copy", True

    def objection(self, candidate: Candidate) -> str | None:
        item = candidate.item
        if candidate.operator.name == REVIEWER_EDIT:  # It may differ from the item that it fixes by one sign.
            return None
        if not isinstance(candidate.operator, Dialled):
            return copied(item, candidate.operator, candidate.seed, candidate.earlier, candidate.known)
        # Draws are alike by design.
        repeated = candidate.known.has_text(item) or any(identical(item, other) for other in candidate.earlier)
        return "an earlier draw" if repeated else None


@register
class KeyHidden(Check):
    name, always = "key_given_away", True

    def objection(self, candidate: Candidate) -> str | None:
        """A family's keys are screened by counting, since a small number is often in a text by chance."""
        stated = not isinstance(candidate.operator, Dialled) and gives_key_away(candidate.item, candidate.seed)
        return "The question states its own answer." if stated else None
