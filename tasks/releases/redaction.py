"""Keeping items' text out of what leaves the warehouse: errors, logs, reports, artifacts and messages.

A provider's error can quote the prompt, and an exception the value that caused it. The `stages` and `calls` tables
keep the full text.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from ...llm.routes import secrets_of
from ...schemas.tables.base import Row
from ...schemas.tables.calls import CallRow
from ...schemas.tables.nightly import NightRow
from ...schemas.tables.registry import tables
from ...schemas.tables.releases import ReleasedItemRow
from ..runner.run import Run

WITHHELD = "[withheld]"
_ITEM_TEXT = ("question", "context", "solution", "choices", "rubric", "metadata", "program")
_QUOTED = 16
"""So many letters and digits in a row, shared with an item, are a quotation whatever the spacing or escaping."""
_LETTER = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+[nrt]|([^\W_])")
_CELL = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")
_BAD_ROW = re.compile(r", (?:line|row|record) \d+: .*")
_NOT_LETTERS = r"\\+[nrt]|[^\p{L}\p{N}]"


def redacted(run: Run, text: str) -> str:
    """`text` without the keys of the run's models, or any stretch of its items or of its failed prompts."""
    for secret in {secret for spec in run.config.models.values() for secret in secrets_of(spec) if len(secret) >= 8}:
        text = text.replace(secret, "***")
    text = _BAD_ROW.sub(lambda found: without_cells(found[0]), text)
    letters = list(_letters(text))
    plain = "".join(letter for letter, _, _ in letters)
    stretches = [plain[start : start + _QUOTED] for start in range(len(plain) - _QUOTED + 1)]
    quoted = _found(set(stretches), _sources(run))
    hidden = [False] * len(text)
    for start, stretch in enumerate(stretches):
        if stretch in quoted:
            first, last = letters[start][1], letters[start + _QUOTED - 1][2]
            hidden[first:last] = [True] * (last - first)
    pieces = groupby(zip(hidden, text, strict=True), key=lambda pair: pair[0])
    return "".join(WITHHELD if hide else "".join(char for _, char in piece) for hide, piece in pieces)


def without_cells(reason: str) -> str:
    """Why a row could not be read, without the cells that it quotes. A misplaced cell may hold anything."""
    return _CELL.sub(WITHHELD, reason)


def _letters(text: str) -> Iterator[tuple[str, int, int]]:
    for found in _LETTER.finditer(text):
        letter = chr(int(found[1], 16)) if found[1] else found[2]
        if letter and letter.isalnum():
            yield letter, *found.span()


def _found(stretches: set[str], sources: Iterable[str]) -> set[str]:
    import polars as pl

    known = pl.Series(list(set(sources)), dtype=pl.String).str.replace_all(_NOT_LETTERS, "")
    return set(known.str.extract_many(list(stretches), overlapping=True).explode().drop_nulls()) if stretches else set()


def _text_columns(model: type[Row]) -> list[str]:
    return [name for name in _ITEM_TEXT if name in model.model_fields]


def _sources(run: Run) -> Iterator[str]:
    store = run.warehouse
    read = [store.arrow(run.id, CallRow, where={"finish": ["error"]}, columns=["prompt"])]
    for model in tables().values():
        if model.model_fields.keys() & {"question", "program"}:
            read.append(store.arrow(run.id, model, columns=_text_columns(model)))
    if run.flow.continues:  # What it carries on from is not among its own rows until its last stage.
        read += [
            store.arrow(base, ReleasedItemRow, columns=_text_columns(ReleasedItemRow))
            for base in store.arrow(run.id, NightRow, columns=["base_run"])["base_run"].to_pylist()
            if base
        ]
    for table in read:
        for column in table.columns:
            yield from (" ".join(value) if isinstance(value, list) else value for value in column.to_pylist() if value)
