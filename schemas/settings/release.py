"""Settings for what leaves the warehouse."""

from typing import Any

from pydantic import Field, field_validator

from . import Section


class ReleaseSettings(Section):
    metadata: list[str] = Field(
        default_factory=list,
        description="The items' extra columns, such as `subject`, that release files, exports and reports may hold.",
    )

    @field_validator("metadata", mode="before")
    @classmethod
    def _split_names(cls, given: Any) -> Any:
        return [name.strip() for name in given.split(",")] if isinstance(given, str) else given
