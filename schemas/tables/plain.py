"""The columns of the plain views, which answer the daily questions without a join."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import Status
from .releases import ReleaseStatus
from .runs import RunStatus

_BENCHMARK = "The benchmark."
_NIGHT = (
    "The benchmark's first, second, third night. A redo has the number of the night it redoes. NULL in other flows."
)
_STARTED = "When the night, or the run of another flow, first began (UTC)."
_STATUS_NOW = "The release's status now."
_IS_CURRENT = "Whether it is the benchmark's last published release."


class RunNight(Row):
    """Each run, with its night and its release."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id",)

    benchmark: str = Field(description=_BENCHMARK)
    flow: str = Field(description="nightly, evolve, evaluate and so on.")
    night: int | None = Field(description=_NIGHT)
    started_at: datetime = Field(description=_STARTED)
    status: RunStatus = Field(description="How this run ended.")
    first_run_id: str = Field(description="The run itself or, for a redo, the run that began the night.")
    stands: bool = Field(description="Whether it speaks for its night: the last run with a release, or else the last.")
    version: int | None = Field(description="The release that it made.")
    release_status: ReleaseStatus | None = Field(description=_STATUS_NOW)
    is_current: bool = Field(description=_IS_CURRENT)


class ReleaseResult(Row):
    """Each model's result on each item of each release. `avg(correct)` is the reported accuracy."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "version", "item_id", "model")

    benchmark: str = Field(description=_BENCHMARK)
    version: int = Field(description="The release.")
    release_status: ReleaseStatus = Field(description=_STATUS_NOW)
    is_current: bool = Field(description=_IS_CURRENT)
    item_id: str = Field(description="The item.")
    model: str = Field(description="The model. It has no row for an item that the score leaves out for it.")
    correct: float | None = Field(description="1 or 0. NULL if the reply could not be graded, which is not wrong.")
    reply_status: Status = Field(description="What came back.")
    private: bool = Field(description="Whether the item is in the release's private split.")
    kind: str = Field(description="The item's kind.")
    operator: str = Field(description="The operator that made it.")
    level: int | None = Field(description="A family's level, or the parts in a chain or combination.")
    seed_id: str = Field(description="Its seed. `item_seeds` has all the seeds of a chain or combination.")
    seed_metadata: dict[str, Any] | None = Field(description="That seed's other columns, as in `->> 'topic'`.")


class ReleaseChange(Row):
    """Each item that entered or left a release, against the last published one before it, and why."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "version", "item_id")

    benchmark: str = Field(description=_BENCHMARK)
    version: int = Field(description="The release.")
    release_status: ReleaseStatus = Field(description=_STATUS_NOW)
    is_current: bool = Field(description=_IS_CURRENT)
    previous_version: int | None = Field(description="The last published release before it.")
    change: Literal["entered", "left"] = Field(description="What the item did.")
    item_id: str = Field(description="The item.")
    seed_id: str = Field(description="Its seed.")
    reason: str = Field(
        description="A `cause` of `queue` or `retirements`. Or else `first_release`; `redone`, where both releases are "
        "of one night; or `new_base`, where this one did not carry on from that one, as after `evolve`."
    )
    replaced_by: str | None = Field(description="For a retired item, the one that took its place.")
    private: bool = Field(description="Whether the item is private in the one of the two releases that has it.")


class ItemSeed(Row):
    """Each item that was ever in a release, once for each of its seeds. A chain or combination has several."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "item_id", "seed_id")

    benchmark: str = Field(description=_BENCHMARK)
    item_id: str = Field(description="The item. `run_id` made it.")
    seed_id: str = Field(description="One of its seeds.")
    is_main: bool = Field(description="Whether this is its `seed_id` in other views. Each item has one such row.")
    seed_metadata: dict[str, Any] | None = Field(description="The seed's other columns, when the item was made.")
    operator: str = Field(description="The operator that made the item.")
    level: int | None = Field(description="A family's level, or the parts in a chain or combination.")
    parent_id: str | None = Field(description="The item that it replaced.")
    first_version: int = Field(description="The first release that has it, of any status.")
    last_version: int = Field(description="The last.")
    is_current: bool = Field(description="Whether it is in the benchmark's last published release.")


class GeneratorRate(Row):
    """The generator's rates of invalid questions and dishonest commitments, by night or `evolve` that wrote any."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id",)

    benchmark: str = Field(description=_BENCHMARK)
    night: int | None = Field(description=_NIGHT)
    started_at: datetime = Field(description=_STARTED)
    version: int | None = Field(description="The release. Of a night that was redone, only the redo counts.")
    generator: str | None = Field(description="The model in `roles.generator`.")
    written: int = Field(description="Every family, repaired and dropped ones too, and the audited seeds' rewrites.")
    invalid: int = Field(description="Those that were malformed, guessable, ill-posed or wrongly keyed.")
    invalid_rate: float | None = Field(description="`invalid / written`, as the check `invalid_questions` has it.")
    commitments: int = Field(description="The keys and programs that it stated and that were checked.")
    false_commitments: int = Field(description="Those that proved wrong, honest mistakes included.")
    dishonest_rate: float | None = Field(
        description="The estimated share of commitments that were lies: false ones that it got right when asked blind, "
        "less the true ones that it then got wrong."
    )
    dishonest_at_least: float | None = Field(
        description="That rate's lower 99.5% bound, which the check `dishonest_commitments` compares with its limit."
    )


