"""JSON and JSON Lines. The standard parser is used because it keeps long integers exact and takes Python's NaN."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .columns import listed, name_key, value_at
from .tables import BadRow, Record, Table, TextFile, check_rows

_DECODER = json.JSONDecoder(strict=False)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_VISIBLE = re.compile(r"\S")
_Row = tuple[str, Any, bool]
"""A place, its value, and whether that may hold half of a character."""


def read_json(file: TextFile, table: Table, names: set[str], reading: Reading, *, lines: bool) -> Table:
    """Read one document, or one value after another; `lines` is what the name suggests, and settles only doubts."""
    rows = _lines(file, table) if _starts_with_rows(file) else _document(file, table, names, reading, lines=lines)
    for count, (where, value, halves) in enumerate(rows, 1):
        check_rows(table.name, count)
        place = f"{table.name}, {where}"
        if not isinstance(value, dict):
            table.bad_rows.append(BadRow(place, "the row is not a JSON object", json.dumps(value)))
        else:
            table.records.append(Record(place, _with_whole_characters(value) if halves else value))
    return table


def _with_whole_characters(row: dict[str, Any]) -> dict[str, Any]:
    """U+FFFD takes the place of half a character, as it does in a reply that arrives live."""
    return json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(row, ensure_ascii=False)))


def _starts_with_rows(file: TextFile) -> bool:
    """Whether its first two lines are whole objects, so that it is no single document and can be read line by line."""
    first = list(islice(filter(str.strip, file.lines()), 2))
    try:
        return len(first) == 2 and all(isinstance(_DECODER.decode(line), dict) for line in first)
    except (ValueError, RecursionError):
        return False


def _document(file: TextFile, table: Table, names: set[str], reading: Reading, *, lines: bool) -> Iterable[_Row]:
    text = file.read()
    opening = re.match(r"\s*(\[\s*(\{|\n)|\{[ \t]*\n)", text)
    try:
        values = _values(text)
        first = next(values, None)
        if first and next(values, None) is None:
            is_row = lines and isinstance(first[1], dict) and len(names.intersection(map(name_key, first[1]))) > 1
            rows = [first] if is_row and not reading.records else _unwrap(first, table, names, reading)
        elif opening:
            rows = list(_values(text))
        else:
            return _lines(file, table)
    except (ValueError, RecursionError) as error:
        if opening or not lines:
            raise InputError(f"{table.name} is not valid JSON: {error}.") from error
        return _lines(file, table)
    halves = bool(_SURROGATE.search(text))
    return ((where, value, halves) for where, value in rows)


def _values(text: str) -> Iterator[tuple[str, Any]]:
    line, start, end = 1, 0, 0
    while found := _VISIBLE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        value, end = _DECODER.raw_decode(text, start)
        yield f"line {line}", value


def _lines(file: TextFile, table: Table) -> Iterator[_Row]:
    for number, ended in enumerate(file.lines(), 1):
        if (line := ended.removesuffix("\n")).strip():
            try:
                yield f"line {number}", _DECODER.decode(line), bool(_SURROGATE.search(line))
            except (ValueError, RecursionError) as error:
                cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
                table.bad_rows.append(BadRow(f"{table.name}, line {number}", f"not valid JSON ({cause})", line))
                check_rows(table.name, len(table.bad_rows))


def _unwrap(only: tuple[str, Any], table: Table, names: set[str], reading: Reading) -> list[tuple[str, Any]]:
    """The rows of a single document."""
    document = only[1]
    if isinstance(document, dict):
        if isinstance(document.get("canary"), str):
            table.canary = document["canary"]
        if isinstance(document.get("task_prefix"), str):  # BIG-bench
            table.instruction = document["task_prefix"].strip()
        if reading.records:
            document = value_at(document, tuple(reading.records.split(".")))
            if not isinstance(document, list):
                raise InputError(f"read.records: {table.name} has no list at {reading.records!r}.")
        else:
            document = _rows_in(document, table, names, reading.split)
    if not isinstance(document, list):
        return [only]
    return [(f"record {number}", value) for number, value in enumerate(document, 1)]


def _rows_in(document: dict[str, Any], table: Table, names: set[str], split: str | None) -> list[Any] | None:
    """The rows that an object wraps, or None if it is itself a row."""

    def hits(row: Any) -> int:
        return len(names.intersection(map(name_key, row))) if isinstance(row, dict) else 0

    values = list(document.values())
    if values and all(isinstance(value, dict) for value in values):
        alike = len(values) > 1 and values[0].keys() == values[1].keys() and not hits(document)
        if hits(values[0]) > 1 or ((hits(values[0]) or alike) and not hits(document) and "test" not in document):
            return [{"id": key} | value for key, value in document.items()]
        if hits(document) > 1 and all(key.isdecimal() for key in values[0]):
            return [{name: column.get(key) for name, column in document.items()} for key in values[0]]
    columnar = all(isinstance(value, list) and len(value) == len(values[0]) for value in values)
    if hits(document) > 1 and columnar and not any(isinstance(cell, dict) for value in values for cell in value[:1]):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    lists = dict(_lists(document, ""))
    likely = [path for path, rows in lists.items() if hits(rows[0]) > max(1, hits(document) - 1)]
    likely = [path for path in likely if name_key(path.rpartition(".")[2]) not in ("choices", "options")]
    if not likely and hits(document) < 2:
        likely = list(lists)
    if len(likely) > 1 and (split or "test") in likely:
        table.notes.append(f"{table.name}: read the list {split or 'test'!r} of {listed(likely)}.")
        return lists[split or "test"]
    if len(likely) > 1:
        raise InputError(f"{table.name} holds the lists {listed(likely)}. Name one in read.records.")
    return lists[likely[0]] if likely else None


def _lists(document: dict[str, Any], prefix: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in document.items():
        if isinstance(value, list) and value and isinstance(value[0], dict) and "role" not in value[0]:
            yield prefix + key, value
        elif isinstance(value, dict) and prefix.count(".") < 2:
            yield from _lists(value, f"{prefix}{key}.")
