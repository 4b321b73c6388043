"""A call to a model, as the stages see it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, fields
from operator import add, attrgetter, sub
from typing import Any, Literal

Message = dict[str, Any]
"""One chat message in OpenAI's shape."""

Finish = Literal["stop", "length", "refused", "filtered", "tool_calls", "error", "no_reply"]
"""`refused` is the model's own refusal and `filtered` its provider's. `no_reply` is only ever in the ledger."""

SOLVER_ROOM = 2048
"""The default of `solver.max_tokens` and `play.max_tokens`. Any other value is the user's limit, and is kept to."""


@dataclass(slots=True)  # A frozen one takes far longer to make, and each call makes two.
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
    """Room for the answer alone. The client adds room to think, unless the model is embedded or `fixed_room` is set."""
    schema: dict[str, Any] | None = None
    """A JSON schema for the reply, enforced where the provider can."""
    tools: list[dict[str, Any]] | None = None
    stage: str = ""
    """For the ledger only, like `subject`: neither is part of the key."""
    subject: str | None = None
    """The id of the item that the call is about."""
    facts: dict[str, Any] | None = None
    """What the prompt was made from, with the key. Only a mock model is told; it is never sent or stored."""
    fixed_room: bool = False
    may_cut_off: bool = False
    """Only the start of the reply matters, so a cut-off is no fault."""
    reuse: bool = False
    """Whether any earlier run's reply will do."""
    batchable: bool = False
    """Whether the reply may take hours, through a provider's batch API."""
    reask: bool = False
    """Whether it repeats a request whose reply could not be read."""
    readable: "Callable[[Reply], bool] | None" = None
    """Given with the last try at a structured reply, so that the stage can count those that stay unreadable."""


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
    """Why the call failed, or the category of the filter that stopped it."""
    replayed: bool = False
    carried: dict[str, Any] = field(default_factory=dict)
    """Reasoning and signatures that the provider wants back in the message that holds these tool calls."""


@dataclass(slots=True)
class BatchNote:
    """A batch of one model's calls. It is stored before the batch is sent, so that none is ever sent twice."""

    token: str
    """Ours. Each line's `custom_id` is this and the call's key."""
    model: str
    in_files: bool
    rooms: dict[str, int]
    """Each call's `max_tokens`, by its key."""
    settings: dict[str, str]
    """What each call was sent with, as JSON, by its key."""
    sent_at: float
    id: str | None = None
    """The provider's, once it has answered."""


Ask = Callable[[Request], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Spend:
    """What counts against the budget. `usd` covers the priced calls only."""

    calls: int = 0
    tokens: int = 0
    usd: float = 0.0
    unpriced: int = 0
    no_reply: int = 0
    """Of the calls, the tries that gave no reply but may have been billed."""
    no_reply_usd: float = 0.0

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(*map(add, _parts(self), _parts(other)))

    def __sub__(self, other: "Spend") -> "Spend":
        return Spend(*map(sub, _parts(self), _parts(other)))

    @classmethod
    def of_call(cls, finish: Finish, input_tokens: int | None, output_tokens: int | None, usd: float | None) -> "Spend":
        if finish == "error":
            return cls()
        lost = finish == "no_reply"
        tokens = (input_tokens or 0) + (output_tokens or 0)
        return cls(1, tokens, usd or 0.0, int(usd is None), int(lost), (usd or 0.0) * lost)


_parts = attrgetter(*(part.name for part in fields(Spend)))
