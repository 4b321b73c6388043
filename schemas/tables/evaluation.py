"""The tables of `evaluate` beside its scores: comparisons, robustness, exposure and calibration."""

from typing import ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import HoldsItem, ResponseRow

Finding = Literal["noticeable", "measurable", "negligible", "unsettled", "untested"]
Strength = Literal["untested", "none", "weak", "moderate", "strong"]
Signal = Literal["overall", "variant_gap", "verbatim", "corpus_advantage", "corpus_overlap"]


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
