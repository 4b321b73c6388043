"""A request made definite for one model: its settings, its key and its row in the ledger."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from hashlib import blake2b
from typing import Any

import orjson

from ..schemas.calls import Reply, Request, Spend
from ..schemas.settings.models import ModelSpec
from ..schemas.tables.calls import CallRow
from .prices import Rates, estimate_tokens
from .routes import route_of
from .text import to_json
from .transports.wire import Completion, Usage

# Chat templates, and the instructions that providers add for tools and schemas, are billed as prompt tokens.
_TEMPLATE_TOKENS, _TOOL_TOKENS = 64, 800
# Stored inside the first tool call, so that it is pruned with the rest of the reply's text.
_CARRIED = "message"


class Call:
    """One purchase. The retry of a reply that was cut off at `cut_off_at` tokens is another, at the next `step`.

    The key holds the room that was asked for and not the room that was given, which depends on what has been learnt.
    """

    def __init__(self, request: Request, spec: ModelSpec, step: int = 0, cut_off_at: int = 0) -> None:
        if spec.max_explanation and request.schema and "explanation" in (fields := request.schema["properties"]):
            fields = fields | {"explanation": {"type": "string", "maxLength": spec.max_explanation}}
            request = replace(request, schema=request.schema | {"properties": fields})
        self.request, self.cut_off_at = request, cut_off_at
        self.asked = spec.max_tokens or request.max_tokens
        self.keyed_room = self.asked * (2 if route_of(spec) == "local" else 4) ** step if step else self.asked
        self.max_tokens = self.want = self.modest = self.least = self.asked
        self.halved = False
        """Whether its room was cut on a guess, after a refusal that named no limit."""
        self.stream: bool | None = None
        """Set while it tries the other way than its model's."""
        self.tried_both_ways = False
        self.may_be_slow = False
        """Whether a try has timed out or broken, as a long reply that is not streamed does."""
        self.batched_as: dict[str, Any] | None = None
        self.room_at_most: int | None = None
        """What is left to try, once a batch has refused its room."""
        temperature = request.temperature if spec.temperature is None else spec.temperature
        self.temperature = None if temperature is None else float(temperature)
        self.prompt = to_json(request.messages)
        self._extras = to_json([request.schema, request.tools]) if request.schema or request.tools else b""
        settings = [self.temperature, self.keyed_room, sorted(spec.params.items()), request.sample, request.draw]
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
    def line_bytes(self) -> int:
        """Bytes that its journal line is unlikely to pass."""
        return 2 * len(self.prompt) + 12 * min(self.modest, 1 << 17) + 2048

    @property
    def most_input(self) -> int:
        """No tokenizer makes more than a token of a byte."""
        return len(self.prompt) + _TEMPLATE_TOKENS + (len(self._extras) + _TOOL_TOKENS if self._extras else 0)

    def worst_case(self, rates: Rates | None, room: int) -> Spend:
        usd = (self.most_input * max(rates.input, rates.cache_write) + room * rates.output) / 1e6 if rates else 0.0
        return Spend(1, self.most_input + room, usd)


@dataclass(slots=True)
class CallState:
    """How a call has gone so far."""

    completion: Completion | None = None
    error: str | None = None
    rejected: bool = False
    """The request itself is at fault, so sending it again cannot help."""
    billed: Usage | None = None
    """What the last try may have cost, though it gave no reply."""
    again: bool = False
    """Whether to go on once that is counted."""
    tries: int = 0
    failures: int = 0
    refusals: int = 0
    blanks: int = 0
    wait: float = 0.0
    seconds: float = 0.0
    settings: str | None = None
    batch_id: str | None = None


def usage_of(call: Call, done: Completion) -> Usage:
    """A server that reports no usage must not blind the budget."""
    usage = done.usage
    if usage.input is None:
        usage.input = estimate_tokens(call.request.messages)
    if usage.output is None:
        said = {"content": done.reasoning + done.text, "tool_calls": done.tool_calls}
        usage.output = call.max_tokens if done.finish == "length" else min(estimate_tokens([said]), call.max_tokens)
    if usage.reasoning is None and done.reasoning:
        usage.reasoning = min(len(done.reasoning) // 4, usage.output)
    return usage


def row_of(call: Call, key: str, provider: str, rates: Rates | None, outcome: CallState) -> CallRow:
    request, done = call.request, outcome.completion
    usage = usage_of(call, done) if done else outcome.billed
    tool_calls = done.tool_calls if done else []
    if done and done.carried:
        tool_calls = [tool_calls[0] | {_CARRIED: done.carried}, *tool_calls[1:]]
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
        tool_calls=to_json(tool_calls).decode() if tool_calls else None,
        finish=done.finish if done else "no_reply" if usage else "error",
        error=done.category if done and done.category else outcome.error,
        tries=outcome.tries,
        input_tokens=usage.input if usage else None,
        output_tokens=usage.output if usage else None,
        usd=rates.cost(usage.input or 0, usage.output or 0, usage.cache_read, usage.cache_write)
        if usage and rates
        else None,
        seconds=outcome.seconds,
        called_at=datetime.now(UTC).replace(tzinfo=None),
        max_tokens=call.max_tokens,
        reasoning_tokens=usage.reasoning if usage else None,
        settings=outcome.settings,
        batch_id=outcome.batch_id,
    )


def reply_of(row: CallRow, *, replayed: bool) -> Reply:
    if row.finish == "no_reply":  # It stayed blank. That is an empty reply to the stage, and is never replayed.
        return Reply(row.key, "stop")
    tool_calls = orjson.loads(row.tool_calls) if row.tool_calls else []
    carried = tool_calls[0].pop(_CARRIED, {}) if tool_calls else {}
    error = row.error if row.finish in ("error", "filtered") else None
    return Reply(row.key, row.finish, row.reply or "", row.reasoning or "", tool_calls, error, replayed, carried)


def spend_of(row: CallRow) -> Spend:
    return Spend.of_call(row.finish, row.input_tokens, row.output_tokens, row.usd)
