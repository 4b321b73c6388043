"""Keeping items' text out of what leaves the warehouse: errors, logs, artifacts and messages.

A provider's error can quote the prompt, and an exception the value that caused it. The `stages` and `calls` tables
keep the full text.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

from ..llm.routes import secrets_of
from ..schemas.errors import BenchwrightError, BudgetSpent
from ..schemas.tables.calls import CallRow
from ..schemas.tables.nightly import NightRow
from ..schemas.tables.registry import tables
from ..schemas.tables.releases import ReleasedItemRow
from ..tasks.runner.execute import describe
from ..tasks.runner.run import Run

WITHHELD = "[withheld]"
_ITEM_TEXT = ("question", "context", "solution", "choices", "rubric")
_QUOTED = 16
"""So many letters and digits in a row, shared with an item, are a quotation whatever the spacing or escaping."""
_LETTER = re.compile(r"\\+u([0-9a-fA-F]{4})|\\+[nrt]|([^\W_])")
_NOT_LETTERS = r"\\+[nrt]|[^\p{L}\p{N}]"


def discreet(run: Run, text: str) -> str:
    """`text` without the keys of the run's models, or any stretch of its items or of its failed prompts."""
    for secret in {secret for spec in run.config.models.values() for secret in secrets_of(spec) if len(secret) >= 8}:
        text = text.replace(secret, "***")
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


@contextmanager
def discreet_errors(run: Run) -> Iterator[None]:
    """An error that quotes an item leaves the block reworded, and without the chain that Prefect would log."""
    try:
        yield
    except BudgetSpent:
        raise
    except Exception as error:
        said = describe(error)
        if (safe := discreet(run, said)) == said:
            raise error from None
        kind = type(error) if isinstance(error, BenchwrightError) else BenchwrightError
        raise kind(safe).with_traceback(error.__traceback__) from None


def _letters(text: str) -> Iterator[tuple[str, int, int]]:
    for found in _LETTER.finditer(text):
        letter = chr(int(found[1], 16)) if found[1] else found[2]
        if letter and letter.isalnum():
            yield letter, *found.span()


def _found(stretches: set[str], sources: Iterable[str]) -> set[str]:
    import polars as pl

    known = pl.Series(list(set(sources)), dtype=pl.String).str.replace_all(_NOT_LETTERS, "")
    return set(known.str.extract_many(list(stretches), overlapping=True).explode().drop_nulls()) if stretches else set()


def _sources(run: Run) -> Iterator[str]:
    store = run.warehouse
    read = [store.arrow(run.id, CallRow, where={"finish": ["error"]}, columns=["prompt"])]
    for model in tables().values():
        if columns := [name for name in _ITEM_TEXT if name in model.model_fields and "question" in model.model_fields]:
            read.append(store.arrow(run.id, model, columns=columns))
    if run.row.flow == "nightly":  # What it carries on from is not among its own rows until its last stage.
        read += [
            store.arrow(base, ReleasedItemRow, columns=_ITEM_TEXT)
            for base in store.arrow(run.id, NightRow, columns=["base_run"])["base_run"].to_pylist()
            if base
        ]
    for table in read:
        for column in table.columns:
            yield from (" ".join(value) if isinstance(value, list) else value for value in column.to_pylist() if value)
