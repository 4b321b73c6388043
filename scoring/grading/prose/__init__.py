"""The prose rules: the last resort, for a reply whose answer is not plainly marked.

They are frozen. Mend a rule that passes a wrong answer, but add none for a new wording: that is a judge's work.
"""

from __future__ import annotations

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from ....schemas.kinds import Grade
from ..cleaning import BOX_CLOSE, BOX_OPEN, plain
from ..confidence import take_confidence
from ..refusal import refuses
from .boolean import BooleanReader, parse_boolean
from .choice import ChoiceReader
from .extract import committed, own_turn
from .freetext import TextReader
from .numeric import NumberReader
from .quantities import quantity
from .reader import Reader

if TYPE_CHECKING:
    from ....schemas.items import Item

__all__ = ["BooleanReader", "choice_reader", "number_reader", "parse_boolean", "read_prose", "text_reader"]

_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")

choice_reader = lru_cache(maxsize=4096)(ChoiceReader)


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
        correct, answer = correct or (None if status == "ok" else False), answer if correct else None
    return Grade(correct, answer, status, needs_judge, "prose", confidence=confidence)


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
    return plain(key.strip("$") if key.endswith("$") else key).replace(BOX_OPEN, "").replace(BOX_CLOSE, "") or key
