"""The tables of audit and review."""

from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row

Decision = Literal["accept", "reject", "rekey", "edit", "undecided"]
Drawn = Literal["random", "doubtful", "named"]
Finding = Literal["sound", "wrong_key", "ill_posed"]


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


class FindingRow(Row):
    """What each judge of an audit made of each item that it checked."""

    table: ClassVar[str] = "findings"
    unique: ClassVar[tuple[str, ...]] = ("item_id", "judge")

    item_id: str = Field(description="The item.")
    judge: str = Field(description="The judge.")
    finding: Finding | None = Field(
        description="sound, wrong_key or ill_posed; NULL if the reply failed, was unreadable or contradicted itself."
    )
    answer: str | None = Field(description="The judge's own answer.")
    reasoning: str | None = Field(description="Its reasoning, or else the unreadable reply or the error.")


class ReviewRow(Row):
    """Each decision of a reviewer. The latest on a fingerprint applies."""

    table: ClassVar[str] = "reviews"
    unique: ClassVar[tuple[str, ...]] = ("item_id",)

    item_id: str = Field(description="The item.")
    reviewed_run: str = Field(description="The run that holds the item.")
    drawn: Drawn = Field(description="Why it came up: random (the sample), doubtful, or named by the reviewer.")
    decision: Decision = Field(description="`undecided` takes an earlier decision back, or only carries a note.")
    answer: str = Field(description="The key that the reviewer saw; for a choice, the option's text.")
    new_answer: str | None = Field(description="The reviewer's key, in the same form.")
    note: str | None = Field(description="The reviewer's note.")
    reviewer: str | None = Field(description="The reviewer's name, if one was given.")
    decided_at: datetime = Field(description="When the decision was recorded (UTC).")
    fingerprint: str = Field(description="A digest of the item's content and key.")
    new_fingerprint: str | None = Field(description="The same, with the reviewer's key.")
    edited: dict[str, Any] | None = Field(default=None, description="For an edit, the fields that it changes.")
