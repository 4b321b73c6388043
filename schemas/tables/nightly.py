"""The tables of a night. Each night stores all that the next one needs, so none has to read the whole history."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import HoldsItem

Cause = Literal[
    "rejected", "seed_changed", "exposed", "seed_added", "no_item", "saturated", "too_old", "rotation", "seed_removed"
]
"""Why a seed is due a new item or an item leaves, most urgent first."""


class NightRow(Row):
    """What each night started from."""

    table: ClassVar[str] = "nights"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id",)

    number: int = Field(description="The number that its release was due to get.")
    base_run: str | None = Field(description="The run that made the release which it carries on from.")
    base_version: int | None = Field(description="That release.")
    current_run: str | None = Field(description="The run of the current release, which is older if that one waits.")
    previous_run: str | None = Field(description="The last night that made a release, even one that is held.")
    anchors: list[str] = Field(description="The anchors that it asks.")
    scale: int = Field(description="1, and one more each time that no anchor was left to link a night to the last.")


class NoticeRow(Row):
    """What each night found had happened to seeds and items since the release that it carries on from."""

    table: ClassVar[str] = "notices"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "seed_id", "item_id", "event")

    seed_id: str = Field(description="The seed.")
    item_id: str | None = Field(description="An item of that release that has the seed in it.")
    event: Literal["seed_added", "seed_removed", "seed_changed", "seed_renamed", "rejected", "rekeyed", "exposed"] = (
        Field(description="seed_added, seed_removed, seed_changed, seed_renamed, or rejected, rekeyed or exposed.")
    )
    detail: str | None = Field(
        None, description="More on it; for `rekeyed`, the reviewer's key, and for `seed_renamed` the old id."
    )


class QueueRow(Row):
    """The new items that are due, most urgent first."""

    table: ClassVar[str] = "queue"
    unique: ClassVar[tuple[str, ...]] = ("position",)
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"seed_id": (("items", "id"),)}

    seed_id: str = Field(description="The seed.")
    item_id: str | None = Field(description="The item to replace.")
    cause: Cause = Field(
        description="rejected, seed_changed, exposed, seed_added, no_item, saturated, too_old or rotation."
    )
    position: int = Field(description="Its place in the queue.")
    solved: float | None = Field(default=None, description="The share of the pool that solves the item to replace.")
    ability: str | None = Field(default=None, description="The seed's ability, if an earlier night inferred it.")
    family_id: str | None = Field(default=None, description="A stored family to draw from.")
    level: int | None = Field(default=None, description="The level that it last reached.")


class RetirementRow(Row):
    """Each item that a night left out of its release."""

    table: ClassVar[str] = "retirements"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    seed_id: str = Field(description="Its seed.")
    cause: Cause = Field(description="saturated, exposed, too_old, rotation, rejected, seed_changed or seed_removed.")
    replaced_by: str | None = Field(description="The new item, if there is one.")


class UnscoredItemRow(Row):
    """The items of a night's release that its scores leave out, because the budget ended before their turn."""

    table: ClassVar[str] = "unscored_items"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")


class SetbackRow(Row):
    """The seeds whose last tries gave no item, as of each night. They rest for longer after each."""

    table: ClassVar[str] = "setbacks"
    unique: ClassVar[tuple[str, ...]] = ("seed_id",)

    seed_id: str = Field(description="The seed.")
    tries: int = Field(description="Tries in a row that gave nothing.")
    due: int = Field(description="The release for which it is tried again.")


class AnchorRow(HoldsItem):
    """The anchors as each night left them."""

    table: ClassVar[str] = "anchors"
    unique: ClassVar[tuple[str, ...]] = ("id",)

    seed_id: str = Field(description="The seed that it comes from.")
    seed_fingerprint: str = Field(description="A digest of its seeds' content and keys.")
    parts: list[str] | None = Field(default=None, description="All the seeds in a chain or combination.")
    since: int = Field(description="The release with which it became an anchor.")
    core: bool = Field(description="Whether it stays when the models outgrow it.")
    slope: float = Field(description="How sharply it tells abilities apart; fixed for good.")
    difficulty: float = Field(description="The ability, in logits, that gets it right half the time; fixed for good.")


class AnchorTallyRow(Row):
    """Each model's anchor results since it last changed, as each night left them."""

    table: ClassVar[str] = "anchor_tallies"
    unique: ClassVar[tuple[str, ...]] = ("model", "number")

    model: str = Field(description="The model's name in the config.")
    number: int = Field(description="The night's number. The oldest row also holds the nights before it.")
    tallies: dict[str, Any] = Field(description="For each anchor, the right answers and the graded ones.")


class DriftRow(Row):
    """Each night's test of whether a model still answers the anchors as it did."""

    table: ClassVar[str] = "drift"
    unique: ClassVar[tuple[str, ...]] = ("model",)

    model: str = Field(description="The model's name in the config.")
    n: int = Field(description="The anchors that could be compared; 0 if the model was not tested.")
    shift: float | None = Field(description="Accuracy after the likeliest point of change, less accuracy before it.")
    p_value: float | None = Field(description="How often chance alone gives as much.")
    changed: bool = Field(description="Whether the model is taken to have changed tonight.")
    began: int | None = Field(description="If so, the number of the first night after the change.")
    epoch: int = Field(description="The night that last found it changed or new, or 0. No older reply is reused.")
    series: str | None = Field(None, description="The name under which it was first rated. A rename keeps it.")


class ItemCurveRow(Row):
    """Each released item on the linked scale: P(right) = sigmoid(slope * (ability - difficulty))."""

    table: ClassVar[str] = "item_curves"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    slope: float = Field(description="How sharply it tells abilities apart.")
    difficulty: float = Field(description="In logits.")
    models: int = Field(description="The models whose answers it was fitted on.")
