"""The tables of votes and ratings."""

from typing import ClassVar, Literal

from pydantic import Field

from .base import Row

Winner = Literal["model_a", "model_b", "tie"]


class VoteRow(Row):
    """Each imported vote between two models' answers."""

    table: ClassVar[str] = "votes"

    model_a: str = Field(description="The model shown first.")
    model_b: str = Field(description="The model shown second.")
    winner: Winner = Field(description="model_a, model_b or tie.")
    judge: str | None = Field(description="Who voted.")
    question_id: str | None = Field(description="The question that both models answered.")


class RatingRow(Row):
    """Each model's rating on the Elo scale, where 400 points are odds of ten to one."""

    table: ClassVar[str] = "ratings"
    unique: ClassVar[tuple[str, ...]] = ("method", "model")

    method: str = Field(
        description="rasch, bradley_terry, bradley_terry_consensus, separation, solver, proposer, peer_review, "
        "single_judge or author."
    )
    model: str = Field(description="The model.")
    rating: float = Field(description="The rating; the average is near 1000.")
    low: float = Field(description="The lower end of its 95% interval.")
    high: float = Field(description="The upper end.")
    rank: int | None = Field(description="1 + the models whose whole interval lies higher; NULL if set aside.")
    pool: int = Field(description="Ratings and ranks compare only within a pool of models that the data link.")
    n: int = Field(description="The items, votes or challenges behind it.")
    note: str | None = Field(description="What to know before relying on it.")


class DifficultyRow(Row):
    """Each item's Rasch difficulty."""

    table: ClassVar[str] = "difficulties"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    difficulty: float = Field(description="In logits: the average model gets half of the items at 0 right.")
    error: float = Field(description="Its standard error.")


class DiagnosticRow(Row):
    """Figures that say whether to believe a ranking."""

    table: ClassVar[str] = "diagnostics"
    unique: ClassVar[tuple[str, ...]] = ("metric", "model", "other")

    metric: str = Field(description="stability_reworded, collusion, self_preference, rank_correlation and so on.")
    model: str | None = Field(default=None, description="The player or judge; NULL for the whole ranking.")
    other: str | None = Field(default=None, description="The partner in a pair, or what the ranking is compared with.")
    value: float | None = Field(description="The figure.")
    low: float | None = Field(default=None, description="The lower end of its 95% interval.")
    high: float | None = Field(default=None, description="The upper end.")
    n: int | None = Field(default=None, description="The models, tasks or challenges behind it.")
    flagged: bool = Field(default=False, description="Whether it is beyond what chance explains.")
