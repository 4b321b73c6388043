"""The request fields that a model takes, learnt from what it refuses."""

import re
from typing import Any

from ..schemas.settings.models import ModelSpec
from .calls import Call
from .faults import Fault
from .text import to_json

_REFUSES = re.compile(
    r"unsupported|n[o']t (currently )?(support|allow|permit|accept|enabled)|unrecognized|unknown|unexpected|deprecated"
    r"|extra_forbidden|only (the default|be set|supports?)|unavailable",
    re.IGNORECASE,
)
_SCHEMA = re.compile(r"response_?format|schema|structured output|json mode|grammar|output_(format|config)", re.I)


class Dialect:
    """Builds requests in OpenAI's shape. What it leaves out never changes a call's key."""

    def __init__(self, spec: ModelSpec) -> None:
        self._params = spec.params
        self._room_field = "max_tokens"
        self._refused: set[str] = set()
        self._refused_schemas: set[bytes] = set()

    def body(self, call: Call) -> dict[str, Any]:
        request = call.request
        body = {"messages": request.messages, self._room_field: call.max_tokens, "seed": call.seed}
        if call.temperature is not None:
            body["temperature"] = call.temperature
        if request.tools:
            body["tools"] = request.tools
        if request.schema and to_json(request.schema) in self._refused_schemas:
            body["messages"] = _asking_for(request.messages, request.schema)
        elif request.schema:
            shape = {"name": "reply", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        body |= self._params
        for field in self._refused:
            body.pop(field, None)
        return body

    def learn(self, call: Call, sent: dict[str, Any], fault: Fault) -> bool:
        """Give up the field that a refusal names. True if the call's request is now another one."""
        if fault.kind != "rejected":
            return False
        if _REFUSES.search(fault.detail):
            self._refused |= {name for name in ("temperature", "seed") if re.search(rf"\b{name}\b", fault.detail, re.I)}
            if "max_tokens" in fault.detail and "max_completion_tokens" in fault.detail:
                self._room_field = "max_completion_tokens"
        if self.body(call) == sent and call.request.schema and _SCHEMA.search(fault.detail):
            self._refused_schemas.add(to_json(call.request.schema))
        return self.body(call) != sent


def _asking_for(messages: list[dict[str, Any]], schema: dict[str, Any]) -> list[dict[str, Any]]:
    wish = f"Reply with one JSON object that fits this schema: {to_json(schema).decode()}"
    *earlier, last = messages
    if last["role"] == "user" and isinstance(last["content"], str):
        return [*earlier, {**last, "content": f"{last['content']}\n\n{wish}"}]
    return [*messages, {"role": "user", "content": wish}]
