"""Items that are answered yes or no."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import parse_boolean
from ..scoring.grading.boolean import BooleanReader
from ..scoring.grading.grader import read_prose

if TYPE_CHECKING:
    from ..schemas.items import Item


@register
class Boolean(Kind):
    name = "boolean"
    answer_form = key_form = "yes or no"
    question_form = "the new question, to be answered yes or no"
    closed = True

    def match(self, item: Item, text: str) -> Grade:
        return read_prose(BooleanReader(item.answer), item, text)

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if (truth := parse_boolean(text)) is None:
            raise ValueError(f"the key {text[:60]!r} is not yes or no")
        return "yes" if truth else "no"

    def possible_keys(self, item: Item) -> list[str]:
        return ["yes", "no"]