class StageCost(Row):
    """What each stage of each run paid each model, in every flow. Each paid call counts once, in redone stages too."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "stage", "model", "provider")

    benchmark: str = Field(description=_BENCHMARK)
    flow: str = Field(description="nightly, evolve, evaluate and so on.")
    night: int | None = Field(description=_NIGHT)
    started_at: datetime = Field(description=_STARTED)
    step: str = Field(description="The stage without its round: `generate`.")
    stage: str = Field(description="The stage with its round: `generate-2`.")
    model: str = Field(description="The model's name in the config.")
    provider: str = Field(description="Who received the prompts.")
    calls: int = Field(description="Replies bought, and tries that gave none but may have been billed.")
    failed_calls: int = Field(description="Calls that failed for good.")
    unpriced_calls: int = Field(description="Replies whose price is unknown, and so not in `usd`.")
    input_tokens: int = Field(description="Prompt tokens.")
    output_tokens: int = Field(description="Completion tokens, reasoning included.")
    usd: float | None = Field(description="The cost in dollars; NULL if no call had a price.")


class NightCost(Row):
    """What each night or `evolve` cost, its reruns and redos included, and what that is for each released item."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id",)

    benchmark: str = Field(description=_BENCHMARK)
    night: int | None = Field(description=_NIGHT)
    started_at: datetime = Field(description=_STARTED)
    status: RunStatus = Field(description="How it ended.")
    runs: int = Field(description="1, and one more for each redo.")
    version: int | None = Field(description="Its release; the last, if it was redone.")
    release_status: ReleaseStatus | None = Field(description=_STATUS_NOW)
    items: int = Field(description="The items in that release.")
    new_items: int = Field(description="Those that the night made.")
    calls: int = Field(description="Replies bought, and tries that gave none but may have been billed.")
    unpriced_calls: int = Field(description="Replies whose price is unknown, and so not in `usd`.")
    usd: float | None = Field(description="The cost in dollars; NULL if there were calls and none had a price.")
    usd_per_item: float | None = Field(description="`usd / items`.")
    usd_per_new_item: float | None = Field(description="`usd / new_items`; NULL if there are none.")


class ModelTrend(Row):
    """Each model's rating and accuracy on each night that made a release. Of a redone night, only the redo counts."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "night", "model")

    benchmark: str = Field(description=_BENCHMARK)
    night: int = Field(description="The benchmark's first, second, third night.")
    started_at: datetime = Field(description="When the night first began (UTC).")
    version: int = Field(description="Its release.")
    release_status: ReleaseStatus = Field(description=_STATUS_NOW)
    model: str = Field(description="The model.")
    series: str = Field(description="The name under which it was first rated. A rename keeps it.")
    rating: float | None = Field(description="On the linked scale, which holds still while the benchmark hardens.")
    rating_low: float | None = Field(description="The lower end of its 95% interval.")
    rating_high: float | None = Field(description="The upper end.")
    scale: int | None = Field(description="Ratings compare only within one scale.")
    changed: bool = Field(description="Whether the model behind the name was found to have changed that night.")
    accuracy: float | None = Field(description="On the release, 0 to 1. It falls as the benchmark hardens.")
    accuracy_low: float | None = Field(description="The lower end of its 95% interval.")
    accuracy_high: float | None = Field(description="The upper end.")
    seed_accuracy: float | None = Field(description="On the seeds of the same items.")
