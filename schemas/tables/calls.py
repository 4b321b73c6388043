"""The ledger of calls."""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from ..calls import Finish
from .base import Row

REPLAYED_DRAW = "retire"
"""Starts the `draw` of the calls that a night replays from any earlier one."""


class CallRow(Row):
    """Each call made to a model, once: the cache, the resume point and the cost ledger."""

    table: ClassVar[str] = "calls"

    key: str = Field(description="Digest of the model, endpoint, messages, parameters, sample and draw.")
    stage: str = Field(description="The stage that made the call.")
    model: str = Field(description="The model's name in the config.")
    provider: str = Field(description="Who received the prompt: a LiteLLM provider, a host, or `local`.")
    draw: str = Field(description="The label that keeps fresh samples apart.")
    sample: int = Field(description="The sample index.")
    subject: str | None = Field(description="The id of the item that the call was about.")
    prompt: str | None = Field(description="The messages, as JSON.")
    reply: str | None = Field(description="The reply's text.")
    reasoning: str | None = Field(description="Reasoning that the provider sent apart from the text.")
    tool_calls: str | None = Field(description="The tools that the reply called, as JSON.")
    finish: Finish = Field(
        description="stop, length, tool_calls, refused (by the model), filtered (by its provider), error (a call that "
        "failed), or no_reply: one try that gave nothing but may have been billed, at what the budget counts for it."
    )
    error: str | None = Field(description="Why it failed, the filter's category, or why a cut-off got no more room.")
    tries: int = Field(description="Requests sent for the call so far, retries included.")
    input_tokens: int | None = Field(description="Prompt tokens.")
    output_tokens: int | None = Field(description="Completion tokens, reasoning included.")
    usd: float | None = Field(description="The cost in dollars; NULL where the price is unknown.")
    seconds: float = Field(description="How long the last try took.")
    called_at: datetime = Field(description="When the reply arrived (UTC).")
    max_tokens: int | None = Field(default=None, description="The room that the reply was given.")
    reasoning_tokens: int | None = Field(default=None, description="Tokens of reasoning, where they are known.")
    settings: str | None = Field(
        default=None, description="The settings that were really sent, in the provider's own names, as JSON."
    )
    batch_id: str | None = Field(default=None, description="The provider's batch, or the result file, that it came in.")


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
