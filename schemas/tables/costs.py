"""The ledger of calls, summed."""

from typing import ClassVar

from pydantic import Field

from .base import Row


class CostRow(Row):
    """`calls` summed by run, stage and model, as of the last time that any run ended. Far quicker over many nights."""

    table: ClassVar[str] = "costs"
    grain: ClassVar[tuple[str, ...] | None] = ("run_id", "stage", "model", "provider")

    stage: str = Field(description="The stage that made the calls.")
    model: str = Field(description="The model's name in the config.")
    provider: str = Field(description="Who received the prompts.")
    calls: int = Field(description="Replies bought, and tries that gave none but may have been billed.")
    failed_calls: int = Field(description="Calls that failed for good.")
    unpriced_calls: int = Field(description="Replies whose price is unknown, and so not in `usd`.")
    input_tokens: int = Field(description="Prompt tokens.")
    output_tokens: int = Field(description="Completion tokens, reasoning included.")
    usd: float | None = Field(description="The cost in dollars; NULL if no call had a price.")
