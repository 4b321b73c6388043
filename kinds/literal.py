"""Items whose key is a Python or JSON literal, compared as a value."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import values
from ..scoring.grading.marked import likely_answers
from ..scoring.grading.refusal import refuses

if TYPE_CHECKING:
    from ..schemas.items import Item

_ASSERTED = re.compile(r"assert .*?\)\s*==\s*(.+)", re.DOTALL)


@register
class Literal(Kind):
    name = "literal"
    answer_form = key_form = "the value as a Python literal, with quotes round a string"
    closed = uses_judge = True
    columns = MappingProxyType({"question": "question input", "answer": "answer output", "context": "code"})

    def match(self, item: Item, text: str) -> Grade:
        answers, stands = likely_answers(text)
        for answer in answers:
            answer = asserted[1] if (asserted := _ASSERTED.fullmatch(answer)) else answer
            verdicts = [values.same_literal(key, answer) for key in (item.answer, *(item.aliases or ()))]
            if any(verdicts) or False in verdicts:
                right = stands and any(verdicts)
                return Grade(right, item.answer if right else answer, needs_judge=not stands, tier="library")
        return Grade(False, status="refused" if refuses(text) else "no_answer", tier="library")

    def parse_key(self, text: str, choices: list[str] | None = None) -> str:
        if values.parse_literal(text) is values.NO_LITERAL:
            raise ValueError(f"the key {text[:60]!r} is not a Python or JSON literal")
        return text

    def recognises(self, row: Mapping[str, Any]) -> bool:
        """CRUXEval's rows: a function `f`, its input and its output."""
        return _defines_f(row.get("context")) and values.parse_literal(str(row.get("answer"))) is not values.NO_LITERAL

    def complete(self, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        if _defines_f(fields["context"]) and not re.search(r"\bf\(.*(?:\?|return)|\?$", fields["question"]):
            return fields | {"question": f"What does f({fields['question']}) return?"}
        return fields


def _defines_f(code: object) -> bool:
    return isinstance(code, str) and bool(re.search(r"^def f\(", code, re.MULTILINE))
