"""The tables that every flow shares: items, responses and scores."""

from typing import ClassVar

from pydantic import Field

from ..items import Item
from ..kinds import Status, Tier
from .base import Row


class HoldsItem(Row, Item):
    """A row that has all of an item's fields."""

    @property
    def item(self) -> Item:
        return Item.model_construct(**{name: getattr(self, name) for name in Item.model_fields})


class ItemRow(HoldsItem):
    """The items that a run read."""

    table: ClassVar[str] = "items"
    unique: ClassVar[tuple[str, ...]] = ("id",)

    item_set: str = Field(description="`seeds` when evolving, `items` when evaluating.")
    seed_id: str | None = Field(
        default=None, description="For an item of an earlier release, the seed that it came from."
    )


class ResponseRow(Row):
    """Each model's graded response to an item or a candidate."""

    table: ClassVar[str] = "responses"
    unique: ClassVar[tuple[str, ...]] = ("item_id", "model", "purpose", "sample")
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {
        "seed_id": (("items", "id"), ("imported_responses", "item_id"))
    }

    item_id: str = Field(description="The item or candidate.")
    seed_id: str = Field(description="The seed that it comes from; an item is its own seed.")
    model: str = Field(description="The model's name in the config.")
    purpose: str = Field(
        description="Why it was asked. `score`: to score an evaluation, an import, a duel, or a seed "
        "or new item of an evolution. "
        "`release`, `seed`: to score a night's release and its seeds. `anchor`: to link nights. `probe`: to choose a "
        "candidate. `prefilter`: to see whether the generator solves the seed. `place`: to place a model. "
        "`retire`: to find a night's saturated items."
    )
    sample: int = Field(description="The sample index.")
    status: Status = Field(description="ok, no_answer, refused, truncated, empty, filtered (by the provider) or error.")
    answer: str | None = Field(description="The answer that the reply committed to.")
    correct: bool | None = Field(description="NULL when the reply was cut off, empty, filtered, failed or not judged.")
    confidence: float | None = Field(default=None, description="The confidence that the model stated, 0 to 1.")
    tier: Tier | None = Field(
        default=None, description="What graded it: marked, library, executed, prose, judge or plugin; or undecided."
    )
    graded_by: str | None = Field(default=None, description="The judge, where matching could not settle it.")
    detail: str | None = Field(default=None, description="Why it failed or was not graded: a plug-in's traceback, say.")
    reply: str | None = Field(default=None, description="The reply, without its reasoning.")
    reasoning: str | None = Field(default=None, description="The reasoning, which is never graded.")
    call_key: str | None = Field(default=None, description="The call's `key` in `calls`.")


class ImportedResponseRow(Row):
    """Responses made elsewhere, as their file gave them."""

    table: ClassVar[str] = "imported_responses"
    unique: ClassVar[tuple[str, ...]] = ("item_id", "model", "sample")

    item_id: str = Field(description="The item.")
    model: str = Field(description="The model.")
    sample: int = Field(description="The sample index.")
    reply: str | None = Field(description="The reply, if the file holds it.")
    cut_off: bool = Field(description="Whether the file marks it as cut off.")
    answer: str | None = Field(description="The answer, as the file gives it.")
    correct: bool | None = Field(description="The file's own grade.")


class ScoreRow(Row):
    """Each metric of a set of items or of one model, from 0 to 1, with its 95% interval."""

    table: ClassVar[str] = "scores"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "item_set", "metric", "model")

    item_set: str = Field(description="seeds, release, change (release less seeds) or items.")
    metric: str = Field(description="accuracy, missing, difficulty, separability, fairness, alignment and so on.")
    model: str | None = Field(description="NULL for a metric of the whole set.")
    value: float | None = Field(description="NULL where there was nothing to measure.")
    low: float | None = Field(description="The interval's lower end.")
    high: float | None = Field(description="The interval's upper end.")
    n: int = Field(description="The seeds or items behind the value.")
    basis: str | None = Field(
        default=None, description="held out, rotated or in sample: how far selection could sway it."
    )
