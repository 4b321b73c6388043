"""The options of a choice item, in the shapes that benchmarks give them."""

import ast
import json
import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..schemas.items import LETTERS
from .columns import as_text, name_key
from .tables import RowError

_STRING = re.compile(r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\"""")
_LABELLED = re.compile(r"(?:\(([A-Za-z])\)\s*|([A-Za-z]) ?\)\s*|([A-Z])[.:]\s+)(?=\S)")
_HEADING = re.compile(r"(?:^|\s+)(?:options|(?:answer )?choices)\s?:\s*\Z", re.IGNORECASE)


@dataclass(slots=True)
class Options:
    texts: list[str]
    labels: list[str] | None = None
    """What the source calls each option, in lower case."""
    marked: list[int] | None = None
    """The right options, where the options themselves say so."""


def parse_literal(text: str) -> Any:
    """A list or object written in a cell as JSON, Python or NumPy prints it; the text itself if it is neither."""
    if text[:1] + text[-1:] not in ("[]", "{}"):
        return text
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        pass
    # NumPy prints no commas, and Python would join its strings into one.
    source = text if _STRING.sub("", text[1:-1]).strip() else f"[{','.join(_STRING.findall(text))}]"
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(source)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text


def parse_list(value: Any, field: str, separator: str | None) -> list[str]:
    """Texts from a list, or from one cell that lists them."""
    value = parse_literal(value.strip()) if isinstance(value, str) else value
    if isinstance(value, list):
        return [as_text(part, field) for part in value]
    text = as_text(value, field)
    mark = separator or next((mark for mark in "\n|;" if mark in text), None)
    return [part.strip() for part in (text.split(mark) if mark else [text])] if text else []


def read_options(value: Any, separator: str | None, *, verbatim: bool) -> Options | None:
    """Options from one value. Unless `verbatim`, labels such as `(A)` are taken off their fronts."""
    value = parse_literal(value.strip()) if isinstance(value, str) else value
    if value is None or value in ("", [], {}):
        return None
    if isinstance(value, dict):
        return _from_object(value)
    if isinstance(value, list) and all(isinstance(part, dict) for part in value):
        return _from_object({key: [part.get(key) for part in value] for key in value[0]})
    if isinstance(value, str) and value[0] + value[-1] == "[]" and value[1] in "'\"":
        raise RowError("the options start as a list, but it is not valid JSON or Python")
    texts = parse_list(value, "choices", separator)
    if isinstance(value, str) and not separator and (run := _lettered_run(value)) and not run[0]:
        return Options([text.rstrip(" ,;|") for text in run[1]])
    if isinstance(value, str) and len(texts) < 2:
        raise RowError("the options cannot be told apart; give what divides them in read.separator")
    return Options(texts if verbatim else _unlabelled(texts) or texts)


def _from_object(value: dict[str, Any]) -> Options:
    lists = {name_key(str(key)): part for key, part in value.items() if isinstance(part, list)}
    if texts := next((lists[key] for key in ("text", "choices", "content", "value", "option") if key in lists), None):
        labels = next((lists[key] for key in ("label", "key", "letter", "id") if key in lists), None)
        marks = next((lists[key] for key in ("labels", "correct", "iscorrect") if key in lists), None)
        if len(labels or marks or texts) != len(texts):
            raise RowError("the options and their labels differ in number")
        options = Options([as_text(text, "choices") for text in texts])
        if marks and all(mark in (0, 1) for mark in marks):
            return _marked(options.texts, marks)
        return _labelled(options.texts, [as_text(label) for label in labels]) if labels else options
    keys = [as_text(key) for key in value]
    if all(part in (0, 1) for part in value.values()) and keys[:2] != ["A", "B"]:
        return _marked(keys, list(value.values()))
    return _labelled([as_text(part, "choices") for part in value.values()], keys)


def _labelled(texts: list[str], labels: list[str]) -> Options:
    pairs = list(zip((label.strip("().").lower() for label in labels), texts, strict=True))
    if len(set(labels)) < len(labels):
        raise RowError("two options have the same label")
    if all(len(label) == 1 for label, _ in pairs):
        pairs.sort()
    return Options([text for _, text in pairs], [label for label, _ in pairs])


def _marked(texts: list[str], marks: list[Any]) -> Options:
    kept = [(text, mark) for text, mark in zip(texts, marks, strict=True) if text]
    right = [index for index, (_, mark) in enumerate(kept) if mark]
    if not right:
        raise RowError("no option is marked as right")
    return Options([text for text, _ in kept], marked=right)


def _unlabelled(texts: list[str]) -> list[str] | None:
    bare = []
    for letter, text in zip(LETTERS, texts, strict=False):
        found = _LABELLED.match(text)
        if not found or found[found.lastindex or 0].upper() != letter:
            return None
        bare.append(text[found.end() :])
    return bare if len(bare) == len(texts) else None


def split_inline(question: str) -> tuple[str, Options] | None:
    """A question without the lettered options that end it, and those options."""
    run = _lettered_run(question)
    if not run or not (stem := _HEADING.sub("", run[0][-40:])) + run[0][:-40]:
        return None
    return (run[0][:-40] + stem).rstrip(), Options(run[1])


@lru_cache
def _label(style: str, letter: str) -> re.Pattern[str]:
    return re.compile(style.replace("@", letter))


_STYLES = [
    start + label
    for start in (r"(?m)^[ \t]*", r"(?:^|(?<=\s))")
    for label in (r"\(@\)\s*", r"@ ?\)\s*", r"@\.\s+", r"@:\s+")
]


def _lettered_run(text: str) -> tuple[str, list[str]] | None:
    """The text before the last run of labels from A onwards, and the text after each label."""
    for letters in (LETTERS, LETTERS.lower()):
        for style in _STYLES if re.search(rf"\b{letters[1]} ?[).:]", text) else ():
            marks = list(_label(style, letters[0]).finditer(text))[-1:]
            for letter in letters[1:] if marks else ():
                if not (found := _label(style, letter).search(text, marks[-1].end())):
                    break
                marks.append(found)
            ends = [mark.start() for mark in marks[1:]] + [len(text)]
            texts = [text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=False)]
            # Text on a line after the last option is an instruction, so the options do not end the question.
            if len(texts) > 1 and all(texts) and ("\n" not in texts[-1] or any("\n" in text for text in texts[:-1])):
                return text[: marks[0].start()], texts
    return None
