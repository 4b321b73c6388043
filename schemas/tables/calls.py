"""The ledger of calls."""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from ..calls import Finish
from .base import Row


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
    finish: Finish = Field(description="stop, length, refused, tool_calls, or error for a call that failed.")
    error: str | None = Field(description="Why the call failed.")
    tries: int = Field(description="Requests sent, retries included.")
    input_tokens: int | None = Field(description="Prompt tokens.")
    output_tokens: int | None = Field(description="Completion tokens, reasoning included.")
    usd: float | None = Field(description="The cost in dollars; NULL where the price is unknown.")
    seconds: float = Field(description="How long the last try took.")
    called_at: datetime = Field(description="When the reply arrived (UTC).")
