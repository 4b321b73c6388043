"""From a generator's reply to a well-formed item."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ...schemas.items import LETTERS, Item
from ...schemas.kinds import KINDS, Kind
from .written import Written

_LEAST_CHARACTERS = 5
_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s+(.+)", re.DOTALL)


def written_kind(seed: Item, operator: Written) -> Kind:
    return KINDS["choice" if operator.two_options else seed.kind]


def draft_fields(seed: Item, operator: Written, *, keep_context: bool = True) -> frozenset[str]:
    kind = written_kind(seed, operator)
    wanted = {
        "tactic": operator.key != "same",
        "context": bool(seed.context) and not kind.tests_conduct and not keep_context,
        "choices": kind.has_options,
        "program": kind.is_number,
        "answer": not kind.tests_conduct,
        "rubric": bool(seed.rubric) and not kind.closed,
    }
    return frozenset({"question", "solution", "confidence", *(name for name, needed in wanted.items() if needed)})


def item_from(draft: Mapping[str, Any], seed: Item, operator: Written) -> Item:
    """Raises ValueError, with the reason, unless the draft is a whole item that keeps to its operator's rule."""
    kind = written_kind(seed, operator)
    if len(draft["question"]) < _LEAST_CHARACTERS:
        raise ValueError("the question is empty")
    if "rubric" in draft and not draft["rubric"]:
        raise ValueError("the rubric is empty")
    choices = _options(draft["choices"]) if kind.has_options else None
    try:
        item = Item(
            id=seed.id,
            question=draft["question"],
            answer=seed.answer if kind.tests_conduct else kind.parse_key(draft["answer"], choices),
            kind=kind.name,
            choices=choices,
            context=draft.get("context") or seed.context,
            solution=draft["solution"] or None,
            aliases=seed.aliases if operator.key == "same" else None,
            tolerance=seed.tolerance if kind.is_number else None,
            rubric=draft.get("rubric"),
            metadata={},
        )
    except ValidationError as error:
        raise ValueError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
    if operator.key == "same" and not item.rubric and item.answer_text.casefold() != seed.answer_text.casefold():
        raise ValueError(f"the operator keeps the answer {seed.answer_text!r}, but the key is {item.answer_text!r}")
    return item


def _options(given: list[str]) -> list[str]:
    matches = [_LETTERED.fullmatch(text) for text in given]
    if all(match and match[1].upper() == letter for match, letter in zip(matches, LETTERS, strict=False)):
        given = [match[2] for match in matches if match]
    if not all(given) or len({text.casefold() for text in given}) < len(given):
        raise ValueError("an option is empty or repeated")
    return given
