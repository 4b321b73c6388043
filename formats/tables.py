"""What every reader returns, and the limits on what it takes."""

import gc
import gzip
import json
import reprlib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from ..schemas.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 1_000_000
MAX_TEXT = 1_000_000
MAX_DEPTH = 64


class RowError(ValueError):
    """One row cannot be used; the rest of its file may be fine."""


@dataclass(frozen=True, slots=True)
class BadRow:
    place: str
    reason: str
    raw: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Record:
    place: str
    """The file and the line, row or record, as a message gives them."""
    values: dict[str, Any]

    def bad(self, reason: object) -> BadRow:
        try:
            raw = json.dumps(self.values, ensure_ascii=False, default=str)
        except RecursionError:
            raw = reprlib.repr(self.values)
        return BadRow(self.place, str(reason), raw)


@dataclass(slots=True)
class Table:
    """The rows of one file."""

    name: str
    records: list[Record] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    """Without one, the columns are named 1, 2, 3 and so on."""
    delimiter: str | None = None
    canary: str | None = None

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(record.values for record in self.records)))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Reading makes millions of objects and no cycles, so the garbage collector's passes only cost time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} holds more than the limit of {MAX_BYTES >> 20} MB, unpacked. Give a part of it.")


def check_rows(name: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Give a part of it.")


def read_text(path: Path, name: str, encoding: str) -> str:
    """A file's text, with every kind of line end as a line feed and no byte-order mark."""
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=encoding) as file:
            text = file.read(MAX_BYTES + 1)
    except UnicodeError as error:
        raise InputError(
            f"{name} is not {encoding} text. Save it as UTF-8, or set read.encoding to its encoding, "
            "such as cp1252 or utf-16."
        ) from error
    except LookupError as error:
        raise InputError(f"read.encoding: {encoding!r} is not the name of a text encoding.") from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from error
    check_size(name, len(text))
    if "\0" in text:
        raise InputError(
            f"{name} holds NUL bytes, so it is not {encoding} text. Save it as UTF-8, or set read.encoding."
        )
    return text.removeprefix("\ufeff")
