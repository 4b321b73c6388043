"""Items whose key is a short text or a formula, or that a judge grades by a rubric."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading import symbolic, values
from ..scoring.grading.marked import final_answer, likely_answers, unwrapped
from ..scoring.grading.prose import BooleanReader, read_prose, text_reader
from ..scoring.grading.prose.freetext import normalise
from ..scoring.grading.refusal import refuses

if TYPE_CHECKING:
    from ..schemas.items import Item

_WORD_IN_LATEX = re.compile(r"\$?\\text\{ *([A-Za-z][A-Za-z ]+?) *\}\$?")


@register
class Text(Kind):
    name = "text"
    uses_judge = True

    def match(self, item: Item, text: str) -> Grade:
        if item.rubric:
            return read_prose(text_reader(item), item, text)
        keys = [item.answer, *(item.aliases or ())]
        keys += [word[1] for key in keys if (word := _WORD_IN_LATEX.fullmatch(key))]
        marked = final_answer(text) or (unwrapped(text) if "\n" not in text else None)
        if marked and (found := _by_value(item, keys, marked, is_marked=marked != text)):
            return found
        if all(_is_exact(key, item.question) for key in keys):
            return _by_symbols(item, keys, text)
        words = [normalise(key) for key in keys if not (values.is_exact(key) or symbolic.is_formula(key))]
        if marked and marked != text and normalise(marked) in words and not _case_differs(item, keys, marked):
            return Grade(True, words[0], tier="marked")
        has_formula = any(symbolic.is_formula(key, item.question) for key in keys)
        if marked and _is_code(marked) and not has_formula:
            return Grade(False, marked, needs_judge=True)
        found = _by_words(item, text)
        if has_formula and marked and marked != text and found.status == "ok" and not found.correct:
            return replace(found, needs_judge=True)  # The library could not tell, and the prose rules know less.
        if found.correct and _case_differs(item, keys, marked or text):
            return Grade(False, marked, needs_judge=item.match_case is None, tier="marked")
        return replace(found, tier="marked") if marked and found.answer == normalise(marked) else found

    def libraries(self, item: Item) -> set[str]:
        keys = [] if item.rubric else [item.answer, *(item.aliases or ())]
        return {name for key in keys for name in values.libraries_for(key, item.question)}

    def check(self, item: Item) -> None:
        if not item.rubric:
            super().check(item)


def _is_exact(key: str, question: str) -> bool:
    return not symbolic.is_formula(key, question) and (values.is_literal(key) or values.is_exact(key, question))


def _is_code(answer: str) -> bool:
    """One word with symbols that the prose rules would take for decoration, as in `*args` and `__init__`."""
    return bool(re.fullmatch(r"\*+\w+|\w+\*|_+[^\W_]+|[^\W_]+_+|__\w+__|\w+\(\)", answer))


def _by_value(item: Item, keys: list[str], answer: str, *, is_marked: bool) -> Grade | None:
    """None unless the answer is one of the keys, or is shown to be none of them."""
    verdicts = []
    for key in keys:
        same = values.same_literal(key, answer) if values.is_literal(key) else None
        # Python's `(1, 2), (3, 4)` is in order, and its `[1, 2]` no interval, so mathematics has the last word.
        if same is None or (not same and key.startswith("(") and symbolic.is_formula(key)):
            same = values.same_value(key, answer, item.question, item.tolerance or 0)
        if same:
            return Grade(True, item.answer, tier="library")
        if same is None and (values.same_symbols(key, answer) and _is_exact(key, item.question)):
            return Grade(True, item.answer, tier="marked")
        verdicts.append(same)
    is_bare = is_marked or not re.search(r"[A-Za-z]{2,} ", answer)
    return Grade(False, answer, tier="library") if is_bare and None not in verdicts else None


def _by_symbols(item: Item, keys: list[str], text: str) -> Grade:
    (answers, stands), cased = likely_answers(text), item.match_case is not False
    for key, answer in product(keys, answers):
        quoted = values.parse_literal(key) if values.is_literal(key) else None
        same = values.same_literal(key, answer) if quoted is not None and cased else None
        if same is None:
            forms = [key, quoted] if isinstance(quoted, str) else [key]
            same = any(values.same_symbols(form, answer, match_case=cased) for form in forms)
        if same:
            return Grade(stands, item.answer if stands else answer, needs_judge=not stands, tier="marked")
    if refuses(text):
        return Grade(False, status="refused", tier="prose")
    # Code can be written in many ways, but a string of symbols in only one.
    open_form = any(map(str.isalnum, item.answer + answers[-1]))
    return Grade(False, answers[-1][:1000], needs_judge=open_form or not stands, tier="marked")


def _by_words(item: Item, text: str) -> Grade:
    if item.answer.lower() in ("yes", "no", "true", "false") and not re.search(r"(?i)\b(?:maybe|unknown)\b", text):
        found = read_prose(BooleanReader(item.answer), item, text)
        if found.status == "ok":
            return replace(found, answer=item.answer.lower() if found.correct else found.answer)
    return read_prose(text_reader(item), item, text)


def _case_differs(item: Item, keys: list[str], answer: str) -> bool:
    """Whether the answer matches only keys in which case counts, and those only in another case."""
    named = [key for key in keys if key.casefold() in answer.casefold()]
    counts = [values.case_counts(key, item.question) if item.match_case is None else item.match_case for key in named]
    return bool(named) and all(counts) and not any(key in answer for key in named)
