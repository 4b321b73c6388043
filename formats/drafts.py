"""One row's fields, before the rest of its file has settled its kind and key."""

import hashlib
import json
import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from ..schemas.kinds import KINDS
from ..schemas.settings.reading import Reading
from .answers import final_answer, recurring_fraction
from .choice_keys import letter_of
from .columns import Column, as_text, name_key, value_at
from .layout import Layout
from .options import Options, parse_list, parse_literal, read_options, split_inline
from .tables import MAX_DEPTH, MAX_TEXT, Record, RowError

_LISTED_PASSAGES = re.compile(r"\[\s*[\[{'\"]")
_ASSERTION = re.compile(
    r"((?:not-)?[a-z]+(?:-[a-z]+)*)(?:\([\d.]+\))?:\s*(.*)|(?:not-)?(?:is|contains)-[a-z-]+", re.DOTALL
)
_UNRUN_ASSERTIONS = re.compile(
    r"not-|is-|file|fn|eval|javascript|python|regex|similar|starts-with|levenshtein|rouge|bleu|latency|cost|perplexity"
    r"|webhook|classifier|moderation|context-|answer-relevance|i?contains-"
)
_TOTAL = re.compile(r"(grand |sub-?)?(total|sum)s?:?", re.IGNORECASE)
_NO_WORKING = re.compile(r"####.*|\$?\\boxed\{.*")


@dataclass(slots=True)
class Draft:
    record: Record
    question: str
    key: str
    kind: str | None
    options: Options | None
    aliases: list[str]
    metadata: dict[str, Any]
    context: str
    id: str = ""
    solution: str = ""
    tolerance: str = ""
    rubric: str = ""
    tests: str = ""
    entry_point: str = ""
    database: str = ""
    match_case: str = ""
    listed: str = ""
    """The key's cell, if that is a list. It may be one answer or several."""
    worked: bool = False
    """The key came from a worked solution."""


