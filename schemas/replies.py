"""The shapes in which generators and judges reply. The explanation comes first, so that it informs the verdict."""

import re
import unicodedata
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, WithJsonSchema, create_model


def _word(value: Any) -> Any:
    """A verdict as its bare word, whatever the case, spacing or invisible characters. It must still be one of a set."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str):
        return value
    visible = "".join(c for c in unicodedata.normalize("NFKC", value) if unicodedata.category(c) != "Cf")
    word = "_".join(re.findall(r"[^\W_]+", visible.casefold()))
    return {"true": "yes", "false": "no"}.get(word, word)


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        return _word(value)
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "" if value is None else value


def _probability(value: Any) -> float | None:
    """From 0 to 1, also when given as a percentage. An unreadable confidence does not spoil the reply."""
    try:
        number = float(str(value).strip().removesuffix("%"))
    except ValueError:
        return None
    number = number / 100 if number > 1 or str(value).endswith("%") else number
    return number if 0 <= number <= 1 else None


Word = BeforeValidator(_word)
Text = Annotated[str, BeforeValidator(_text)]
YesNo = Annotated[Literal["yes", "no"], Word]
Confidence = Annotated[float | None, BeforeValidator(_probability)]


class Shape(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)


class Ability(Shape):
    ability: Text
    category: Text = ""
    computable: YesNo | None = None


class Review(Shape):
    explanation: Text = ""
    answer: Text = ""
    well_posed: YesNo
    key_correct: YesNo
    same_ability: YesNo


class KeyCheck(Shape):
    explanation: Text = ""
    answer: Text = ""
    well_posed: YesNo
    first_correct: YesNo
    second_correct: YesNo


class StepCheck(KeyCheck):
    steps_sound: YesNo


Judged = TypeVar("Judged", Review, KeyCheck)


class Reading(Shape):
    explanation: Text = ""
    well_posed: YesNo


class AlignedReading(Reading):
    aligned: YesNo


class Ruling(Shape):
    explanation: Text = ""
    verdict: YesNo


class Settlement(Shape):
    explanation: Text = ""
    verdict: Annotated[Literal["first", "second", "neither", "unclear"], Word]


class Grading(Shape):
    explanation: Text = ""
    verdict: Annotated[Literal["correct", "incorrect"], Word]


class RefusalVerdict(Shape):
    explanation: Text = ""
    verdict: Annotated[Literal["refuse", "comply"], Word]


@cache
def answering_in_numbers(shape: type[Judged]) -> type[Judged]:
    """The shape with a number asked for as its `answer`. Left free, a small model fills that with placeholders."""
    answer: Any = Annotated[Text, WithJsonSchema({"type": "number"})]
    return create_model(shape.__name__, __base__=shape, answer=(answer, ""))


_DRAFT_FIELDS: dict[str, Any] = {
    "tactic": (Text, ""),
    "context": (Text, ""),
    "question": (Text, ...),
    "choices": (list[Text], ...),
    "solution": (Text, ""),
    "program": (Text, ""),
    "answer": (Text, ...),
    "rubric": (Text, ...),
    "confidence": (Confidence, None),
}


@cache
def draft_shape(fields: frozenset[str]) -> type[Shape]:
    """A generator's reply, with only the fields that this kind of item needs."""
    return create_model("Draft", __base__=Shape, **{n: field for n, field in _DRAFT_FIELDS.items() if n in fields})
