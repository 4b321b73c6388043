"""A request made definite for one model: its settings, its key and its row in the ledger."""

from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import blake2b

import orjson

from ..schemas.calls import Reply, Request, Spend
from ..schemas.settings.models import ModelSpec, Price
from ..schemas.tables.calls import CallRow
from .prices import cost, estimate_tokens
from .text import to_json
from .transports.wire import Completion

# Chat templates, and the instructions that providers add for tools and schemas, are billed as prompt tokens.
_TEMPLATE_TOKENS, _TOOL_TOKENS = 64, 800


class Call:
    """One purchase. A cut-off reply's retry is another, with more `max_tokens`."""

    __slots__ = ("_digest", "_extras", "max_tokens", "prompt", "request", "sent", "temperature", "waiters")

    def __init__(self, request: Request, spec: ModelSpec, max_tokens: int) -> None:
        self.request, self.max_tokens = request, max_tokens
        temperature = request.temperature if spec.temperature is None else spec.temperature
        self.temperature = None if temperature is None else float(temperature)
        self.prompt = to_json(request.messages)
        self._extras = to_json([request.schema, request.tools]) if request.schema or request.tools else b""
        settings = [self.temperature, max_tokens, sorted(spec.params.items()), request.sample, request.draw]
        self._digest = blake2b(to_json([spec.model, settings]) + self.prompt + self._extras, digest_size=16).digest()
        self.sent = False
        """Whether a request is on the wire, and so perhaps being paid for."""
        self.waiters = 0

    def key(self, address: str) -> str:
        return blake2b(self._digest + address.encode(), digest_size=16).hexdigest()

    @property
    def seed(self) -> int:
        """31 bits, which every provider takes. The endpoint plays no part."""
        return int.from_bytes(self._digest[:4]) >> 1

    @property
    def room(self) -> int:
        """Bytes that its journal line is unlikely to pass."""
        return 2 * len(self.prompt) + 12 * min(self.max_tokens, 1 << 17) + 2048

    def worst_case(self, price: Price | None) -> Spend:
        """The most that it can cost: no tokenizer makes more than a token of a byte."""
        prompt = len(self.prompt) + _TEMPLATE_TOKENS + (len(self._extras) + _TOOL_TOKENS if self._extras else 0)
        return Spend(1, prompt + self.max_tokens, cost(price, prompt, self.max_tokens) or 0.0)


@dataclass(slots=True)
class Outcome:
    """How a call ended: with a completion, or an error."""

    completion: Completion | None = None
    error: str | None = None
    rejected: bool = False
    """The request itself is at fault, so sending it again cannot help."""
    tries: int = 0
    seconds: float = 0.0


def row_of(call: Call, key: str, provider: str, price: Price | None, outcome: Outcome) -> CallRow:
    request, done = call.request, outcome.completion
    input_tokens = output_tokens = usd = None
    if done:
        # A server that reports no usage must not blind the budget.
        input_tokens, output_tokens = done.input_tokens, done.output_tokens
        if input_tokens is None:
            input_tokens = estimate_tokens(request.messages)
        if output_tokens is None:
            said = {"content": done.reasoning + done.text, "tool_calls": done.tool_calls}
            output_tokens = min(estimate_tokens([said]), call.max_tokens)
        usd = cost(price, input_tokens, output_tokens)
    return CallRow(
        key=key,
        stage=request.stage,
        model=request.model,
        provider=provider,
        draw=request.draw,
        sample=request.sample,
        subject=request.subject,
        prompt=call.prompt.decode(),
        reply=done.text if done else None,
        reasoning=(done.reasoning or None) if done else None,
        tool_calls=to_json(done.tool_calls).decode() if done and done.tool_calls else None,
        finish=done.finish if done else "error",
        error=outcome.error,
        tries=outcome.tries,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        usd=usd,
        seconds=outcome.seconds,
        called_at=datetime.now(UTC).replace(tzinfo=None),
    )


def reply_of(row: CallRow, *, replayed: bool) -> Reply:
    tool_calls = orjson.loads(row.tool_calls) if row.tool_calls else []
    error = row.error if row.finish == "error" else None
    return Reply(row.key, row.finish, row.reply or "", row.reasoning or "", tool_calls, error, replayed)


def spend_of(row: CallRow) -> Spend:
    if row.finish == "error":
        return Spend()
    return Spend(1, (row.input_tokens or 0) + (row.output_tokens or 0), row.usd or 0.0, int(row.usd is None))
