"""Grade a reply against an item's key. The item's kind does the comparing."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ...schemas.kinds import Grade, Grader, Judge, kind_of
from .cleaning import BOX_CLOSE, BOX_OPEN, plain
from .commitment import committed, own_turn
from .confidence import take_confidence
from .freetext import TextReader
from .numeric import NumberReader
from .quantities import quantity
from .reader import Reader
from .reasoning import Split, split_reasoning
from .refusal import refuses

if TYPE_CHECKING:
    from ...schemas.items import Item

_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")


def grade(item: Item, reply: str, *, cut_off: bool = False) -> Grade:
    """Grade the last answer that `reply` commits to. It calls no model.

    `cut_off` says that the provider stopped the reply at the token limit.
    """
    split = split_reasoning(reply)
    return _whole(_nothing_to_grade(split, cut_off) or kind_of(item).match(item, split.text), split)


async def grade_in_run(
    item: Item, reply: str, judge: Judge | None, grader: Grader | None = None, *, cut_off: bool = False
) -> Grade:
    """Like `grade`, with a judge to turn to and the config's own grader."""
    split = split_reasoning(reply)
    found = _nothing_to_grade(split, cut_off) or (await grader.grade(item, split.text, judge) if grader else None)
    return _whole(found or await kind_of(item).grade(item, split.text, judge), split)


def _nothing_to_grade(split: Split, cut_off: bool) -> Grade | None:
    if cut_off or split.unclosed:
        return Grade(None, status="truncated")
    # Decoration alone, such as a lone star, is a reply; invisible characters are not.
    visible = split.text and (split.text.isascii() or plain(split.text).strip())
    return None if visible else Grade(None, status="empty")


def _whole(found: Grade, split: Split) -> Grade:
    if not isinstance(found, Grade) or not isinstance(found.answer, str | None) or found.correct not in (1, 0, None):
        raise TypeError(f"grading must give a Grade with a bool and a text, not {found!r:.200}")
    confidence = found.confidence
    if confidence is None and found.status not in ("truncated", "empty"):
        confidence = take_confidence(plain(split.text[-300:]))[1]
    return replace(found, confidence=confidence, text=split.text, reasoning=split.reasoning)


def same_answer(item: Item, text: str) -> bool:
    """Whether a bare answer, such as a judge's or a program's, equals the item's key."""
    return kind_of(item).is_key(item, text)


def has_formula(item: Item) -> bool:
    """Whether the item's key is a formula, which only Math-Verify can compare."""
    kind = kind_of(item)
    if item.rubric or (number_reader(item) if kind.is_number else kind.closed):
        return False
    return bool(text_reader(item).formulas)


def read_prose(reader: Reader, item: Item, reply: str) -> Grade:
    text, confidence = take_confidence(own_turn(reader, plain(reply).strip()))
    bold = _BOLD.findall(reply[-1000:])
    forms = committed(reader, text, plain(bold[-1]) if bold else "")
    answer, correct, needs_judge = reader.verdict(forms) if forms else (None, False, False)
    status = "ok" if forms else "no_answer"
    # Any words can be read as a text answer, so there a refusal outweighs all but a match or a marked answer.
    doubtful = not forms or (isinstance(reader, TextReader) and not correct and "answer:" not in text.lower())
    if doubtful and refuses(text):
        status, answer, needs_judge = "refused", None, False
    if item.rubric:
        # An open answer has no form to miss, so only the judge can find it wanting.
        status, needs_judge = "ok" if status == "no_answer" else status, True
        correct = correct or (None if status == "ok" else False)
    return Grade(correct, answer, status, needs_judge, confidence=confidence)


def number_reader(item: Item) -> NumberReader | None:
    """None if the key is not one quantity."""
    return _number_reader((item.answer, *(item.aliases or ())), item.tolerance)


def text_reader(item: Item) -> TextReader:
    offered = item.answer.lower() in item.question.lower()
    return _text_reader((item.answer, *(item.aliases or ())), item.tolerance, offered)


@lru_cache(maxsize=4096)
def _number_reader(keys: tuple[str, ...], tolerance: float | None) -> NumberReader | None:
    amounts = [quantity(_cleaned(key)) for key in keys]
    return NumberReader([amount for amount in amounts if amount], tolerance) if amounts[0] else None


@lru_cache(maxsize=4096)
def _text_reader(keys: tuple[str, ...], tolerance: float | None, offered: bool) -> TextReader:
    return TextReader([_cleaned(key) for key in keys], tolerance, offered)


def _cleaned(key: str) -> str:
    return plain(key).replace(BOX_OPEN, "").replace(BOX_CLOSE, "") or key
