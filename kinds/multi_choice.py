"""Items with options, of which any number are right. The key is their letters in order, as `ACD`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading.cleaning import plain
from ..scoring.grading.marked import final_answer, likely_answers
from ..scoring.grading.prose import choice_reader
from ..scoring.grading.refusal import refuses
from .choice import option_letters

if TYPE_CHECKING:
    from ..schemas.items import Item

_FILLER = re.compile(r"\b(?:and|both|only|options?|choices?)\b|[\s,;/&+()\[\]{}'\"、和与.]", re.IGNORECASE)
_STATED = re.compile(r"(?:answers?|options?|choices?) (?:are|is):?(.+)|(?:答案|故选)[是为:： ]*(.+)|answers:(.+)", re.I)


@register
class MultiChoice(Kind):
    name = "multi_choice"
    answer_form = key_form = "the letters of all the right options"
    question_form = "the new question, without its options"
    closed = has_options = uses_judge = True

    def match(self, item: Item, text: str) -> Grade:
        stated = _STATED.findall(plain(text))[-1:] if final_answer(text) is None else []
        answers, stands = likely_answers(text)
        for answer in (*answers, *("".join(groups) for groups in stated)):
            if letters := _letters(answer, item.choices or []):
                return Grade(stands and letters == item.answer, letters, needs_judge=not stands, tier="marked")
        return Grade(False, status="refused" if refuses(text) else "no_answer", tier="marked")

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if not (letters := _letters(text, choices or [])):
            raise ValueError(f"the key {text[:60]!r} is not a list of the options' letters")
        return letters

    def check(self, item: Item) -> None:
        if not item.answer or item.answer != "".join(
            letter for letter in option_letters(item) if letter in item.answer
        ):
            raise ValueError(f"the answer {item.answer!r} is not the letters of some options in order, such as AC")

    def wrong_answer(self, item: Item, pick: int) -> str:
        letters = [letter for letter in option_letters(item) if letter != item.answer]
        return "".join(sorted(set(item.answer) ^ {letters[pick % len(letters)]}))


def _letters(answer: str, choices: list[str]) -> str | None:
    """None unless the answer holds nothing but options: their letters, their texts or both."""
    answer = re.split(r"\b(?:because|since)\b", plain(answer))[0].strip()
    reader = choice_reader("A", tuple(choices))
    bare = _FILLER.sub("", answer)
    spaced = not re.search(r"[a-z]{2}", re.sub(r"\band\b", "", answer))
    if bare and set(bare.upper() if spaced else bare) <= set(reader.letters):
        return "".join(sorted(set(bare.upper())))
    found = reader.mentions(answer)
    for mention in reversed(found):
        answer = answer[: mention.start] + " " + answer[mention.end :]
    letters = {mention.value for mention in found}
    return "".join(sorted(letters)) if letters and "" not in letters and not _FILLER.sub("", answer) else None
