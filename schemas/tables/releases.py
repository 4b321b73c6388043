"""The tables of releases. Their rows are never redone: a rerun makes a new release in a new run."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import HoldsItem

ReleaseStatus = Literal["published", "waiting", "held", "withdrawn"]


class ReleaseRow(Row):
    """Each numbered release as it was made. `releases` has its status now."""

    table: ClassVar[str] = "releases_as_made"
    unique: ClassVar[tuple[str, ...]] = ("benchmark", "version")
    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "version")

    benchmark: str = Field(description="The benchmark.")
    version: int = Field(description="1, 2, 3 and so on.")
    status: ReleaseStatus = Field(
        description="published, waiting (for review), held or withdrawn. The last published one is current."
    )
    reason: str | None = Field(description="Why it has that status.")
    created_at: datetime = Field(description="When it was made (UTC).")
    items: int = Field(description="Items in it, the private ones included.")
    seeds: int = Field(description="Seeds in the source.")
    partial: bool = Field(description="Whether a limit or the budget left seeds without an item.")
    degraded: str | None = Field(description="The lost models or failed calls, if there were any.")
    path: str = Field(description="The JSONL file of its public items, relative to the warehouse.")
    digest: str = Field(description="The file's SHA-256.")
    private_items: int = Field(0, description="Items in its private split.")
    base_version: int | None = Field(None, description="The release that it carries on from.")
    canary: str = Field("", description="The string that marks the benchmark's data.")


class ReleasedItemRow(HoldsItem):
    """The items of each release, with their lineage and evidence."""

    table: ClassVar[str] = "released_items"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "version", "id")
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"seed_id": (("items", "id"),)}

    benchmark: str = Field(description="The benchmark.")
    version: int = Field(description="The release.")
    seed_id: str = Field(description="The seed that it comes from.")
    operator: str = Field(description="The operator that made it.")
    ability: str | None = Field(description="The ability that it tests.")
    evidence: dict[str, Any] = Field(description="How its key was established, and who agreed.")
    first_version: int = Field(1, description="The release in which it first appeared.")
    parent_id: str | None = Field(None, description="The item of the same seed that it replaced.")
    panel: list[str] = Field(default_factory=list, description="The models that could take part in selecting it.")
    private: bool = Field(False, description="Whether it is in the release's private split.")
    level: int | None = Field(None, description="A family's level, or the parts in a chain or combination.")
    parts: list[str] | None = Field(None, description="All the seeds in a chain or combination.")

    @property
    def seeds(self) -> list[str]:
        return self.parts or [self.seed_id]


class ReleaseDecisionRow(Row):
    """Each time that a person published or withdrew a release. The latest applies."""

    table: ClassVar[str] = "release_decisions"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "benchmark", "version")

    benchmark: str = Field(description="The benchmark.")
    version: int = Field(description="The release.")
    status: Literal["published", "withdrawn"] = Field(description="published or withdrawn.")
    reason: str | None = Field(description="The reason given.")
    decided_at: datetime = Field(description="When (UTC).")


class DisclosureRow(Row):
    """Each time that a released item was exported, or flagged as leaked. Either makes it exposed."""

    table: ClassVar[str] = "disclosures"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "benchmark", "item_id")

    benchmark: str = Field(description="The benchmark.")
    item_id: str = Field(description="The item.")
    how: Literal["exported", "flagged"] = Field(description="exported or flagged.")
    detail: str | None = Field(description="Where it went, or the reason given.")
    disclosed_at: datetime = Field(description="When (UTC).")


class ReleaseNow(ReleaseRow):
    """Each numbered release of a benchmark, with its status now."""


class CurrentItem(ReleasedItemRow):
    """The items of each benchmark's live release, the private ones included."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "id")


class SeenBy(Row):
    """Which provider has seen which released item. That alone does not make it exposed."""

    grain: ClassVar[tuple[str, ...] | None] = ("benchmark", "item_id", "provider", "model")

    benchmark: str = Field(description="The benchmark.")
    item_id: str = Field(description="The released item.")
    provider: str = Field(description="Who received it, or wrote it: a LiteLLM provider, a host, or `local`.")
    model: str = Field(description="The model's name in the config.")
    first_seen: datetime = Field(description="The first such call (UTC), which `run_id` made.")
    last_seen: datetime = Field(description="The latest (UTC).")
