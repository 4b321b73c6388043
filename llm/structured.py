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

_OPENING = re.compile(r"""\{\s*(?://[^\n]*\n\s*|/\*[^*]*\*/\s*)*(?:["'][^\n"']*["']|\w+)\s*:""")
# A quote ends a string only before punctuation or a line's end, so that a bare one, as in 12", stays inside it.
_ENDS = r"""(?=\s*(?:[:}\]]|,\s*(?:["'{\[\]}\d/-]|\w+\s*:|true|false|null)|/[/*])|[ \t\r]*\n\s*")"""
_TOKEN = re.compile(
    rf'''"(?:[^\\]|\\.)*?"{_ENDS}|(?<=[\s,:{{\[])'(?:[^\\]|\\.)*?'{_ENDS}|//[^\n]*|/\*.*?\*/|[{{}}"]''', re.DOTALL
)
# LaTeX with single backslashes is often valid JSON: `\frac` would become a form feed and "rac".
_ESCAPE = re.compile(
    r"""\\(?:(?P<latex>(?:[bf][a-z]+|t(?:imes|ext\w*(?={)|frac|heta|an|riangle)|r(?:ight\w*|ho))(?![a-z])"""
    r"""|neq(?![\w.(]|\s*=))"""
    r"""|(?P<json>["'\\/bfnrt]|u[0-9a-fA-F]{4})|)"""
)
_LONGEST_REPAIR = 100_000


class Number(str):
    """A number as it was written, so that an answer of 1.50 can stay that text."""


_DECODER = json.JSONDecoder(strict=False, parse_int=Number, parse_float=Number)


def objects(text: str) -> Iterator[dict[str, Any] | None]:
    """Each outermost object in the text, then None if the last never closes."""
    text = _ESCAPE.sub(lambda escape: escape[0] if escape["json"] else "\\" + escape[0], text)
    at = 0
    while opening := _OPENING.search(text, at):
        try:
            value, at = _DECODER.raw_decode(text, opening.start())
        except RecursionError:
            value, at = None, len(text)
        except ValueError:
            value, at = _repaired(text, opening.start())
        yield value


def _repaired(text: str, start: int) -> tuple[dict[str, Any] | None, int]:
    depth = 0
    for token in _TOKEN.finditer(text, start, start + _LONGEST_REPAIR):
        if token[0] == '"':
            break
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            try:
                value = json_repair.loads(_TOKEN.sub(_tidied, text[start : token.end()]))
            except (ValueError, RecursionError):
                break
            return value if isinstance(value, dict) else {}, token.end()
    return None, len(text)


def _tidied(token: re.Match[str]) -> str:
    """Comments dropped, and strings in double quotes with those inside them escaped."""
    if token[0][0] == "/":
        return " "
    if len(token[0]) == 1:
        return token[0]
    inside = re.sub(r'\\.|"', lambda found: {'"': '\\"', "\\'": "'"}.get(found[0], found[0]), token[0][1:-1])
    return f'"{inside}"'


T = TypeVar("T", bound=BaseModel)

# Strict modes refuse these. The reply is validated against them afterwards all the same.
_UNSUPPORTED = {"title", "default", "examples", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_UNSUPPORTED |= {"multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"}


async def ask_for(ask: Ask, request: Request, shape: type[T], *, reasks: int = 1) -> tuple[T | None, Reply]:
    """The reply as a `shape`, or None if the call failed or every reply was unreadable; and the last reply."""
    request = replace(request, schema=request.schema or strict_schema(shape))
    attempt = 0
    while True:
        asked = _again(request, shape, attempt) if attempt else request
        if attempt == reasks:
            asked = replace(asked, readable=lambda reply: read(reply, shape) is not None)
        reply = await ask(asked)
        if (value := read(reply, shape)) is not None or reply.finish in ("error", "filtered") or attempt == reasks:
            return value, reply
        attempt += 1


def read(reply: Reply, shape: type[T]) -> T | None:
    """The last object in the reply that has the shape's fields, if it is valid. An earlier one is a draft."""
    if reply.finish in ("error", "length"):
        return None
    text = reply.text
    # In a reply that is all JSON, a reasoning tag is only a part of some string.
    if not _is_json(text):
        split = split_reasoning(text)
        text = "" if split.unclosed else split.text
    schema = strict_schema(shape)
    for found in reversed(list(objects(text))):
        if found is None:
            return None
        # Some models wrap the object in another, under a name of their own.
        for candidate in (found, *found.values()) if len(found) == 1 else (found,):
            if isinstance(candidate, dict) and (fields := _fitted(candidate, schema)).keys() & schema["properties"]:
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
    return replace(request, messages=[*earlier, last], draw=f"{request.draw}:reask{attempt}", reask=True)


def _is_json(text: str) -> bool:
    try:
        json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return False
    return True


def _fitted(value: Any, schema: dict[str, Any]) -> Any:
    """The value with its keys spelt as in the schema, and each number as a number or as text, as the schema asks."""
    options = schema.get("anyOf", [schema])
    if isinstance(value, dict) and (fields := next((o["properties"] for o in options if "properties" in o), None)):
        names = {_folded(name): name for name in fields}
        return {name: _fitted(item, fields[name]) for key, item in value.items() if (name := names.get(_folded(key)))}
    if isinstance(value, list):
        return [_fitted(item, next((o["items"] for o in options if "items" in o), {})) for item in value]
    if isinstance(value, Number | int | float) and not isinstance(value, bool):
        as_text = {option.get("type") for option in options} - {"null"} == {"string"}
        return str(value) if as_text or len(str(value)) > 400 else json.loads(str(value))
    return value


def _folded(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()