class Drafter:
    def __init__(self, layout: Layout, reading: Reading, reserved: set[str]) -> None:
        self.layout, self.reading = layout, reading
        self.native = layout.is_native
        solution = layout.fields.get("solution", ("",))[-1]
        self.solution_is_key = "answer" not in layout.fields and name_key(solution) == "solution"
        self.assertions = layout.fields.get("answer", ("",))[-1].startswith("__expected")
        self.used = layout.used | {(name,) for name in reserved}
        self.parents = {column[:depth] for column in self.used for depth in range(1, len(column))}

    def draft(self, record: Record) -> Draft:
        row = {name: value_at(record.values, column) for name, column in self.layout.fields.items()}
        question, system = _asked(row.get("question"))
        cell = row.get("answer")
        key, *others = self._keys(cell) or [self.reading.answer or ""]
        options = self._options(record, row.get("choices"))
        draft = Draft(
            record,
            question,
            key,
            self.layout.kind or self.reading.kind,
            options,
            others,
            self._rest(record.values, ()),
            system,
        )
        for name, value in row.items():
            if value is not None and value != "":
                self._fill(draft, name, value)
        if isinstance(cell, list) or (isinstance(cell, str) and cell.strip() != key and cell.startswith("[")):
            draft.listed = cell.strip() if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
        if self.assertions:
            _read_assertion(draft)
        if not question and not (draft.kind and KINDS[draft.kind].columns and draft.context):
            raise RowError("the question is empty")
        if not self.native and _TOTAL.fullmatch(question):
            raise RowError("the row holds totals, not a question")
        if len(question) + len(draft.context) > MAX_TEXT:
            raise RowError(f"the question and its context pass the limit of {MAX_TEXT:,} characters")
        if not draft.options and not (draft.kind and KINDS[draft.kind].columns):
            self._unpack(draft)
        if not self.native and (fraction := recurring_fraction(draft.key)):
            draft.aliases.append(fraction)
        return draft

    def _fill(self, draft: Draft, name: str, value: Any) -> None:
        if name in ("id", "tolerance", "entry_point", "database", "match_case"):
            setattr(draft, name, as_text(value, name))
        elif name == "context":
            draft.context = _passages(
                parse_literal(value)
                if _LISTED_PASSAGES.match(str(value)[:9]) and isinstance(value, str) and not self.native
                else value
            )
        elif name == "tests":
            tests = parse_literal(value.strip()) if isinstance(value, str) else value
            draft.tests = "\n".join(map(str, tests)) if isinstance(tests, list) else str(tests).strip()
        elif name in ("solution", "rubric"):
            parts = value if isinstance(value, list) else [value]
            setattr(draft, name, "\n".join(text for part in parts if (text := as_text(part, name))))
        elif name == "aliases":
            draft.aliases += parse_list(value, name, self.reading.separator)
        elif name == "metadata" and (own := parse_literal(value.strip()) if isinstance(value, str) else value):
            draft.metadata |= json_safe(own if isinstance(own, dict) else {name: own})
        elif name == "kind" and not draft.kind and (kind := as_text(value, name)):
            spelt = kind if kind in KINDS else kind.lower().removesuffix(".").replace("behavior", "behaviour")
            draft.kind = spelt if spelt in KINDS else None
            if not draft.kind and self.native:
                raise RowError(f"the kind {kind!r} is not one of {', '.join(KINDS)}; see plugins and read.columns.kind")
            if not draft.kind:
                draft.metadata[name] = kind

    def _keys(self, value: Any) -> list[str]:
        if not self.native and isinstance(value, str) and value.startswith(('["', "['")):
            value = parse_literal(value.strip())
        if self.layout.kind and KINDS[self.layout.kind].executed and isinstance(value, str):
            return [value.strip("\n").rstrip()] if value.strip() else []  # A function's body keeps its indent.
        if self.layout.kind == "literal" and isinstance(value, dict | list):
            return [json.dumps(value, ensure_ascii=False, default=str)]
        parts = [_answer_text(part) for part in (value if isinstance(value, list) else [value])]
        if any(isinstance(part, list) for part in parts) and isinstance(value, list):
            return [json.dumps(value, ensure_ascii=False, default=str)]
        if any(isinstance(part, dict) for part in parts):
            raise RowError(
                "the answer is not a single text or number; name the part to read in read.columns.answer, "
                "or set read.kind to literal to compare it whole"
            )
        keys = [as_text(part, "answer") for part in parts]
        return [key for key in keys if key]

    def _options(self, record: Record, value: Any) -> Options | None:
        columns = self.layout.options
        if columns:
            texts = [as_text(value_at(record.values, column), "choices") for column in columns]
            options = Options(texts)
        elif value is None:
            return None
        else:
            options = read_options(value, self.reading.separator, verbatim=self.native)
        while options and options.texts and not options.texts[-1]:
            options.texts.pop()
        if options and not all(options.texts):
            raise RowError(f"option {options.texts.index('') + 1} is empty, and later ones are not")
        return options if options and options.texts else None

    def _unpack(self, draft: Draft) -> None:
        """Find the key in a worked solution, and options in the question or among distractors."""
        verbatim = draft.rubric or (self.native and not KINDS[draft.kind].closed if draft.kind else False)
        if not verbatim and (final := final_answer(draft.key or draft.solution)):
            draft.solution = draft.solution or ("" if _NO_WORKING.fullmatch(draft.key) else draft.key)
            draft.key, draft.worked = final, True
        elif self.solution_is_key and not (draft.key or verbatim or "\n" in draft.solution):
            draft.key, draft.solution = draft.solution, ""
        if (draft.kind and not KINDS[draft.kind].has_options) or (draft.worked and not letter_of(draft.key)):
            return
        cells = [value_at(draft.record.values, column) for column in self.layout.distractors]
        separator = self.reading.separator if len(cells) == 1 else "\0"
        if draft.key and (wrong := [text for cell in cells for text in parse_list(cell, "choices", separator) if text]):
            # An order that depends on the texts alone is repeatable and does not give the key away.
            texts = sorted([draft.key, *wrong], key=lambda text: digest(draft.question, text))
            draft.options = Options(texts, marked=[texts.index(draft.key)])
        elif (draft.kind or letter_of(draft.key)) and (inline := split_inline(draft.question)):
            draft.question, draft.options = inline

    def _rest(self, values: dict[str, Any], parent: Column) -> dict[str, Any]:
        """The columns that no field took."""
        rest = {}
        for name, value in values.items():
            column = (*parent, name)
            if column in self.used or value is None or (isinstance(value, str) and not value.strip()):
                continue
            if column in self.parents and isinstance(value, dict):
                rest = self._rest(value, column) | rest
            else:
                key = metadata_key(name)
                rest[name if key in rest else key] = value.strip() if isinstance(value, str) else json_safe(value)
        return rest


