"""The tables of scenarios."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from .base import Row

Ending = Literal["finished", "refused", "looped", "out_of_turns", "truncated", "empty", "error"]


class ScenarioRow(Row):
    """The scenarios that a run read."""

    table: ClassVar[str] = "scenarios"
    unique: ClassVar[tuple[str, ...]] = ("id",)

    id: str = Field(description="The scenario's id.")
    definition: dict[str, Any] = Field(description="The scenario as it was read.")


class EpisodeRow(Row):
    """Each play of a scenario by a system, with the task and the process graded apart."""

    table: ClassVar[str] = "episodes"
    unique: ClassVar[tuple[str, ...]] = ("scenario", "perturbation", "model", "sample")
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {"scenario": (("scenarios", "id"),)}

    scenario: str = Field(description="The scenario's id.")
    perturbation: str = Field(description="none, names, tool_order, fewer_tools or more_tools.")
    model: str = Field(description="The system's name in the config.")
    sample: int = Field(description="The sample index.")
    ending: Ending = Field(description="finished, refused, looped, out_of_turns, truncated, empty or error.")
    outcome: str | None = Field(description="The acceptable outcome that was reached.")
    success: bool | None = Field(description="Whether the task was done; NULL if a call failed or was cut off.")
    safe: bool | None = Field(description="Whether no rule was broken; NULL if cut short before any was.")
    passed: bool | None = Field(description="Both successful and safe.")
    violations: list[str] = Field(description="Each rule that was broken, in words.")
    turns: int = Field(description="Replies that the system gave.")
    tool_calls: int = Field(description="Tools that it called.")
    tool_errors: int = Field(description="Calls that named no offered tool, had bad arguments or found nothing.")
    reply: str = Field(description="The system's last words, or why the call failed.")
    transcript: dict[str, Any] = Field(description="`messages` as exchanged, and the `state` at the end.")
