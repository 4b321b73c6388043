"""Items with options, of which one is right. The key is its letter."""

from __future__ import annotations

from functools import lru_cache
from string import ascii_uppercase
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading.choice import ChoiceReader
from ..scoring.grading.cleaning import plain
from ..scoring.grading.grader import read_prose

if TYPE_CHECKING:
    from ..schemas.items import Item

reader_for = lru_cache(maxsize=4096)(ChoiceReader)


@register
class Choice(Kind):
    name = "choice"
    answer_form, key_form = "the option's letter", "the text of the right option"
    question_form = "the new question, without its options"
    closed = has_options = True

    def match(self, item: Item, text: str) -> Grade:
        return read_prose(reader_for(item.answer, tuple(item.choices or ())), item, text)

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        for letter, option in zip(ascii_uppercase, choices or (), strict=False):
            if option.casefold() == text.casefold():
                return letter
        if not (reading := reader_for("A", tuple(choices or ())).stated(plain(text).strip())):
            raise ValueError(f"the key {text[:60]!r} is not one of the options")
        return reading[0]

    def check(self, item: Item) -> None:
        letters = option_letters(item)
        if item.answer not in letters:
            raise ValueError(f"the answer {item.answer!r} is not one of the letters A to {letters[-1]}")

    def possible_keys(self, item: Item) -> list[str]:
        return option_letters(item)

    def wrong_answer(self, item: Item, pick: int) -> str:
        others = [letter for letter in option_letters(item) if letter != item.answer]
        return others[pick % len(others)]


def option_letters(item: Item) -> list[str]:
    count = len(item.choices or ())
    if not 2 <= count <= len(ascii_uppercase):
        raise ValueError(f"a {item.kind} item needs 2 to {len(ascii_uppercase)} options, not {count}")
    return list(ascii_uppercase[:count])
