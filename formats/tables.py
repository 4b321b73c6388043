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
from typing import IO, Any, NamedTuple

from ..schemas.errors import InputError
from .spool import Spool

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


class Record(NamedTuple):
    place: str
    """The file and the line, row or record, as a message gives them."""
    values: dict[str, Any]

    def bad(self, reason: object) -> BadRow:
        try:
            raw = json.dumps(self.values, ensure_ascii=False, default=str)
        except RecursionError:
            raw = reprlib.repr(self.values)
        return BadRow(self.place, str(reason), raw)


class SpooledRecords(Spool[Record]):
    """For a reader that goes through the rows in order, and changes none."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: dict[str, Any] = {}

    def append(self, entry: Record) -> None:
        self.columns.update(entry.values)
        super().append(entry)


@dataclass(slots=True)
class Table:
    """The rows of one file."""

    name: str
    records: list[Record] | SpooledRecords = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    has_header: bool = True
    """Without one, the columns are named 1, 2, 3 and so on."""
    delimiter: str | None = None
    canary: str | None = None
    instruction: str = ""
    """What the file puts before every question."""

    @property
    def columns(self) -> list[str]:
        if isinstance(self.records, SpooledRecords):
            return list(self.records.columns)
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


@dataclass(frozen=True, slots=True)
class TextFile:
    """A file's text, with every kind of line end as a line feed and no byte-order mark."""

    path: Path
    name: str
    encoding: str

    @contextmanager
    def _opened(self) -> Iterator[IO[str]]:
        name, encoding = self.name, self.encoding
        try:
            with (gzip.open if self.path.suffix.lower() == ".gz" else open)(self.path, "rt", encoding=encoding) as file:
                yield file
        except UnicodeError as error:
            raise InputError(
                f"{name} is not {encoding} text. Save it as UTF-8, or set read.encoding to its encoding, "
                "such as cp1252 or utf-16."
            ) from error
        except LookupError as error:
            raise InputError(f"read.encoding: {encoding!r} is not the name of a text encoding.") from error
        except (EOFError, zlib.error) as error:
            raise InputError(f"{name} is a damaged gzip file: {error}.") from error

    def check(self) -> None:
        """Go through it once, so that one that is too large or no text is refused before any row is parsed."""
        size, binary = 0, False
        with self._opened() as file:
            while part := file.read(2**20):
                check_size(self.name, size := size + len(part))
                binary = binary or "\0" in part
        if binary:
            raise InputError(
                f"{self.name} holds NUL bytes, so it is not {self.encoding} text. "
                "Save it as UTF-8, or set read.encoding."
            )

    def read(self, most: int = -1) -> str:
        with self._opened() as file:
            return file.read(most).removeprefix("\ufeff")

    def lines(self) -> Iterator[str]:
        with self._opened() as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
