"""Asking for a reply in a given shape, and reading it from models that keep to the shape loosely."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import json_repair
from pydantic import BaseModel, ValidationError

from ..schemas.calls import Ask, Reply, Request
from ..scoring.grading.reasoning import split_reasoning
from .text import to_json

T = TypeVar("T", bound=BaseModel)

# Strict modes refuse these. The reply is validated against them afterwards all the same.
_UNSUPPORTED = {"title", "default", "examples", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_UNSUPPORTED |= {"multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}
_OPENING = re.compile(r"""\{\s*(?://[^\n]*\n\s*|/\*.*?\*/\s*)*(?:["'“][^\n"'”]*["'”]|\w+)\s*:""", re.DOTALL)
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|(?<=[\s,:{\[])'(?:[^'\\]|\\.)*'|//[^\n]*|/\*.*?\*/|[{}"]""", re.DOTALL)


async def ask_for(ask: Ask, request: Request, shape: type[T], *, reasks: int = 1) -> tuple[T | None, Reply]:
    """The reply as a `shape`, or None if the call failed or every reply was unreadable; and the last reply."""
    request = replace(request, schema=request.schema or strict_schema(shape))
    reply = await ask(request)
    value = read(reply, shape)
    for attempt in range(1, reasks + 1):
        if value is not None or reply.finish == "error":
            break
        reply = await ask(_again(request, shape, attempt))
        value = read(reply, shape)
    return value, reply


def read(reply: Reply, shape: type[T]) -> T | None:
    """The last object in the reply that has the shape's fields, if it is valid. An earlier one is a draft."""
    split = split_reasoning(reply.text)
    if reply.finish in ("error", "length") or split.unclosed:
        return None
    for source in reversed(list(_objects(split.text))):
        if source is None:
            return None
        fields = _fields(_loads(source), shape)
        if fields:
            try:
                return shape.model_validate_json(to_json(fields))
            except ValidationError:
                return None
    return None


@cache
def strict_schema(shape: type[BaseModel]) -> dict[str, Any]:
    """The shape's JSON schema with no references, every field required and no others allowed."""
    schema = shape.model_json_schema()
    return _strict(schema, schema.get("$defs", {}))


def _strict(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    strict = {name: value for name, value in node.items() if name not in _UNSUPPORTED and name[0] != "$"}
    if "properties" in node:
        strict["properties"] = {name: _strict(field, definitions) for name, field in node["properties"].items()}
        strict |= {"required": list(node["properties"]), "additionalProperties": False}
    if "items" in node:
        strict["items"] = _strict(node["items"], definitions)
    if "anyOf" in node:
        strict["anyOf"] = [_strict(option, definitions) for option in node["anyOf"]]
    return strict


def _again(request: Request, shape: type[BaseModel], attempt: int) -> Request:
    """The reminder matters at temperature zero, where the same prompt would give the same reply."""
    *earlier, last = request.messages
    if isinstance(last.get("content"), str):
        reminder = f"Reply with one JSON object and nothing else. Its keys: {', '.join(shape.model_fields)}."
        last = {**last, "content": f"{last['content']}\n\n{reminder}"}
    return replace(request, messages=[*earlier, last], draw=f"{request.draw}:reask{attempt}")


def _objects(text: str) -> Iterator[str | None]:
    """Each outermost object in the text, and None for one that never closes."""
    at = 0
    while opening := _OPENING.search(text, at):
        depth = 0
        for token in _TOKEN.finditer(text, opening.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if depth == 0 or token[0] == '"':
                at = token.end()
                break
        if depth:
            yield None
            return
        yield text[opening.start() : at]


def _loads(source: str) -> Any:
    try:
        return json.loads(source, strict=False)
    except ValueError:
        return json_repair.loads(source, skip_json_loads=True)


def _fields(value: Any, shape: type[BaseModel]) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    names = {_folded(name): name for name in strict_schema(shape)["properties"]}
    return {names[_folded(key)]: item for key, item in value.items() if _folded(key) in names}


def _folded(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()
