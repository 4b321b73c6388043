"""The sheet on which a reviewer decides items, and the decisions and keys that people type."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.items import LETTERS, Item
from ..schemas.kinds import kind_of
from ..schemas.settings.reading import Reading
from ..schemas.tables.audit import Decision
from .answers import key_fault, plain_key, plain_number
from .cells import protect_cell, restore_cell
from .choice_keys import letter_of
from .columns import listed, name_key
from .records import RowError, as_text, match_columns, read_file, value_at
from .sources import find_files

COLUMNS = ("id", "item", "key", "decision", "new_key", "note", "why", "suggested_key", "solution", "seed", "ref")
_WANTED = {name: [name] for name in COLUMNS}
_LONGEST_CELL = 32_000
"""Excel spills a longer cell into the rows below."""
_DECISIONS: dict[str, Decision] = {
    **dict.fromkeys(("a", "accept", "accepted", "ok", "keep", "valid"), "accept"),
    **dict.fromkeys(("r", "reject", "rejected", "drop", "invalid"), "reject"),
    **dict.fromkeys(("k", "rekey", "rekeyed"), "rekey"),
}
_DATE = re.compile(r"\d+([-./])\d+\1\d+(?:[ T].*)?|\d+[- .]+[^\W\d]{3,}\.?(?:[- ]\d+)?|[^\W\d]{3,}\.?[- ]\d+")
_SHORTENED = re.compile(r"-?\d[.,]\d+E\+\d+")


@dataclass(frozen=True)
class SheetRow:
    place: str
    cells: dict[str, str]
    decimal_comma: bool
    """Whether the sheet was saved where a comma may be the decimal mark."""


def sheet_bytes(rows: Sequence[Mapping[str, str | None]]) -> bytes:
    out = io.StringIO()
    csv.writer(out).writerow(COLUMNS)
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerows([protect_cell(cell_text(row.get(name))) for name in COLUMNS] for row in rows)
    return out.getvalue().encode("utf-8-sig")  # Excel takes a file without the mark for a legacy encoding.


def cell_text(text: str | None) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f]", " ", text or "")[:_LONGEST_CELL]


def was_edited(cell: str, written: str | None) -> bool:
    """Whether a cell differs from what was written by more than a spreadsheet's spacing and punctuation."""

    def skeleton(text: str) -> list[str]:
        return re.findall(r"\w|[-./](?=\d)", unicodedata.normalize("NFKC", text))

    return bool(cell) and skeleton(cell) != skeleton(cell_text(written))


def read_sheet(source: str, reading: Reading) -> list[SheetRow]:
    """Every row of a sheet that `review --export` wrote, as CSV, TSV or a workbook."""
    if Path(source).expanduser().is_dir():
        raise InputError(f"{source} is a folder. Give the sheet itself.")
    ((name, path),) = find_files(source, reading).paths.items()
    table = read_file(path, name, _WANTED, reading)
    if table.bad_rows:
        raise InputError(f"{table.bad_rows[0]}. Nothing was recorded.")
    if not table.records:
        raise InputError(f"{name} has no rows.")
    columns = match_columns(table, _WANTED, {})
    if lacking := [column for column in ("ref", "decision") if column not in columns]:
        raise InputError(
            f"{name} lacks the column {listed(lacking)}; it has {listed(table.columns)}. "
            "Fill in a sheet that `benchwright review --export` wrote, and keep its header."
        )
    return [
        SheetRow(
            record.place,
            {column: restore_cell(as_text(value_at(record.values, columns.get(column)))) for column in COLUMNS},
            table.delimiter in (";", "\t"),
        )
        for record in table.records
    ]


def read_decision(word: str) -> Decision | None:
    """None if the item is left for later."""
    if name_key(word) in ("", "s", "skip", "skipped", "?", "-"):
        return None
    if name_key(word) not in _DECISIONS:
        raise RowError(f"the decision {word[:40]!r} is not accept, reject or rekey")
    return _DECISIONS[name_key(word)]


def read_key(item: Item, typed: str, *, decimal_comma: bool = False) -> str:
    """A typed key as `Item.answer_text` would give it."""
    key = typed.strip()
    if not key:
        raise RowError("the new key is missing")
    if item.choices and not kind_of(item).possible_keys(item):
        try:
            return kind_of(item).parse_key(key, item.choices)
        except ValueError as error:
            raise RowError(str(error)) from None
    if item.choices:
        return _option(item.choices or [], key)
    if fault := key_fault(key, among_numbers=kind_of(item).is_number):
        raise RowError(fault)
    return _number(key, decimal_comma) if kind_of(item).is_number else plain_key(key, item.kind, ".")


def _option(choices: Sequence[str], key: str) -> str:
    def folded(text: str) -> list[str]:
        return unicodedata.normalize("NFKC", text).casefold().split()

    index, text = letter_of(unicodedata.normalize("NFKC", key)) or (len(choices), "")
    if index < len(choices) and folded(text) in ([], folded(choices[index])):
        return choices[index]
    # A bare number may be an option's text or its position.
    if key in choices and not (key.isdecimal() and int(key) <= len(choices)):
        return key
    raise RowError(f"the key {key[:60]!r} is not one of the letters A to {LETTERS[len(choices) - 1]}")


def _number(key: str, decimal_comma: bool) -> str:
    key = key.removeprefix("'")
    readings = [number for mark in ".," if (number := plain_number(key, mark)) is not None]
    if _SHORTENED.fullmatch(key) or (_DATE.fullmatch(key) and key.count(".") != 2) or not readings:
        raise RowError(f"the key {key[:60]!r} is not a plain number; if a spreadsheet changed it, type ' before it")
    if decimal_comma and len(set(readings)) > 1:
        raise RowError(f"the key {key!r} may be {' or '.join(readings)}; drop the thousands mark, or add a final 0")
    return readings[0]
