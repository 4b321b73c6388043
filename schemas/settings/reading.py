"""Settings for reading a benchmark or responses that were made elsewhere."""

from typing import Literal

from pydantic import ConfigDict, Field, field_validator

from . import Section


class Reading(Section):
    """How to read a file where its own shape does not settle it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)  # A column's position, or a sheet named 2024.

    columns: dict[str, str] = Field(
        default_factory=dict,
        description="Maps a field, such as `question`, to a column's name, a dotted path or a position from 1. "
        "Commas list several columns for `choices`; an empty name leaves the field unread.",
    )
    kind: str | None = Field(default=None, description="The kind of every item; inferred if unset.")
    answer: str | None = Field(default=None, description="The key of every row that has none, such as `refuse`.")
    rubric: str | None = Field(default=None, description="The rubric of every open question that has none.")
    answer_base: int | None = Field(default=None, ge=0, le=1, description="The number of the first option: 0 or 1.")
    answer_is: Literal["letter", "number", "text"] | None = Field(
        default=None, description="Whether a choice's key is its option's letter, number or text; inferred if unset."
    )
    shuffle: bool | None = Field(
        default=None, description="Whether to shuffle options; by default only if nearly every key has one place."
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark, for keys such as `1,250`.")
    match_case: bool | None = Field(
        default=None, description="Whether case counts in text answers; by default only in keys such as `Co` and code."
    )
    separator: str | None = Field(
        default=None, min_length=1, description="What divides the options or aliases in one cell."
    )
    header: bool | None = Field(default=None, description="False if a table has no header row; inferred if unset.")
    encoding: str = Field(default="utf-8", description="The encoding of a text file, such as `cp1252` or `utf-16`.")
    sheet: str | None = Field(default=None, description="The sheet of a workbook; needed if several hold data.")
    records: str | None = Field(
        default=None, description="The dotted path of the rows in a JSON object with several lists."
    )
    split: str | None = Field(
        default=None, description="The split of a folder or Hugging Face data set; `test` if it has one."
    )
    subset: str | None = Field(
        default=None, description="The configuration of a Hugging Face data set that has several."
    )
    models: list[str] | None = Field(
        default=None, description="In a table of responses with one column a model, those columns; `*` is a wildcard."
    )
    cells: Literal["reply", "correct"] | None = Field(
        default=None, description="What those columns hold; inferred if unset."
    )
    score: str | None = Field(
        default=None, description="In a harness's log with several, the metric, filter or scorer to read."
    )

    @field_validator("answer", mode="before")
    @classmethod
    def _yes_is_a_word(cls, value: object) -> object:
        return ("yes" if value else "no") if isinstance(value, bool) else value

    @field_validator("models", mode="before")
    @classmethod
    def _split_names(cls, value: object) -> object:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value
