"""What stands round the expressions of an answer: lists, tuples, chains of inequalities and names."""

import re
from collections.abc import Callable, Sequence
from typing import Any

_SYMBOL = r"(?:[A-Za-z]|\\(?!pi|infty)[a-z]+)(?:_\{?\w+\}?)?"
_POINTS = r"(?:\\angle ?|∠)?[A-Z]{1,4}"
NAME = (
    rf"(?:{_SYMBOL}|[A-Za-z]_\{{[^{{}}=]+\}})(?:'|\^\{{-1\}})?(?: ?\([A-Za-z\d, ]+\))?|{_POINTS}|\|{_POINTS}\|"
    rf"|\\(?:sin|cos|tan) ?{_SYMBOL}"
)
_NAMED = re.compile(rf"({NAME}|[A-Za-z]{{3,}}|\((?:{NAME})(?:, ?(?:{NAME}))+\)) ?(?:=|\\in(?![a-z])) ?(.+)")
_BRACKETS = re.compile(r"\\begin|\\end|[()\[\]{}]")


def rising(text: str) -> list[str]:
    """The terms and signs of a chain of inequalities, from the least term."""
    parts = re.split("([<>≤≥])", text)
    return parts if re.search("[<≤]", text) else [{">": "<", "≥": "≤"}.get(part, part) for part in reversed(parts)]


def split_outside(text: str, separator: str) -> list[str]:
    """At the separators that no bracket encloses."""
    parts, start = [], 0
    for found in re.finditer(separator, text):
        depth = sum(
            1 if mark in ("(", "[", "{", "\\begin") else -1 for mark in _BRACKETS.findall(text[: found.start()])
        )
        if not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def bracketed(text: str) -> tuple[str, list[str]] | None:
    """The brackets and the parts of a tuple, an interval or a set."""
    found = re.fullmatch(r"(\\?\{|[(\[])(.*?)(\\?\}|[)\]])", text.strip())
    if not found:
        return None
    depth = 0
    for mark in _BRACKETS.findall(found[2]):
        if (depth := depth + (1 if mark in ("(", "[", "{", "\\begin") else -1)) < 0:
            return None
    parts = split_outside(found[2], "[,;]")
    return (found[1][-1] + found[3][-1], parts) if len(parts) > 1 or found[1] == "\\{" else None


def members_of(text: str) -> tuple[list[str], str]:
    """The answers in a list, and the bracket that encloses them all, if any."""
    members, form = split_outside(text, r",? (?:and|or) |[,;]"), ""
    if len(members) == 1 and (inner := bracketed(name_and_value(text)[1])) and inner[0] in ("()", "{}"):
        members, form = inner[1], inner[0][0]
    signs = [("+", "-") if member.count("\\pm") == 1 else ("\\pm",) for member in members]
    return [member.replace("\\pm", sign) for member, own in zip(members, signs, strict=True) for sign in own], form


def name_and_value(text: str) -> tuple[str, str]:
    found = _NAMED.fullmatch(text.strip())
    return (re.sub(r"[ {}]", "", found[1]), found[2]) if found else ("", text)


def paired(wanted: Sequence[Any], given: Sequence[Any], same: Callable[[Any, Any], bool]) -> bool:
    left = list(given)
    for one in wanted:
        if (place := next((at for at, other in enumerate(left) if same(one, other)), None)) is None:
            return False
        del left[place]
    return not left
