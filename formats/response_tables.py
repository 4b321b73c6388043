"""Tables of responses: one row a response, or one row an item and one column a model."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from hashlib import blake2b
from pathlib import Path
from typing import Any

from ..schemas.errors import InputError
from ..schemas.items import Item
from ..schemas.settings.reading import Reading
from .columns import Column, Wanted, as_text, first_value, listed, match_columns, match_names, missing_column, value_at
from .item_rows import item_rows
from .items import distinct_ids, number_repeats
from .layout import ITEM_COLUMNS, Layout, find_layout
from .response_rows import Gatherer, is_verdict, read_verdict
from .tables import Record, RowError, Table

RESPONSE_COLUMNS: Wanted = {
    "model": ["model", "model_name", "model_id", "llm"],
    "reply": [
        "reply",
        "response",
        "completion",
        "model_response",
        "model_output",
        "generation",
        "prediction",
        "output",
    ],
    "correct": ["correct", "is_correct", "passed", "pass", "exact_match", "acc"],
    "sample": ["sample", "sample_index", "epoch", "trial", "attempt", "repeat"],
    "finish": ["finish", "finish_reason", "stop_reason", "cut_off", "truncated", "status"],
    "given": ["model_answer", "extracted_answer", "predicted_answer"],
}
_IN_CELL: Wanted = RESPONSE_COLUMNS | {"reply": [*RESPONSE_COLUMNS["reply"], "solution", "text"]}
_CUT_OFF = ("length", "max_tokens", "model_length", "truncated")


def read_response_table(table: Table, reading: Reading, model: str | None, gatherer: Gatherer) -> None:
    own = {name: column for name, column in reading.columns.items() if name not in ITEM_COLUMNS}
    reading = reading.model_copy(update={"columns": {k: v for k, v in reading.columns.items() if k not in own}})
    # The item's fields are listed only so that an error about a misspelt field names them too.
    wanted = {**RESPONSE_COLUMNS, **dict.fromkeys(ITEM_COLUMNS, ())}
    found = match_columns(table, wanted, own | reading.columns)
    columns = {name: column for name, column in found.items() if name in RESPONSE_COLUMNS}
    if reading.models or not columns.keys() & {"reply", "correct", "given"}:
        _read_wide(table, reading, gatherer, has_model="model" in columns)
        return
    if "model" not in columns and not model:
        model = Path(table.name).stem
        table.notes.append(f"{table.name} has no model column, so the model is named {model!r}.")
    reserved = [column[0] for column in columns.values()]
    for record, item in _items(table, reading, reserved, graded="correct" in columns, repeated=True):
        try:
            name = as_text(value_at(record.values, columns["model"]), "model") if "model" in columns else model
            gatherer.add(record, item, name or "", **_given(record.values, columns))
        except RowError as error:
            table.bad_rows.append(record.bad(error))


def _items(
    table: Table, reading: Reading, reserved: list[str], *, graded: bool, repeated: bool
) -> Iterator[tuple[Record, Item | str]]:
    """Each row's item, or just its id in a table of verdicts. `repeated` says that an item may have many rows."""
    layout = find_layout(table, reading.columns, reserved, reading.kind)
    keyed = layout.has_key or reading.answer or reading.rubric
    if graded and not (keyed and "question" in layout.fields):
        column = layout.fields.get("id") or layout.fields.get("question")
        if not column:
            raise missing_column(table, "id")
        yield from ((record, _id(value_at(record.values, column))) for record in table.records)
        return
    firsts, places = _first_rows(table, layout, reserved, repeated=repeated)
    rows = item_rows(firsts, layout, reading, reserved)
    if not repeated:
        rows = distinct_ids(firsts, layout, rows, reading)
        number_repeats(rows)
    items, faults = {row.record.place: row.item for row in rows}, {row.place: row.reason for row in firsts.bad_rows}
    del firsts, rows
    for record, place in zip(table.records, places, strict=True):
        if place in items:
            yield record, items[place]
        else:
            table.bad_rows.append(record.bad(faults[place]))


def _first_rows(table: Table, layout: Layout, reserved: list[str], *, repeated: bool) -> tuple[Table, list[str]]:
    """Each item's first row, without its replies; and for every row, the place of that one. So an item is read once."""
    own = sorted({column[0] for column in layout.used})
    replies = set(reserved).difference(own)
    firsts: dict[object, Record] = {}
    places = []
    for record in table.records:
        try:
            key = blake2b(ascii([record.values.get(name) for name in own]).encode(), digest_size=16).digest()
        except RecursionError:
            key = record.place
        if repeated and (first := firsts.get(key)):
            # A column that varies between an item's rows describes the responses, not the item.
            for name, value in first.values.items():
                if value is not None and name not in own and not _same(value, record.values.get(name)):
                    first.values[name] = None
        else:
            values = {sys.intern(name): None if name in replies else value for name, value in record.values.items()}
            first = firsts[key if repeated else record.place] = Record(record.place, values)
        places.append(first.place)
    return replace(table, records=list(firsts.values()), bad_rows=[]), places


