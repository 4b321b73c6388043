"""A call to a model, as the stages see it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Message = dict[str, Any]
"""One chat message in OpenAI's shape."""

Finish = Literal["stop", "length", "refused", "tool_calls", "error"]


@dataclass(frozen=True, slots=True)
class Request:
    """What to ask. Equal requests are one purchase; another `draw` or `sample` is a fresh one."""

    model: str
    """The model's name in the config."""
    messages: list[Message]
    draw: str
    """A label for the draw, such as `probe` or `generate:2026-12-25`."""
    sample: int = 0
    temperature: float | None = None
    max_tokens: int = 1024
    schema: dict[str, Any] | None = None
    """A JSON schema for the reply, enforced where the provider can."""
    tools: list[dict[str, Any]] | None = None
    stage: str = ""
    """For the ledger only, like `subject`: neither is part of the key."""
    subject: str | None = None
    """The id of the item that the call is about."""


@dataclass(frozen=True, slots=True)
class Reply:
    """What came back. A call that failed for good is a reply whose `finish` is `error`."""

    key: str
    finish: Finish
    text: str = ""
    reasoning: str = ""
    """Reasoning that the provider sent apart from the text."""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
    replayed: bool = False


Ask = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Spend:
    """What has been bought. `usd` covers the priced calls only."""

    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls, self.tokens + other.tokens, self.usd + other.usd, self.unpriced + other.unpriced
        )

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls - other.calls, self.tokens - other.tokens, self.usd - other.usd, self.unpriced - other.unpriced
        )
