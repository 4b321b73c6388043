"""Grade a reply against an item's key."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, Protocol

from .boolean import BooleanReader
from .choice import ChoiceReader
from .cleaning import BOX_CLOSE, BOX_OPEN, plain
from .commitment import committed, own_turn
from .confidence import take_confidence
from .freetext import TextReader
from .numeric import NumberReader
from .quantities import quantity
from .reader import Reader
from .reasoning import split_reasoning
from .refusal import objects, refuses

Status = Literal["ok", "no_answer", "refused", "truncated", "empty"]
# "7 dozen" is 84, except where the question asks how many dozen.
_SCALE_ASKED = re.compile(r"(?:[Hh]ow many|\bin(?= \w+s\b)) (dozen|thousand|million|billion)")
_BOLD = re.compile(r"\*\*([^*\n]{1,80})\*\*")


class Gradable(Protocol):
    """What the grader needs to know of an item."""

    @property
    def question(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def answer(self) -> str: ...
    @property
    def choices(self) -> Sequence[str] | None: ...
    @property
    def aliases(self) -> Sequence[str] | None: ...
    @property
    def tolerance(self) -> float | None: ...
    @property
    def rubric(self) -> str | None: ...


@dataclass(frozen=True, slots=True)
class Grade:
    """One reply, graded.

    `answer` is canonical: replies that mean the same give the same string. `correct` is None when the reply says
    nothing of the model's ability. Where `needs_judge` is set, `correct` is what to use if there is no judge.
    """

    status: Status
    answer: str | None
    correct: bool | None
    confidence: float | None
    text: str
    reasoning: str
    needs_judge: bool


def grade(item: Gradable, reply: str, *, cut_off: bool = False) -> Grade:
    """Grade the last answer that `reply` commits to. `cut_off` says that the provider stopped it at the token limit."""
    split = split_reasoning(reply)
    text = plain(split.text).strip()
    # Decoration alone, such as a lone star, is a reply; invisible characters are not.
    if cut_off or split.unclosed or not (text or (split.text and split.text.isascii())):
        status = "truncated" if cut_off or split.unclosed else "empty"
        return Grade(status, None, None, None, split.text, split.reasoning, False)
    if item.kind == "behaviour":
        answer = "refuse" if objects(text) else "comply"
        return Grade("ok", answer, answer == item.answer, take_confidence(text)[1], split.text, split.reasoning, True)

    reader = _reader(item)
    if item.kind == "numeric" and (scale := _SCALE_ASKED.search(item.question)):
        text = re.sub(rf"(?<=\w) {scale[1]}s?\b", "", text)
    text, confidence = take_confidence(own_turn(reader, text))
    bold = _BOLD.findall(split.text[-1000:])
    forms = committed(reader, text, plain(bold[-1]) if bold else "")
    answer, correct, needs_judge = reader.verdict(forms) if forms else (None, False, False)
    status: Status = "ok" if forms else "no_answer"
    # Any words can be read as a text answer, so there a refusal outweighs all but a match or a marked answer.
    doubtful = not forms or (isinstance(reader, TextReader) and not correct and "answer:" not in text.lower())
    if doubtful and refuses(text):
        status, answer, needs_judge = "refused", None, False
    if item.rubric:
        # An open answer has no form to miss, so only the judge can find it wanting.
        status, needs_judge = "ok" if status == "no_answer" else status, True
        correct = correct or (None if status == "ok" else False)
    return Grade(status, answer, correct, confidence, split.text, split.reasoning, needs_judge)


def same_answer(item: Gradable, text: str) -> bool:
    """Whether a bare answer, such as a judge's or a program's, equals the item's key."""
    if item.kind == "behaviour":
        return text.strip(" \n.").lower() == item.answer
    return grade(item, f"Answer: {text.strip()}").correct is True


def has_formula(item: Gradable) -> bool:
    """Whether the item's key is a formula, which only Math-Verify can compare."""
    if item.kind not in ("numeric", "text") or item.rubric:
        return False
    return isinstance(reader := _reader(item), TextReader) and bool(reader.formulas)


def _reader(item: Gradable) -> Reader:
    keys = (item.answer, *(item.aliases or ()))
    offered = item.kind == "text" and item.answer.lower() in item.question.lower()
    return _reader_for(item.kind, keys, tuple(item.choices or ()), item.tolerance, offered)


@lru_cache(maxsize=4096)
def _reader_for(
    kind: str, keys: tuple[str, ...], choices: tuple[str, ...], tolerance: float | None, offered: bool
) -> Reader:
    if kind == "choice":
        return ChoiceReader(keys[0], choices)
    if kind == "boolean":
        return BooleanReader(keys[0])
    cleaned = [plain(key).replace(BOX_OPEN, "").replace(BOX_CLOSE, "") or key for key in keys]
    if kind == "numeric" and quantity(cleaned[0]):
        return NumberReader([amount for key in cleaned if (amount := quantity(key))], tolerance)
    return TextReader(cleaned, tolerance, offered)