def _same(first: Any, other: Any) -> bool:
    if isinstance(first, str) and isinstance(other, str):
        return first.strip() == other.strip()
    with suppress(RecursionError):
        return first == other
    return True  # The item is refused for it.


def _id(value: Any) -> str:
    return "" if isinstance(value, list | dict | bytes) else as_text(value)


def _given(values: dict[str, Any], columns: dict[str, Column]) -> dict[str, Any]:
    """What a row, or one cell of a wide table, says of a response."""
    row = {name: value_at(values, column) for name, column in columns.items()}
    sample = as_text(row.get("sample"), "sample")
    if sample and not (sample.isdecimal() and len(sample) < 10):
        raise RowError(f"the sample {sample[:40]!r} is not a whole number; see read.columns.sample")
    finish = as_text(row.get("finish"), "finish").lower()
    flag = "finish" in columns and columns["finish"][-1].lower().startswith(("cut", "trunc"))
    answer = as_text(row.get("given"), "given") or None
    reply = row.get("reply") if "reply" in columns or "correct" in columns else answer
    failed = finish == "error"
    return {
        "sample": int(sample) if sample else None,
        "reply": None if reply is None or failed else reply if isinstance(reply, str) else as_text(reply, "reply"),
        "cut_off": bool(read_verdict(finish)) if flag else finish in _CUT_OFF,
        "correct": None if failed else read_verdict(row.get("correct")),
        "answer": answer,
    }


def _read_wide(table: Table, reading: Reading, gatherer: Gatherer, *, has_model: bool) -> None:
    models = _model_columns(table, reading)
    if has_model and not reading.models:
        raise missing_column(table, "reply", ", or the verdict in read.columns.correct")
    if not models:
        raise missing_column(table, "reply", ", or, with one column a model, list those columns in read.models")
    inner = {name: cell for name in models if (cell := _cell_columns(table, name))}
    plain = [name for name in models if name not in inner]
    cells = any(True for _ in _cells(table, plain))
    verdicts = reading.cells == "correct" or (
        not reading.cells and cells and all(map(is_verdict, _cells(table, plain)))
    )
    graded = verdicts or (not cells and all("correct" in columns for columns in inner.values()))
    rows = _items(table, reading, models, graded=graded, repeated=False)
    if cells and verdicts and not reading.cells:
        rows = list(rows)
        keys = [item.answer for _, item in rows if isinstance(item, Item)]
        if any(isinstance(item, Item) and len(item.choices or ()) == 2 for _, item in rows) or (
            keys and all(map(is_verdict, keys))
        ):
            raise InputError(
                f"{table.name}: the cells could be replies or verdicts. Set read.cells to reply or correct."
            )
    for record, item in rows:
        for name in models:
            if record.values.get(name) in (None, ""):
                continue
            columns = inner.get(name) or {"correct" if verdicts else "reply": (name,)}
            try:
                gatherer.add(record, item, name, **_given(record.values, columns))
            except RowError as error:
                table.bad_rows.append(record.bad(f"{name}: {error}"))
    table.notes.append(f"{table.name}: read {listed(models)} as models; a blank cell is no response.")


def _cells(table: Table, names: list[str]) -> Iterator[Any]:
    return (value for record in table.records for name in names if (value := record.values.get(name)) not in (None, ""))


def _cell_columns(table: Table, name: str) -> dict[str, Column]:
    """The fields inside a column of objects that each hold a response."""
    cell = first_value(table, (name,))
    found = match_names(cell, _IN_CELL, table.name) if isinstance(cell, dict) and name != "metadata" else {}
    return {field: (name, key) for field, key in found.items()} if found.keys() & {"reply", "correct"} else {}


def _model_columns(table: Table, reading: Reading) -> list[str]:
    columns = table.columns
    if reading.models:
        chosen = []
        for pattern in reading.models:
            fits = [name for name in columns if name == pattern or fnmatchcase(name.lower(), pattern.lower())]
            if not fits:
                raise InputError(f"read.models: no column of {table.name} fits {pattern!r}. It has {listed(columns)}.")
            chosen += fits
        fields = {column[0] for column in match_columns(table, ITEM_COLUMNS, reading.columns).values()}
        return [name for name in dict.fromkeys(chosen) if name not in fields or name in reading.models]
    fields = match_columns(table, ITEM_COLUMNS, reading.columns)
    rest = [name for name in columns if (name,) not in fields.values()]
    # Unasked, only two layouts are safe: objects that name their parts, and nothing but an id and verdicts.
    if list(fields) == ["id"] and len(rest) > 1 and all(map(is_verdict, _cells(table, rest))):
        return rest
    return [name for name in rest if _cell_columns(table, name)]
