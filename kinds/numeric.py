"""Items whose key is one number."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import format_number, parse_number
from ..scoring.grading.grader import number_reader, read_prose, text_reader

if TYPE_CHECKING:
    from ..schemas.items import Item

# "7 dozen" is 84, except where the question asks how many dozen.
_SCALE_ASKED = re.compile(r"(?:[Hh]ow many|\bin(?= \w+s\b)) (dozen|thousand|million|billion)")


@register
class Numeric(Kind):
    name = "numeric"
    answer_form, key_form = "the number", "the number alone"
    closed = is_number = True

    def match(self, item: Item, text: str) -> Grade:
        if scale := _SCALE_ASKED.search(item.question):
            text = re.sub(rf"(?<=\w) {scale[1]}s?\b", "", text)
        return read_prose(number_reader(item) or text_reader(item), item, text)

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if (number := parse_number(text)) is None:
            raise ValueError(f"the key {text[:60]!r} is not a number")
        return format_number(number)

    def wrong_answer(self, item: Item, pick: int) -> str:
        if (key := parse_number(item.answer)) is None:
            return super().wrong_answer(item, pick)
        step = 1 + pick % 3 + int(abs(key) / 10 + 2 * (item.tolerance or 0))
        return format_number(key - step if pick & 4 and key > step else key + step)
