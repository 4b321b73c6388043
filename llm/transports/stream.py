"""Putting a streamed reply back together, in the shape of a whole one."""

from collections import defaultdict
from typing import Any

from ..faults import Fault, UnfinishedStream
from .wire import error_inside

_TEXTS = ("content", "reasoning_content", "reasoning", "refusal")
# Lists whose entries come in pieces, and the fields of a piece that continue its entry's text.
_BLOCKS = ("thinking_blocks", "reasoning_details")
_CONTINUED = ("thinking", "signature", "text", "summary", "data")


class Stream:
    """Takes chunks in OpenAI's shape."""

    def __init__(self) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._blocks: defaultdict[str, dict[Any, dict[str, Any]]] = defaultdict(dict)
        self._calls: list[dict[str, Any]] = []
        self._message: dict[str, Any] = {}
        self._choice: dict[str, Any] = {}
        self._top: dict[str, Any] = {}

    @property
    def begun(self) -> bool:
        return bool(self._texts or self._calls or self._blocks)

    def add(self, chunk: Any) -> None:
        try:
            self._top |= {name: chunk[name] for name in ("usage", "service_tier") if chunk.get(name)}
            choice = (chunk.get("choices") or [{}])[0]
            if error := chunk.get("error") or choice.get("error"):
                fault = error_inside(error)
                fault.usage, fault.billed = self._top.get("usage"), "begun" if self.begun else fault.billed
                raise fault
            self._add_delta(choice.get("delta") or {})
            self._choice |= {name: value for name, value in choice.items() if value}
        except (LookupError, TypeError, AttributeError):
            raise Fault("server", "The stream is not one of chat chunks.", billed="begun") from None

    def _add_delta(self, delta: dict[str, Any]) -> None:
        for name, value in delta.items():
            if not value:
                continue
            if name in _TEXTS:
                parts = [value] if isinstance(value, str) else [p["text"] for p in value if p.get("type") == "text"]
                self._texts[name] += parts
            elif name in _BLOCKS:
                for piece in value:
                    self._add_block(self._blocks[name], piece)
            elif name == "tool_calls":
                for piece in value:
                    self._add_call(piece)
            elif name == "reasoning_items":
                self._message.setdefault(name, []).extend(value)
            elif name == "provider_specific_fields":
                self._message.setdefault(name, {}).update(value)

    def _add_block(self, blocks: dict[Any, dict[str, Any]], piece: dict[str, Any]) -> None:
        block = blocks.setdefault((piece.get("type"), piece.get("index"), piece.get("id")), {})
        for name, value in piece.items():
            if value is not None:
                block[name] = block.get(name, "") + value if name in _CONTINUED else value

    def _add_call(self, piece: dict[str, Any]) -> None:
        # Some servers give every call the same index, or none, so a new id also starts a new call.
        same = (call for call in reversed(self._calls) if call.get("index") == piece.get("index"))
        call = next(same, None)
        if call is None or (piece.get("id") and call.get("id") and piece["id"] != call["id"]):
            self._calls.append(call := {"index": piece.get("index"), "function": {"name": "", "arguments": ""}})
        call |= {name: value for name, value in piece.items() if value and name != "function"}
        function, more = call["function"], piece.get("function") or {}
        function["name"] = function["name"] or more.get("name") or ""
        function["arguments"] += more.get("arguments") or ""

    def whole(self) -> dict[str, Any]:
        if not self._choice.get("finish_reason"):
            fault = UnfinishedStream()
            fault.usage = self._top.get("usage")
            raise fault
        message = self._message | {name: "".join(parts) for name, parts in self._texts.items()}
        message |= {name: list(blocks.values()) for name, blocks in self._blocks.items()}
        for block in message.get("thinking_blocks", ()):
            block.pop("index", None)
        return self._top | {"choices": [self._choice | {"message": message | {"tool_calls": self._calls}}]}
