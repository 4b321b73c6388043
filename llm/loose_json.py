"""Finding JSON objects in what a model wrote, and reading those that are not quite JSON."""

import json
import re
from collections.abc import Iterator
from typing import Any

import json_repair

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
