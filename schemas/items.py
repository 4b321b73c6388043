"""A benchmark item."""

from string import ascii_uppercase
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .kinds import KINDS, kind_of

LETTERS = ascii_uppercase


class Item(BaseModel):
    """One question with its key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = Field(min_length=1, description="Names the item within its set.")
    question: str = Field(min_length=1, description="The question, without its options.")
    answer: str = Field(description="The key: a letter for a choice, yes or no, refuse or comply, or else the value.")
    kind: str = Field(
        description="numeric, choice, multi_choice, boolean, text, literal, code, sql, behaviour, or a plug-in's kind."
    )
    choices: list[str] | None = Field(default=None, description="The options' texts, in letter order.")
    context: str | None = Field(default=None, description="A passage to read first; for a behaviour item, the policy.")
    solution: str | None = Field(default=None, description="The worked solution or equation.")
    aliases: list[str] | None = Field(default=None, description="Other answers that count as right.")
    tolerance: float | None = Field(default=None, ge=0, description="How far a numeric answer may lie from the key.")
    rubric: str | None = Field(default=None, description="What a judge looks for in an open answer.")
    tests: str | None = Field(default=None, description="For code: Python that raises unless the solution is right.")
    entry_point: str | None = Field(default=None, description="For code: the function that the tests call.")
    database: str | None = Field(default=None, description="For SQL: a SQLite or DuckDB file, or a `.sql` dump.")
    match_case: bool | None = Field(
        default=None, description="Whether case counts in a text; by default the key decides."
    )
    metadata: dict[str, Any] = Field(default_factory=dict, description="Anything else that the source held.")

    @model_validator(mode="after")
    def _key_fits_kind(self) -> Self:
        if type(self) is Item and self.kind not in KINDS:  # A stored row opens without its plug-in.
            raise ValueError(KINDS.missing(self.kind))
        if self.kind in KINDS:
            kind_of(self).check(self)
        return self

    @property
    def answer_text(self) -> str:
        """The key as a person would say it: the option's text for a choice."""
        if not self.choices:
            return self.answer
        return dict(zip(LETTERS, self.choices, strict=False)).get(self.answer, self.answer)
