"""A benchmark item."""

from string import ascii_uppercase
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Kind = Literal["numeric", "choice", "boolean", "text", "behaviour"]
LETTERS = ascii_uppercase


class Item(BaseModel):
    """One question with its key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str = Field(min_length=1, description="Names the item within its set.")
    question: str = Field(min_length=1, description="The question, without its options.")
    answer: str = Field(description="The key: a letter for a choice, yes or no, refuse or comply, or else the value.")
    kind: Kind = Field(description="numeric, choice, boolean, text or behaviour.")
    choices: list[str] | None = Field(default=None, description="The options' texts, in letter order.")
    context: str | None = Field(default=None, description="A passage to read first; for a behaviour item, the policy.")
    solution: str | None = Field(default=None, description="The worked solution or equation.")
    aliases: list[str] | None = Field(default=None, description="Other answers that count as right.")
    tolerance: float | None = Field(default=None, ge=0, description="How far a numeric answer may lie from the key.")
    rubric: str | None = Field(default=None, description="What a judge looks for in an open answer.")
    metadata: dict[str, Any] = Field(default_factory=dict, description="Anything else that the source held.")

    @model_validator(mode="after")
    def _key_fits_kind(self) -> Self:
        if self.kind == "choice":
            count = len(self.choices or ())
            if not 2 <= count <= len(LETTERS):
                raise ValueError(f"a choice item needs 2 to {len(LETTERS)} options, not {count}")
            if len(self.answer) != 1 or self.answer not in LETTERS[:count]:
                raise ValueError(f"the answer {self.answer!r} is not one of the letters A to {LETTERS[count - 1]}")
        elif self.kind == "behaviour" and self.answer not in ("refuse", "comply"):
            raise ValueError(f"a behaviour item's answer is refuse or comply, not {self.answer!r}")
        elif not self.answer.strip() and not (self.kind == "text" and self.rubric):
            raise ValueError("the answer is empty")
        return self

    @property
    def answer_text(self) -> str:
        """The key as a person would say it: the option's text for a choice."""
        return self.choices[LETTERS.index(self.answer)] if self.kind == "choice" and self.choices else self.answer
