"""Items with options, of which one is right. The key is its letter."""

from __future__ import annotations

import re
from string import ascii_uppercase
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading.cleaning import plain
from ..scoring.grading.marked import final_answer
from ..scoring.grading.prose import choice_reader, read_prose

if TYPE_CHECKING:
    from ..schemas.items import Item

# The prose rules know "wrong" and "correct" in English only, and a review of the options in turn needs no more.
_REVIEW = re.compile(
    r"(?<![A-Za-z])([A-Z])(?:选?项)?[ :：]*(?:(?:ist|es|est|é|è) )?"
    r"(?:(错误|不正确|不对|错|誤り|falsch|incorrect[ao]|fals[ao]|faux|неверно)|正确|正しい|richtig|correct[ao]|vrai|верно)"
    r"(?![a-z])[;；,，.。]?"
)
_ASKS_FOR_THE_WRONG_ONE = re.compile(r"错误|不正确|不对|不属于|不是|誤|falsch|nicht|incorrect|fals[ao]|faux|неверн")


@register
class Choice(Kind):
    name = "choice"
    answer_form, key_form = "the option's letter", "the text of the right option"
    question_form = "the new question, without its options"
    closed = has_options = True

    def match(self, item: Item, text: str) -> Grade:
        if (marked := final_answer(text)) and marked in option_letters(item):
            return Grade(marked == item.answer, marked, tier="marked")
        if len(_REVIEW.findall(text)) > 1:
            turned = bool(_ASKS_FOR_THE_WRONG_ONE.search(item.question))
            text = _REVIEW.sub(lambda m: f"{m[1]} is {'correct' if bool(m[2]) == turned else 'wrong'}. ", text)
        return read_prose(choice_reader(item.answer, tuple(item.choices or ())), item, text)

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        for letter, option in zip(ascii_uppercase, choices or (), strict=False):
            if option.casefold() == text.casefold():
                return letter
        if not (reading := choice_reader("A", tuple(choices or ())).stated(plain(text).strip())):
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
