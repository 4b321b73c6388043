"""The tables of audit and review."""

from datetime import datetime
from typing import ClassVar, Literal

from pydantic import Field

from .base import Row

Decision = Literal["accept", "reject", "rekey"]
Drawn = Literal["random", "doubtful"]


class SuspectRow(Row):
    """Each audited item, with how likely it is to be broken."""

    table: ClassVar[str] = "suspects"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    audited_run: str = Field(description="The run that holds the responses.")
    rank: int = Field(description="1 is the most suspect.")
    suspicion: float = Field(description="The chance that it is broken, 0 to 1.")
    suggested_answer: str | None = Field(description="The key that the evidence points to, if there is one.")
    reason: str = Field(description="The evidence, in words.")
    confirmed: bool | None = Field(description="Whether most judges found it broken; NULL if unheard or undecided.")
    fingerprint: str | None = Field(description="A digest of the item's content and key; NULL if only its id is known.")


class ReviewRow(Row):
    """Each decision of a reviewer. The latest on a fingerprint stands."""

    table: ClassVar[str] = "reviews"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    reviewed_run: str = Field(description="The run that holds the item.")
    drawn: Drawn = Field(description="random, if it is in the sample that measures the invalid rate, or doubtful.")
    decision: Decision = Field(description="accept, reject or rekey.")
    answer: str = Field(description="The key that the reviewer saw; for a choice, the option's text.")
    new_answer: str | None = Field(description="The reviewer's key, in the same form.")
    note: str | None = Field(description="The reviewer's note.")
    reviewer: str | None = Field(description="The reviewer's name, if one was given.")
    decided_at: datetime = Field(description="When the decision was recorded (UTC).")
    fingerprint: str = Field(description="A digest of the item's content and key.")
    new_fingerprint: str | None = Field(description="The same, with the reviewer's key.")
