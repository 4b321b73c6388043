"""What every transport offers, and reading a completion in OpenAI's shape."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ...schemas.calls import Finish, Request
from ...schemas.settings.models import ModelSpec
from ..faults import Fault, http_fault
from ..routes import address_of
from ..text import storable, to_json

if TYPE_CHECKING:
    from .batch_apis import BatchApi

DEFAULT_TIMEOUT: float = ModelSpec.model_fields["timeout"].default
_FLEX_TIMEOUT = 1800

_FINISHES: dict[str, Finish] = {
    **dict.fromkeys(("length", "max_tokens", "model_length", "model_context_window_exceeded"), "length"),
    **dict.fromkeys(("content_filter", "refusal", "sensitive", "recitation", "safety"), "filtered"),
}
# The server gave up part-way, so the text is not the model's whole reply.
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource", "malformed_response")
# What providers want back with a turn's tool calls: its reasoning, and the signatures that vouch for it.
_CARRIED = ("reasoning_content", "reasoning", "reasoning_details", "reasoning_items", "thinking_blocks")
_SIGNED = ("extra_content", "provider_specific_fields")
_CONTENT = {"model", "messages", "contents", "system", "system_instruction", "input", "instructions", "prompt", "tools"}
_CONTENT |= {"headers", "extra_headers", "systemInstruction"}
_SCHEMAS = {"response_format", "output_format", "format", "response_json_schema", "response_schema", "toolConfig"}


@dataclass(slots=True)
class Usage:
    input: int | None = None
    output: int | None = None
    reasoning: int | None = None
    cache_read: int = 0
    cache_write: int = 0


@dataclass(slots=True)
class Completion:
    finish: Finish
    text: str = ""
    reasoning: str = ""
    tool_calls: list[dict[str, Any]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    category: str | None = None
    """Why the provider's filter stopped it."""
    carried: dict[str, Any] = field(default_factory=dict)
    tier: str | None = None
    """The service tier that it was served in."""
    sent: dict[str, Any] | None = None
    """The request as it went to the provider, if a library changed it on the way."""

    @property
    def is_blank(self) -> bool:
        """A model that chooses to say nothing still spends a token on it. A gateway that lost the reply does not."""
        return self.finish == "stop" and not (self.text or self.reasoning or self.usage.output)


class Transport(ABC):
    provider: str
    """Who receives the prompts."""
    retires_on: str | None = None
    """The day on which the provider says that the model will be shut down. `probe` finds it."""
    remote = True
    """Whether a network lies between. Only then are replies streamed, and blank ones doubted."""

    def __init__(self, spec: ModelSpec) -> None:
        self.spec, self.concurrency, self.timeout = spec, spec.concurrency, spec.timeout
        if spec.params.get("service_tier") == "flex" and spec.timeout == DEFAULT_TIMEOUT:
            self.timeout = _FLEX_TIMEOUT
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
        """Make one request, with no retry. Raises Fault. A stream is given up after `timeout` seconds of silence."""

    async def answer(self, request: Request, body: dict[str, Any]) -> Completion:
        return await self.send(body)

    def dropped(self, body: dict[str, Any]) -> list[str]:
        """The settings in this request that will not reach the provider."""
        return []

    def reroute(self, fault: Fault) -> bool:
        """True if a refusal named another way to the model, which is taken from now on."""
        return False

    def batch_api(self) -> "BatchApi | None":
        """Call it once the transport has started."""
        return None

    async def probe(self) -> None:
        """Check the endpoint, the key and the model's name for free. Raises Fault or InputError."""
        return

    async def aclose(self) -> None:
        return


def settings_of(sent: dict[str, Any]) -> dict[str, Any]:
    """A request without its text, for the ledger."""
    return {
        name: True if name in _SCHEMAS else settings_of(value) if isinstance(value, dict) else value
        for name, value in sent.items()
        if name not in _CONTENT
    }


def read_completion(payload: Any) -> Completion:
    try:
        completion = _read_choice(payload)
    except (LookupError, TypeError, AttributeError):
        raise Fault("server", "The reply is not a chat completion.", billed="maybe") from None
    except Fault as fault:
        fault.usage = payload.get("usage")
        raise
    completion.usage, completion.tier = read_usage(payload.get("usage")), payload.get("service_tier")
    return completion


def _read_choice(payload: Any) -> Completion:
    choices = payload.get("choices")
    if error := (choices[0] if choices else payload).get("error"):
        raise error_inside(error)
    choice, message = choices[0], choices[0]["message"]
    reason = str(choice.get("finish_reason")).lower()
    # LiteLLM and OpenRouter keep the provider's own word beside theirs, which may call a broken reply a whole one.
    native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
    if reason in _BROKEN_OFF or str(native).lower() in _BROKEN_OFF:
        raise Fault("server", f"The server broke off its reply ({native or reason}).", billed="begun")
    completion = read_message(message, reason)
    if completion.is_blank and choice.get("finish_reason") is None:
        raise Fault("server", "The reply is blank, and has no finish reason.", billed="maybe")
    if completion.finish == "filtered":  # What came before the filter struck is incomplete.
        details = (message.get("provider_specific_fields") or {}).get("stop_details") or {}
        results = (choice.get("content_filter_results") or {}).items()
        flagged = ", ".join(name for name, result in results if isinstance(result, dict) and result.get("filtered"))
        return Completion("filtered", category=str(details.get("category") or flagged or native or reason).lower())
    return completion


def error_inside(error: Any) -> Fault:
    """Gateways send an upstream error with status 200."""
    code = error.get("code") if isinstance(error, dict) else None
    return http_fault(code if isinstance(code, int) else 502, to_json({"error": error}).decode(), {})


def read_usage(usage: Any) -> Usage:
    if not isinstance(usage, dict):
        return Usage()
    prompt, output, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if not (prompt or output):
        return Usage()
    read, made = (usage.get(f"{part}_tokens_details") for part in ("prompt", "completion"))
    read, made = read if isinstance(read, dict) else {}, made if isinstance(made, dict) else {}
    return Usage(
        prompt,
        max(output or 0, total - prompt) if prompt and total else output,  # Some count reasoning in the total alone.
        _count(made.get("reasoning_tokens")),
        _count(read.get("cached_tokens")) or 0,
        _count(read.get("cache_write_tokens")) or 0,
    )


def read_message(message: dict[str, Any], reason: str) -> Completion:
    text, reasoning = message.get("content") or "", message.get("reasoning_content") or message.get("reasoning") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part.get("type") == "text")
    tool_calls = [_tool_call(number, call) for number, call in enumerate(message.get("tool_calls") or ())]
    finish = _FINISHES.get(reason, "tool_calls" if tool_calls else "stop")
    refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
    if refusal and not text and finish != "filtered":
        text, finish = refusal, "refused"
    carried = {name: message[name] for name in _CARRIED if message.get(name)} if tool_calls else {}
    reasoning = storable(reasoning) if isinstance(reasoning, str) else ""
    return Completion(finish, storable(text), reasoning, tool_calls, carried=carried)


def _tool_call(number: int, call: dict[str, Any]) -> dict[str, Any]:
    arguments = call["function"].get("arguments") or "{}"
    arguments = arguments if isinstance(arguments, str) else to_json(arguments).decode()
    function = {"name": call["function"]["name"], "arguments": arguments}
    signed = {name: call[name] for name in _SIGNED if call.get(name)}
    return {"id": call.get("id") or f"call_{number}", "type": "function", "function": function, **signed}


def _count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 1e12 else None
