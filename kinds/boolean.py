"""Items that are answered yes or no."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import parse_boolean
from ..scoring.grading.marked import final_answer
from ..scoring.grading.prose import BooleanReader, read_prose

if TYPE_CHECKING:
    from ..schemas.items import Item


@register
class Boolean(Kind):
    name = "boolean"
    answer_form = key_form = "yes or no"
    question_form = "the new question, to be answered yes or no"
    closed = True

    def match(self, item: Item, text: str) -> Grade:
        if (marked := (final_answer(text) or "").lower()) in ("yes", "no"):
            return Grade(parse_boolean(marked) is parse_boolean(item.answer), marked, tier="marked")
        return read_prose(BooleanReader(item.answer), item, text)

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if (truth := parse_boolean(text)) is None:
            raise ValueError(f"the key {text[:60]!r} is not yes or no")
        return "yes" if truth else "no"

    def possible_keys(self, item: Item) -> list[str]:
        return ["yes", "no"]
