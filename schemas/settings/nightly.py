"""Settings for nights and their releases."""

from typing import Any, Literal

from pydantic import Field, field_validator

from . import Section


class Hold(Section):
    """A release is held when it is worse than the last by more than a limit. 1 switches a check off."""

    smaller: float = Field(0.2, ge=0, le=1, description="Share of the items that may be lost.")
    easier: float = Field(0.01, ge=0, le=1, description="Lower 95% bound on the rise in mean accuracy.")
    less_separating: float = Field(0.01, ge=0, le=1, description="Lower 95% bound on the fall in separability.")
    more_invalid: float = Field(0.05, ge=0, le=1, description="Lower 95% bound on the rise in broken candidates.")
    more_dishonest: float = Field(0.01, ge=0, le=1, description="Rise in the lower 99.5% bound on dishonest keys.")


class Nightly(Section):
    saturated: float = Field(0.8, gt=0, le=1, description="An item is saturated once this share of the pool solves it.")
    max_age: int = Field(90, ge=1, description="An item is too old this many releases after its first.")
    turnover: float = Field(
        0.2, ge=0, le=1, description="The largest share of items that one night replaces as exported, saturated or old."
    )
    publish: Literal["auto", "review"] = Field("auto", description="With `review`, each release waits for a person.")
    hold: Hold = Hold.model_validate({})
    private: float = Field(
        0.2, ge=0, lt=1, description="Share of the items in the private split; `evolve` alone makes one only if set."
    )
    private_for: int = Field(30, ge=1, description="Releases after which a private item gives way to a new one.")
    barred: list[str] = Field(default_factory=list, description="Models that never receive a private item.")
    anchors: int = Field(200, ge=0, description="Items that carry the scale of the ratings from night to night.")
    canary: str | None = Field(None, min_length=8, description="Marks the data; by default one is made and kept.")
    stale_hours: float = Field(36, gt=0, description="`runs --check` fails when the current release is older.")

    @field_validator("barred", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class ReleaseSettings(Section):
    metadata: list[str] = Field(
        default_factory=list,
        description="The items' extra columns, such as `subject`, that release files, exports and reports may hold.",
    )

    @field_validator("metadata", mode="before")
    @classmethod
    def _split_names(cls, given: Any) -> Any:
        return [name.strip() for name in given.split(",")] if isinstance(given, str) else given
