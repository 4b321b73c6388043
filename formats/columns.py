"""Matching a file's columns to the fields that a reader wants."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ..schemas.errors import InputError
from .tables import RowError, Table

Wanted = Mapping[str, Sequence[str]]
"""Each field with the names that its column may have, the likeliest first."""

Column = tuple[str, ...]
"""A column's name, then the keys that lead into its nested value."""


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case, spacing and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


def known_names(wanted: Wanted, chosen: Mapping[str, str]) -> set[str]:
    """The names by which a header row is told from the rows round it."""
    given = [part for name in chosen.values() for part in (name, *name.split(",")) if not part.strip().isdigit()]
    return {name_key(name) for names in (*wanted.values(), given) for name in names} - {""}


def match_names(names: Iterable[str], wanted: Wanted, where: str) -> dict[str, str]:
    """Give each field the name that fits it best. No name serves two fields."""
    free: dict[str, list[str]] = {}
    for name in names:
        free.setdefault(name_key(re.sub(r"(?<=\w)\s*[(（\[].*[)）\]]$", "", name)), []).append(name)
    found = {}
    for field, usual in wanted.items():
        fits = next((free.pop(key) for key in map(name_key, usual) if key in free), None)
        if fits and len(fits) > 1:
            raise InputError(f"{where}: {listed(fits)} could each be the {field}. Name one in read.columns.{field}.")
        if fits:
            found[field] = fits[0]
    return found


def match_columns(table: Table, wanted: Wanted, chosen: Mapping[str, str]) -> dict[str, Column]:
    """The column of each wanted field that has one. `chosen` is `read.columns`, and comes before the usual names."""
    if unknown := [field for field in chosen if field not in wanted]:
        raise InputError(f"read.columns: {listed(unknown)} is not a field here. The fields are {listed(wanted)}.")
    found = {field: find_column(table, name, f"read.columns.{field}") for field, name in chosen.items() if name}
    free = [name for name in table.columns if (name,) not in found.values()]
    usual = match_names(free, {field: names for field, names in wanted.items() if field not in chosen}, table.name)
    return found | {field: (name,) for field, name in usual.items()}


def find_column(table: Table, name: str, setting: str) -> Column:
    """The column that a user means by a name, a dotted path or a position from 1."""
    columns = table.columns
    if name in columns:
        return (name,)
    if name.isdecimal() and 1 <= int(name) <= len(columns):
        return (columns[int(name) - 1],)
    for head, *rest in ([name], name.split(".")):
        fits = [(column, *rest) for column in columns if name_key(column) == name_key(head)]
        if len(fits) == 1 and (not rest or first_value(table, fits[0]) is not None):
            return fits[0]
    raise InputError(f"{setting}: {table.name} has no column {name!r}. Its columns are {listed(columns)}.")


def missing_column(table: Table, field: str, otherwise: str = "") -> InputError:
    return InputError(
        f"{table.name} has no column that reads as the {field}. Its columns are {listed(table.columns)}. "
        f"Name the right one in read.columns.{field}{otherwise}."
    )


def value_at(values: Any, column: Column | None) -> Any:
    """A row's value in a column; None if either is absent."""
    if column is None:
        return None
    for key in column:
        if isinstance(values, dict):
            values = values.get(key)
        elif isinstance(values, list) and key.isdecimal() and int(key) < len(values):
            values = values[int(key)]
        else:
            return None
    return values


def first_value(table: Table, column: Column) -> Any:
    values = (value_at(record.values, column) for record in table.records)
    return next((value for value in values if value is not None), None)


def as_text(value: Any, field: str = "value") -> str:
    """A single value as trimmed text; empty for a missing one."""
    if isinstance(value, str):
        return value.strip()
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return ""
        digits = format(Decimal(str(value)), "f")
        return digits.rstrip("0").rstrip(".") if "." in digits else digits
    if isinstance(value, list | dict | bytes):
        raise RowError(f"the {field} is not a single text or number; name the part to read in read.columns.{field}")
    return str(value)


def listed(names: Iterable[str], most: int = 20) -> str:
    shown = [repr(name if len(name) <= 60 else name[:57] + "...") for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