def _answer_text(answer: Any) -> Any:
    """The text of an answer that is an object, as in SQuAD and DROP."""
    if not isinstance(answer, dict):
        return answer
    if answer.keys() >= {"number", "spans"}:
        day = answer.get("date") or {}
        dated = " ".join(filter(None, (day.get(part) for part in ("day", "month", "year"))))
        return answer["number"] or ", ".join(answer["spans"]) or dated
    return answer.get("text", answer)


def _passages(value: Any, depth: int = 0) -> str:
    """All the text in a context, which may be a list of passages, of objects or of titles with their sentences."""
    if depth > MAX_DEPTH:
        raise RowError(f"the context is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        columns = list(value.values())
        if len(columns) > 1 and all(isinstance(part, list) and len(part) == len(columns[0]) for part in columns):
            return _passages([list(row) for row in zip(*columns, strict=True)], depth)
        # A flag or a number beside a passage may mark it as the one that holds the answer.
        value = [part for part in columns if isinstance(part, str | list | dict)]
    if not isinstance(value, list):
        return as_text(value, "context")
    gap = "\n\n" if not depth and any(isinstance(part, list | dict) for part in value) else "\n"
    return gap.join(text for part in value if (text := _passages(part, depth + 1)))


def _read_assertion(draft: Draft) -> None:
    """promptfoo's `__expected` holds an assertion, such as `contains: Lima`."""
    if not (found := _ASSERTION.fullmatch(draft.key)):
        return
    name, value = found[1] or draft.key, found[2] or ""
    if name in ("equals", "contains", "icontains"):
        draft.key = value
    elif name in ("contains-any", "icontains-any"):
        draft.key, *draft.aliases = (part.strip() for part in value.split(","))
    elif name in ("llm-rubric", "grade", "model-graded-closedqa", "g-eval"):
        draft.key, draft.rubric = "", value
    elif name in ("factuality", "model-graded-factuality"):
        draft.key, draft.rubric = value, "It agrees with the key in every fact."
    elif _UNRUN_ASSERTIONS.match(name):
        raise RowError(f"promptfoo's assertion {name!r} is neither a key nor a rubric")


def digest(*texts: str) -> str:
    """A digest that a program's way of saving accents, spaces and line ends does not change."""
    text = " ".join(unicodedata.normalize("NFC", "\0".join(texts)).split())
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@lru_cache(maxsize=4096)
def metadata_key(column: str) -> str:
    """One spelling for a column, whatever the case and spacing of its header."""
    return re.sub(r"[\s-]+", "_", column.strip().lower())


def json_safe(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise RowError(f"a value is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {str(key): json_safe(part, depth + 1) for key, part in value.items()}
    if isinstance(value, list | tuple | set):
        return [json_safe(part, depth + 1) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str(value)
    return value if value is None or isinstance(value, str | int) else str(value)


def message_text(content: Any) -> str:
    """The text of a chat message, whose content is a string or a list of typed parts."""
    if not isinstance(content, list):
        return as_text(content, "question")
    return "\n".join(as_text(part.get("text")) for part in content if isinstance(part, dict) and "text" in part)


def _asked(value: Any) -> tuple[str, str]:
    """The question, and the system prompt if it is given as a chat."""
    if not isinstance(value, list):
        return as_text(value, "question"), ""
    turns = [turn if isinstance(turn, dict) else {"role": "user", "content": turn} for turn in value]
    system = [message_text(turn.get("content")) for turn in turns if turn.get("role") == "system"]
    user = [message_text(turn.get("content")) for turn in turns if turn.get("role") == "user"]
    if len(user) != 1:
        raise RowError(f"the question is a chat with {len(user)} user turns, and an item has one")
    return user[0], "\n\n".join(system)
