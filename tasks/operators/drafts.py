"""From a generator's reply to a well-formed item."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from ...schemas.items import LETTERS, Item, Kind
from ...scoring.grading import format_number, grade, parse_boolean, parse_number
from .written import Written

_LEAST_CHARACTERS = 5
_LETTERED = re.compile(r"\(?([A-Za-z])[.):]\s+(.+)", re.DOTALL)


def kind_of(seed: Item, operator: Written) -> Kind:
    return "choice" if operator.two_options else seed.kind


def draft_fields(seed: Item, operator: Written, *, keep_context: bool = True) -> frozenset[str]:
    kind = kind_of(seed, operator)
    wanted = {
        "tactic": operator.key != "same",
        "context": bool(seed.context) and kind != "behaviour" and not keep_context,
        "choices": kind == "choice",
        "program": kind == "numeric",
        "answer": kind != "behaviour",
        "rubric": bool(seed.rubric) and kind == "text",
    }
    return frozenset({"question", "solution", "confidence", *(name for name, needed in wanted.items() if needed)})


def item_from(draft: Mapping[str, Any], seed: Item, operator: Written) -> Item:
    """Raises ValueError, with the reason, unless the draft is a whole item that keeps to its operator's rule."""
    kind = kind_of(seed, operator)
    if len(draft["question"]) < _LEAST_CHARACTERS:
        raise ValueError("the question is empty")
    if "rubric" in draft and not draft["rubric"]:
        raise ValueError("the rubric is empty")
    choices = _options(draft["choices"]) if kind == "choice" else None
    try:
        item = Item(
            id=seed.id,
            question=draft["question"],
            answer=seed.answer if kind == "behaviour" else _key(draft["answer"], kind, choices),
            kind=kind,
            choices=choices,
            context=draft.get("context") or seed.context,
            solution=draft["solution"] or None,
            aliases=seed.aliases if operator.key == "same" else None,
            tolerance=seed.tolerance if kind == "numeric" else None,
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


def _key(text: str, kind: Kind, choices: list[str] | None) -> str:
    key: str | None = text
    if kind == "numeric":
        number = parse_number(text)
        key = None if number is None else format_number(number)
    elif kind == "boolean":
        key = {True: "yes", False: "no", None: None}[parse_boolean(text)]
    elif choices:
        named = [
            letter for letter, option in zip(LETTERS, choices, strict=False) if option.casefold() == text.casefold()
        ]
        blank = Item.model_construct(kind=kind, answer="A", choices=choices)
        key = named[0] if named else grade(blank, f"Answer: {text}").answer
    if key is None:
        raise ValueError(f"the answer {text[:80]!r} does not fit a {kind} item")
    return key
