"""The tables that record how a run went."""

from datetime import UTC, datetime
from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row

RunStatus = Literal["running", "done", "degraded", "partial", "stopped", "failed", "interrupted"]
StageStatus = Literal["pending", "done", "degraded", "waiting", "stopped", "failed", "interrupted"]


def now() -> datetime:
    """The time as the warehouse stores it: UTC, without a zone."""
    return datetime.now(UTC).replace(tzinfo=None)


class RunRow(Row):
    """Each run, in its latest state."""

    table: ClassVar[str] = "runs"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id",)

    benchmark: str = Field(description="The config's name.")
    flow: str = Field(description="evolve, evaluate, nightly and so on.")
    status: RunStatus = Field(description="running, done, degraded, partial, stopped, failed or interrupted.")
    started_at: datetime = Field(description="When the run began (UTC).")
    finished_at: datetime | None = Field(default=None, description="When its latest attempt ended (UTC).")
    error: str | None = Field(default=None, description="Why it did not finish.")
    parent_id: str | None = Field(
        default=None, description="The run that this one redoes, whose release stays as it was."
    )
    config: dict[str, Any] = Field(description="The settings in force.")
    config_path: str | None = Field(default=None, description="The config file.")
    config_file: dict[str, Any] = Field(description="The file's settings when last read, so that edits are noticed.")
    arguments: dict[str, Any] = Field(description="The flow's own arguments.")
    former_models: dict[str, Any] = Field(description="Model entries since corrected, whose calls still count.")
    fresh: dict[str, Any] = Field(description="For each stage rerun with `--fresh`, the label added to its draws.")
    random_seed: int = Field(description="The seed of every random draw.")
    prompt_hashes: dict[str, Any] = Field(description="A digest of each prompt template, each plug-in and the grader.")
    package_version: str = Field(description="Benchwright's version.")


class StageRow(Row):
    """Each stage of each run, in its current attempt."""

    table: ClassVar[str] = "stages"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "stage", "batch")

    stage: str = Field(description="The stage's name, with its round.")
    batch: int = Field(description="The batch of seeds, or 0 for a stage of the whole run.")
    position: int = Field(description="Orders a run's stages.")
    attempt: int = Field(description="1, and one more each time that the stage is redone.")
    status: StageStatus = Field(
        description="done, degraded, waiting (for budget), stopped, failed, interrupted, pending."
    )
    started_at: datetime = Field(description="When the attempt began (UTC).")
    seconds: float = Field(default=0, description="How long it took.")
    rows: int = Field(default=0, description="Rows written.")
    calls: int = Field(default=0, description="Replies bought.")
    replayed: int = Field(default=0, description="Replies taken from the journal.")
    failed_calls: int = Field(default=0, description="Calls that failed for good.")
    error: str | None = Field(default=None, description="What went wrong or is missing.")


class CheckRow(Row):
    """Each quality check of each stage."""

    table: ClassVar[str] = "checks"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "stage", "batch", "name")

    stage: str = Field(description="The stage that was checked.")
    batch: int = Field(description="Its batch.")
    name: str = Field(description="The check.")
    observed: float | None = Field(description="The value found; NULL where there was nothing to check.")
    threshold: float = Field(description="The limit.")
    passed: bool | None = Field(description="Whether the value is within the limit; NULL if it was not measured.")
    blocking: bool = Field(description="Whether a failure stops the run.")
    query: str | None = Field(description="SQL that shows the rows behind the value.")
    meaning: str | None = Field(default=None, description="What its failure means; NULL unless it failed.")
    attempt: int | None = Field(default=None, description="The stage's attempt.")
    suite: str | None = Field(
        default=None, description="A team's suite, `rates`, or `table-` and the name of the table."
    )
    checked_table: str | None = Field(default=None, description="The table whose rows were validated; NULL for a rate.")
    expectation: dict[str, Any] | None = Field(default=None, description="The expectation's `type` and `kwargs`.")
    rows: int | None = Field(default=None, description="The rows or values that were checked.")
    failing_rows: int | None = Field(default=None, description="Those that broke an expectation on single rows.")


class FailedRow(Row):
    """The rows that broke a team's expectation."""

    table: ClassVar[str] = "failed_rows"

    stage: str = Field(description="The stage that wrote the row.")
    batch: int = Field(description="Its batch.")
    name: str = Field(description="The check.")
    checked_table: str = Field(description="The row's table.")
    row_key: str = Field(description="The values of that table's key, joined by `, `; or else the row's number.")
    content: dict[str, Any] = Field(description="The whole row.")


class _OfAttempt(Row):
    benchmark: str | None = Field(description="The benchmark; NULL for a record of an export or a decision.")
    attempt_id: str = Field(description="The attempt. The names of its files in `store/` start with this.")
    superseded: bool = Field(description="Whether the stage was redone since, so that no other view shows its rows.")


class StageHistory(StageRow, _OfAttempt):
    """Every attempt at every stage, once: also those that failed or were redone, and not those that a redo copied."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "attempt_id")


class CheckHistory(CheckRow, _OfAttempt):
    """Every check of every attempt, once: also a gate that failed and was then loosened."""

    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "attempt_id", "name")


class FailedRowHistory(FailedRow, _OfAttempt):
    """The rows that broke a team's expectation, in any attempt: the first 1,000 of each check."""


class SetAsideRow(Row):
    """Rows that could not be used, each with its reason."""

    table: ClassVar[str] = "set_aside"

    stage: str = Field(description="The stage that met the row.")
    place: str = Field(description="The file and line, or the table.")
    reason: str = Field(description="What is wrong with it.")
    content: str = Field(description="The row, as text.")
