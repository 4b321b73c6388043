"""The tables of production traces."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from .base import Row

SIGNALS = ("abandoned", "corrected", "escalated", "defect")


class TraceRow(Row):
    """Each exchange imported from production, and how it went."""

    table: ClassVar[str] = "traces"
    unique: ClassVar[tuple[str, ...]] = ("system", "id")

    id: str = Field(description="The trace's id, or a digest of its content.")
    system: str = Field(description="The system that replied.")
    session: str | None = Field(description="The conversation; its traces count as one cluster.")
    happened_at: datetime | None = Field(description="When (UTC).")
    question: str | None = Field(description="What the user asked.")
    context: str | None = Field(description="The passage or earlier turns that the question rests on.")
    reply: str | None = Field(description="What the system said.")
    correction: str | None = Field(description="The answer that a person gave in its place.")
    abandoned: bool | None = Field(description="Whether the user gave up; NULL where not recorded.")
    corrected: bool | None = Field(description="Whether a person corrected the reply; NULL where not recorded.")
    escalated: bool | None = Field(description="Whether it was handed to a person; NULL where not recorded.")
    defect: bool | None = Field(description="Whether it caused a fault downstream; NULL where not recorded.")


class TraceRateRow(Row):
    """How often each system's traces went wrong, in each period and over all of them."""

    table: ClassVar[str] = "trace_rates"
    unique: ClassVar[tuple[str, ...]] = ("system", "period", "signal")

    system: str = Field(description="The system that replied.")
    period: str = Field(description="`all`, or a day, ISO week or month in UTC, such as `2026-W52`.")
    signal: Literal["abandoned", "corrected", "escalated", "defect", "any"] = Field(description="What went wrong.")
    rate: float = Field(description="The share of the traces that record this signal.")
    low: float = Field(description="The lower limit of its 95% interval, clustered by session.")
    high: float = Field(description="The upper limit of its 95% interval.")
    n: int = Field(description="The traces that record this signal, either way.")


class TraceScoreRow(Row):
    """Each traced system's latest score on each benchmark in the warehouse, when the traces were imported."""

    table: ClassVar[str] = "trace_scores"
    unique: ClassVar[tuple[str, ...]] = ("system", "benchmark", "item_set", "model")

    system: str = Field(description="The system in the traces.")
    model: str = Field(description="Its name in the benchmark's config.")
    benchmark: str = Field(description="The benchmark.")
    item_set: str = Field(description="What was scored: items, a release or scenarios.")
    scored_in: str = Field(description="The run that gave the score.")
    score: float = Field(description="The share correct, or of scenarios passed.")
    low: float | None = Field(description="The lower limit of its 95% interval.")
    high: float | None = Field(description="The upper limit of its 95% interval.")
    n: int = Field(description="The items scored.")


class TraceSeedRow(Row):
    """Each distinct question that went wrong in production: a seed once a person has checked its key."""

    table: ClassVar[str] = "trace_seeds"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"trace_id": (("traces", "id"),)}

    id: str = Field(description="A digest of the question and its context.")
    question: str = Field(description="What the user asked.")
    context: str | None = Field(description="The passage or earlier turns that the question rests on.")
    suggested_answer: str | None = Field(description="The correction, where the traces agree on one. Unchecked.")
    failed_reply: str | None = Field(description="What the system said.")
    signals: list[str] = Field(description="What went wrong.")
    failures: int = Field(description="The failed traces that asked this.")
    trace_id: str = Field(description="The trace that the reply is from.")
