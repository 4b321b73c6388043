"""The request fields that a model takes, learnt from what it refuses."""

import re
from typing import Any

from ..schemas.settings.models import ModelSpec
from .calls import Call
from .faults import Fault, UnfinishedStream
from .text import to_json
from .transports.wire import Usage

_REFUSES = re.compile(
    r"unsupported|n[o']t (currently )?(support|allow|permit|accept|enabled)|unrecognized|unknown|unexpected|deprecated"
    r"|extra_forbidden|only (the default|be set|supports?)|unavailable|cannot both",
    re.IGNORECASE,
)
_SCHEMA = re.compile(r"response_?format|schema|structured output|json mode|grammar|output_(format|config)", re.I)
_STREAM = re.compile(r"\bstream(ing|ed)?\b", re.IGNORECASE)
_REASONING = ("reasoning_content", "reasoning", "reasoning_details")
# Google advises against lowering the temperature of these models, which can make them loop.
_KEEPS_ITS_TEMPERATURE = re.compile(r"gemini-([3-9]|\d\d)")
_QUICK_REPLIES, _QUICK_TOKENS, _BAD_STREAMS = 32, 2048, 3


class Dialect:
    """Builds requests in OpenAI's shape. What it leaves out never changes a call's key."""

    def __init__(self, spec: ModelSpec, *, remote: bool) -> None:
        self._params = {name: value for name, value in spec.params.items() if name != "stream"}
        self._room_field, self._remote = "max_tokens", remote
        self.refused: set[str] = set()
        if spec.temperature is None and "temperature" not in spec.params and _KEEPS_ITS_TEMPERATURE.search(spec.model):
            self.refused.add("temperature")
        self.refused_schemas: set[bytes] = set()
        self._stream: bool | None = spec.params.get("stream") if remote else False
        """None while either way will do."""
        self._has_streamed, self._thinks, self._bad_streams, self._quick = False, False, 0, 0

    def body(self, call: Call, *, live: bool = True) -> dict[str, Any]:
        request = call.request
        body = {"messages": request.messages, self._room_field: call.max_tokens, "seed": call.seed}
        if call.temperature is not None:
            body["temperature"] = call.temperature
        if request.tools:
            body["tools"] = request.tools
            body["messages"] = [{k: v for k, v in turn.items() if k not in self.refused} for turn in request.messages]
        if request.schema and to_json(request.schema) in self.refused_schemas:
            body["messages"] = _asking_for(request.messages, request.schema)
        elif request.schema:
            shape = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        body |= self._params
        if live and (self._streams(call) if call.stream is None else call.stream):
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        for field in self.refused:
            body.pop(field, None)
        return body

    def _streams(self, call: Call) -> bool:
        """A stream costs processor time for every token, so a model that never thinks and is quick does without."""
        if self._stream is not None:
            return self._stream
        wanted = call.may_be_slow or self._thinks or self._quick < _QUICK_REPLIES
        return wanted and (self._has_streamed or self._bad_streams < _BAD_STREAMS)

    def replied(self, call: Call, sent: dict[str, Any], share_of_timeout: float, usage: Usage) -> None:
        if call.stream is not None:
            self._stream = call.stream
        self._has_streamed |= "stream" in sent
        self._thinks |= bool(usage.reasoning)
        self._quick = self._quick + 1 if share_of_timeout < 0.05 and (usage.output or 0) < _QUICK_TOKENS else 0

    def learn(self, call: Call, sent: dict[str, Any], fault: Fault, *, live: bool = True) -> bool:
        """Give up the field that a refusal names. True if the call's request is now another one."""
        if fault.kind in ("timeout", "server"):  # A gateway ends a silent request with a 5xx or a reset.
            self._quick, call.may_be_slow = 0, True
        if fault.kind == "timeout":
            self._bad_streams = 0
        if isinstance(fault, UnfinishedStream):
            self._bad_streams += _BAD_STREAMS if fault.empty else 1
        if fault.kind != "rejected":
            return False
        said = fault.detail
        if "stream_options" in said and "stream_options" in sent and _REFUSES.search(said):
            self.refused.add("stream_options")
        elif _REFUSES.search(said):
            fields = ("temperature", "seed", *(_REASONING if call.request.tools and "messages" in said else ()))
            self.refused |= {name for name in fields if re.search(rf"\b{name}\b", said, re.IGNORECASE)}
            if "max_tokens" in said and "max_completion_tokens" in said:
                self._room_field = "max_completion_tokens"
        if self.body(call, live=live) == sent and call.request.schema and _SCHEMA.search(said):
            self.refused_schemas.add(to_json(call.request.schema))
        return self.body(call, live=live) != sent

    def try_other_way(self, call: Call, sent: dict[str, Any], fault: Fault) -> bool:
        """Some endpoints only stream, and some never do. True if the refused call should now try the other way."""
        doubted = _STREAM.search(str(fault)) or ("stream" in sent and not self._has_streamed and self._stream is None)
        trying = bool(self._remote and doubted and not call.tried_both_ways)
        call.stream, call.tried_both_ways = "stream" not in sent if trying else None, call.tried_both_ways or trying
        return trying


def _asking_for(messages: list[dict[str, Any]], schema: dict[str, Any]) -> list[dict[str, Any]]:
    wish = f"Reply with one JSON object that fits this schema: {to_json(schema).decode()}"
    *earlier, last = messages
    if last["role"] == "user" and isinstance(last["content"], str):
        return [*earlier, {**last, "content": f"{last['content']}\n\n{wish}"}]
    return [*messages, {"role": "user", "content": wish}]
