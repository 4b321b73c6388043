"""Settings for robustness, exposure and traces."""

from typing import Literal

from pydantic import Field

from . import Section

Period = Literal["day", "week", "month"]


class Portfolio(Section):
    """The evidence that is gathered beside the scores."""

    noticeable: float = Field(0.03, gt=0, lt=1, description="The least gap that matters to you; 0.03 is three points.")
    operators: list[str] | None = Field(None, description="The operators that perturb; by default the computed.")
    wordings: dict[str, str] | None = Field(None, description="Named prompt templates, in place of the bundled ones.")
    period: Period = Field("week", description="What the rates of traces are grouped by: day, week or month.")
    day_first: bool | None = Field(None, description="Whether a trace's 03/04/2026 is in April; inferred if unset.")
    systems: dict[str, str] = Field(
        default_factory=dict, description="The model that stands for a system in the traces, where the names differ."
    )
