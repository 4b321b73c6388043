"""The shapes in which players reply. An explanation comes before each answer, so that it can inform it."""

from functools import cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, WithJsonSchema, create_model

from ...schemas.replies import Confidence, Shape, Text, Word, YesNo

MOST_CHARACTERS = 20_000
"""A challenge is sent to every solver, so one runaway reply would be paid for many times over."""

Written = Annotated[Text, Field(min_length=1, max_length=MOST_CHARACTERS)]


def _stated(probability: float | None) -> float:
    if probability is None:
        raise ValueError("a probability runs from 0 to 1")
    return probability


def _on_the_scale(mark: int) -> int:
    if not 1 <= mark <= 5:
        raise ValueError("a mark runs from 1 to 5")
    return mark


Probability = Annotated[Confidence, AfterValidator(_stated), WithJsonSchema({"type": "number"})]
Mark = Annotated[int, AfterValidator(_on_the_scale), Field(json_schema_extra={"enum": [1, 2, 3, 4, 5]})]


class Proposal(Shape):
    challenge: Written
    working: Text = ""
    answer: YesNo
    confidence: Confidence = None


class Forecast(Shape):
    explanation: Text = ""
    probability_of_yes: Probability


class QuestionCheck(Shape):
    explanation: Text = ""
    verdict: Annotated[Literal["yes", "no", "invalid"], Word]


class Task(Shape):
    task: Written


class TaskMark(Shape):
    explanation: Text = ""
    mark: Mark


class Problem(Shape):
    problem: Written
    working: Text = ""
    answer: Annotated[Text, Field(min_length=1, max_length=200)]
    confidence: Confidence = None


class ProblemCheck(Shape):
    explanation: Text = ""
    well_posed: YesNo
    answer: Text = ""


@cache
def marks_shape(answers: int) -> type[Shape]:
    """A field for each answer, so that a mark cannot slip to its neighbour."""
    marks: dict[str, Any] = {f"answer_{place}": (Mark, ...) for place in range(1, answers + 1)}
    return create_model("Marks", __base__=Shape, explanation=(Text, ""), **marks)
