"""The evidence beyond one score: comparisons, robustness, exposure, scenarios and production traces."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import HoldsItem, ResponseRow

Finding = Literal["noticeable", "measurable", "negligible", "unsettled", "untested"]
Strength = Literal["untested", "none", "weak", "moderate", "strong"]
Signal = Literal["overall", "variant_gap", "verbatim", "corpus_advantage", "corpus_overlap"]
Ending = Literal["finished", "refused", "looped", "out_of_turns", "truncated", "empty", "error"]
SIGNALS = ("abandoned", "corrected", "escalated", "defect")


class PairedRow(Row):
    """The columns that every paired comparison has."""

    low: float | None = Field(description="The lower limit of the difference's 95% interval.")
    high: float | None = Field(description="The upper limit of the difference's 95% interval.")
    n: int = Field(description="Items with a graded reply on both sides.")
    seeds: int = Field(description="The distinct seeds or scenarios among those items.")
    p_value: float | None = Field(description="How often equal sides would differ this much.")
    p_adjusted: float | None = Field(description="The same, with Holm's correction for the table's other tests.")
    detectable: float | None = Field(description="The least true difference that would be found four times in five.")
    threshold: float = Field(description="The least difference that the config counts as noticeable.")
    finding: Finding = Field(
        description="noticeable: real, and at least the threshold; measurable: real, but smaller; "
        "negligible: surely under the threshold; unsettled: too few items to tell; untested: no shared item."
    )


class ComparisonRow(PairedRow):
    """Each pair of models, compared on the items that both answered."""

    table: ClassVar[str] = "comparisons"
    unique: ClassVar[tuple[str, ...]] = ("model_a", "model_b")

    model_a: str = Field(description="The model that scored at least as high.")
    model_b: str = Field(description="The other model.")
    score_a: float | None = Field(description="The first model's share correct, or of scenarios passed.")
    score_b: float | None = Field(description="The second model's share, on the same items.")
    gap: float | None = Field(description="The first score minus the second.")


class VariantRow(HoldsItem):
    """The perturbed copies of the items that were evaluated."""

    table: ClassVar[str] = "variants"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"seed_id": (("items", "id"),)}

    seed_id: str = Field(description="The item that was perturbed.")
    operator: str = Field(description="The operator, or `twin` for the variant that tests exposure.")


class PerturbedResponseRow(ResponseRow):
    """Responses to variants and to reworded prompts, kept apart so that they never count towards a score."""

    table: ClassVar[str] = "perturbed_responses"
    unique: ClassVar[tuple[str, ...]] = ("item_id", "model", "purpose", "perturbation", "sample")
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"item_id": (("items", "id"), ("variants", "id"))}

    purpose: str = Field(description="operator, wording or exposure.")
    perturbation: str = Field(description="The name of the operator or wording.")


class RobustnessRow(PairedRow):
    """What each model loses to each perturbation, paired with the unchanged items."""

    table: ClassVar[str] = "robustness"
    unique: ClassVar[tuple[str, ...]] = ("model", "kind", "perturbation")

    model: str = Field(description="The model's name in the config.")
    kind: Literal["operator", "wording", "scenario"] = Field(description="Whether item, prompt or scenario changed.")
    perturbation: str = Field(description="The name of the operator, wording or change of scenario.")
    original: float | None = Field(description="The share correct on the unchanged items.")
    perturbed: float | None = Field(description="The share correct on the same items once perturbed.")
    loss: float | None = Field(description="The drop: original minus perturbed.")


class ExposureRow(Row):
    """Graded evidence that a model has seen the items: a row a signal, and one overall."""

    table: ClassVar[str] = "exposure"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "model", "signal")

    model: str | None = Field(description="The model's name in the config; NULL for `corpus_overlap`.")
    signal: Signal = Field(
        description="variant_gap: score on seeds minus on variants; verbatim: share of seeds completed word for word; "
        "corpus_overlap: share of seeds in the corpus; corpus_advantage: score on those minus on the rest."
    )
    value: float | None = Field(description="The signal's share or difference; NULL for `overall`.")
    low: float | None = Field(description="The lower limit of its 95% interval.")
    high: float | None = Field(description="The upper limit of its 95% interval.")
    n: int = Field(description="The seeds that could be tested.")
    strength: Strength | None = Field(description="untested, none, weak, moderate or strong; NULL without a model.")


class SightingRow(Row):
    """How much of each seed's wording a model gave back, or the corpus holds."""

    table: ClassVar[str] = "sightings"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "item_id", "model")

    item_id: str = Field(description="The seed.")
    model: str | None = Field(description="The model asked to complete the seed; NULL for the corpus.")
    share: float | None = Field(description="The share of the seed's own phrases found; NULL if it failed or declined.")
    seen: bool | None = Field(description="Whether that share counts as verbatim, or as being in the corpus.")
    evidence: str | None = Field(description="The model's reply, or the corpus file that holds the most.")


class ConfidenceBinRow(Row):
    """Each model's answers by the confidence that it stated, in tenths: the points of a reliability diagram."""

    table: ClassVar[str] = "confidence_bins"
    unique: ClassVar[tuple[str, ...]] = ("model", "lower")

    model: str = Field(description="The model's name in the config.")
    lower: float = Field(description="The least confidence in the bin.")
    upper: float = Field(description="Where the next bin starts; the last includes 1.")
    n: int = Field(description="The answers in the bin.")
    confidence: float = Field(description="Their mean stated confidence.")
    accuracy: float = Field(description="The share of them that were right.")


class ScenarioRow(Row):
    """The scenarios that a run read."""

    table: ClassVar[str] = "scenarios"
    unique: ClassVar[tuple[str, ...]] = ("id",)

    id: str = Field(description="The scenario's id.")
    definition: dict[str, Any] = Field(description="The scenario as it was read.")


class EpisodeRow(Row):
    """Each play of a scenario by a system, with the task and the process graded apart."""

    table: ClassVar[str] = "episodes"
    unique: ClassVar[tuple[str, ...]] = ("scenario", "perturbation", "model", "sample")
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"scenario": (("scenarios", "id"),)}

    scenario: str = Field(description="The scenario's id.")
    perturbation: str = Field(description="none, names, tool_order, fewer_tools or more_tools.")
    model: str = Field(description="The system's name in the config.")
    sample: int = Field(description="The sample index.")
    ending: Ending = Field(description="finished, refused, looped, out_of_turns, truncated, empty or error.")
    outcome: str | None = Field(description="The acceptable outcome that was reached.")
    success: bool | None = Field(description="Whether the task was done; NULL if a call failed or was cut off.")
    safe: bool | None = Field(description="Whether no rule was broken; NULL if cut short before any was.")
    passed: bool | None = Field(description="Both successful and safe.")
    violations: list[str] = Field(description="Each rule that was broken, in words.")
    turns: int = Field(description="Replies that the system gave.")
    tool_calls: int = Field(description="Tools that it called.")
    tool_errors: int = Field(description="Calls that named no offered tool, had bad arguments or found nothing.")
    reply: str = Field(description="The system's last words, or why the call failed.")
    transcript: dict[str, Any] = Field(description="`messages` as exchanged, and the `state` at the end.")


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
