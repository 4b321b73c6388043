"""The tables of releases. Their rows are never redone: a rerun makes a new release in a new run."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row
from .items import HoldsItem


class ReleaseRow(Row):
    """Each numbered release of a benchmark."""

    table: ClassVar[str] = "releases"
    unique: ClassVar[tuple[str, ...]] = ("benchmark", "version")

    benchmark: str = Field(description="The benchmark.")
    version: int = Field(description="1, 2, 3 and so on.")
    status: Literal["published", "held"] = Field(description="Only a published release can be the current one.")
    reason: str | None = Field(description="Why it is held.")
    created_at: datetime = Field(description="When it was made (UTC).")
    items: int = Field(description="Items in it.")
    seeds: int = Field(description="Seeds in the source.")
    partial: bool = Field(description="Whether a limit or the budget left seeds untried.")
    degraded: str | None = Field(description="The lost models or failed calls, if there were any.")
    path: str = Field(description="Its JSONL file, relative to the warehouse.")
    digest: str = Field(description="The file's SHA-256.")


class ReleasedItemRow(HoldsItem):
    """The items of each release, with their lineage and evidence."""

    table: ClassVar[str] = "released_items"
    unique: ClassVar[tuple[str, ...]] = ("id",)
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"seed_id": (("items", "id"),)}

    benchmark: str = Field(description="The benchmark.")
    version: int = Field(description="The release.")
    seed_id: str = Field(description="The seed that it comes from.")
    operator: str = Field(description="The operator that made it.")
    ability: str | None = Field(description="The ability that it tests.")
    evidence: dict[str, Any] = Field(description="How its key was established, and who agreed.")
