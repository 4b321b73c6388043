"""What every transport offers, and reading a completion in OpenAI's shape."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ...schemas.calls import Finish
from ...schemas.settings.models import ModelSpec
from ..faults import Fault, http_fault
from ..routes import address_of
from ..text import storable, to_json

_FINISHES: dict[str, Finish] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refused",
    "refusal": "refused",
}
# The server gave up part-way, so the text is not the model's whole reply.
BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource", "malformed_response")


@dataclass(slots=True)
class Completion:
    finish: Finish
    text: str = ""
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    input_tokens: int | None = None
    output_tokens: int | None = None


class Transport(ABC):
    provider: str
    """Who receives the prompts."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.concurrency, self.timeout = spec, spec.concurrency, spec.timeout
        self._started = False
        self._starting = asyncio.Lock()

    @cached_property
    def address(self) -> str:
        """Beside the model's name, what tells this system from another in a call's key."""
        return address_of(self.spec)

    async def start(self) -> None:
        """Get ready, once. Raises InputError."""
        if not self._started:
            async with self._starting:
                if not self._started:
                    await self._prepare()
                    self._started = True

    @abstractmethod
    async def _prepare(self) -> None: ...

    @abstractmethod
    async def send(self, body: dict[str, Any]) -> Completion:
        """Make one request, with no retry. Raises Fault."""

    async def probe(self) -> None:
        """Check the endpoint, the key and the model's name for free. Raises Fault or InputError."""
        return

    async def aclose(self) -> None:
        return


def read_completion(payload: Any) -> Completion:
    try:
        if not payload.get("choices") and (error := payload.get("error")):
            # Gateways send an upstream error with status 200.
            code = error.get("code") if isinstance(error, dict) else None
            raise http_fault(code if isinstance(code, int) else 502, to_json(payload).decode(), {})
        choice = payload["choices"][0]
        reason = str(choice.get("finish_reason")).lower()
        if reason in BROKEN_OFF:
            raise Fault("server", f"The server broke off its reply ({reason}).")
        completion = read_message(choice["message"], reason)
    except (LookupError, TypeError, AttributeError):
        raise Fault("server", "The reply is not a chat completion.") from None
    if isinstance(usage := payload.get("usage"), dict):
        prompt, output, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
        if prompt or output:
            completion.input_tokens = prompt
            # Some providers count reasoning in the total alone.
            completion.output_tokens = max(output or 0, total - prompt) if prompt and total else output
    return completion


def read_message(message: dict[str, Any], reason: str) -> Completion:
    text, reasoning = message.get("content") or "", message.get("reasoning_content") or message.get("reasoning") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") == "text")
    tool_calls = [_tool_call(number, call) for number, call in enumerate(message.get("tool_calls") or ())]
    finish = _FINISHES.get(reason, "tool_calls" if tool_calls else "stop")
    if message.get("refusal") and not text:
        text, finish = message["refusal"], "refused"
    return Completion(finish, storable(text), storable(reasoning) if isinstance(reasoning, str) else "", tool_calls)


def _tool_call(number: int, call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"].get("arguments") or "{}"
    arguments = arguments if isinstance(arguments, str) else to_json(arguments).decode()
    function = {"name": call["function"]["name"], "arguments": arguments}
    return {"id": call.get("id") or f"call_{number}", "type": "function", "function": function}


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None
