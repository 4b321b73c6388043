"""Tables of cells: finding the header, and reading delimited text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ..schemas.errors import InputError
from .columns import name_key
from .spool import Spool
from .tables import MAX_BYTES, BadRow, Record, Table, TextFile, check_rows

Row = tuple[int, list[str]]
"""A row's line number and cells."""

HEADER_WITHIN = 30


@dataclass(frozen=True, slots=True)
class HeaderSearch:
    names: set[str]
    present: bool | None
    is_data: Callable[[list[list[str]]], bool] | None = None
    """Tells the first rows of a table that is known to have no header."""

    def hits(self, cells: list[str]) -> int:
        return len(self.names.intersection(name_key(cell) for cell in cells if len(cell) < 200))

    def locate(self, rows: list[Row]) -> tuple[int, bool]:
        """The index of the table's first row, past any titles, and whether that row is a header."""
        top = [cells for _, cells in rows[:HEADER_WITHIN]]
        wide = next((index for index, cells in enumerate(top) if _filled(cells) > 1), 0)
        if self.present is False:
            return wide, False
        if self.present is None and self.is_data:
            most = max(map(_filled, top))
            full = next(index for index, cells in enumerate(top) if _filled(cells) > most / 2)
            if self.is_data(top[full:]) and all(self.hits(cells) < 2 for cells in top[: full + 1]):
                return full, False
        hits = [self.hits(cells) for cells in top]
        # The first row with two known names wins, since a later one may be data that happens to hold more.
        several = (index for index, count in enumerate(hits) if count > 1)
        one = (index for index, count in enumerate(hits) if count and max(map(_filled, top)) == 1)
        return next(several, next(one, wide)), True


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def grid_table(table: Table, rows: Sequence[Row], search: HeaderSearch, unit: str) -> Table:
    """Fill a table from rows that are not blank."""
    if not rows:
        return table
    start, table.has_header = search.locate(list(islice(rows, HEADER_WITHIN)))
    if start:
        table.notes.append(f"{table.name}: the table starts at {unit} {rows[start][0]}; what is above it is not read.")
    top, first = rows[start][1], start + table.has_header
    header = [cell.strip() for cell in top]
    widths = Counter(len(cells) for _, cells in islice(rows, first, None))
    usual = widths.most_common(1)[0][0] if widths else 0
    names = _distinct(header) if table.has_header else [str(number + 1) for number in range(usual)]

    def fault(cells: list[str]) -> str | None:
        # Even an empty extra cell betrays a stray delimiter, unless most rows end with one.
        if len(cells) > len(names) and (len(cells) > usual or _filled(cells[len(names) :])):
            return f"the row has {len(cells)} cells, not {len(names)}; quote any cell that holds {table.delimiter!r}"
        return "the row repeats the header" if table.has_header and cells == top else None

    unused = {index for index in range(len(names)) if not (table.has_header and header[index])}
    for _, cells in islice(rows, first, None) if unused else ():
        if not fault(cells):
            unused = {index for index in unused if index >= len(cells) or not cells[index].strip()}
    for line, cells in islice(rows, first, None):
        place = f"{table.name}, {unit} {line}"
        if reason := fault(cells):
            table.bad_rows.append(BadRow(place, reason, (table.delimiter or "\t").join(cells)))
            continue
        values = dict(zip(names, cells + [""] * (len(names) - len(cells)), strict=False))
        for index in unused:
            del values[names[index]]
        table.records.append(Record(place, values))
    return table


def _distinct(header: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    names = []
    for number, cell in enumerate(header, 1):
        seen[cell] += 1
        names.append(f"column {number}" if not cell else cell if seen[cell] == 1 else f"{cell} ({seen[cell]})")
    return names


def read_delimited(file: TextFile, table: Table, search: HeaderSearch, likeliest: str) -> Table:
    csv.field_size_limit(MAX_BYTES)
    top = file.read(200_000)
    hint = re.match(r'"?sep=(.)"?[,;\t]*\n', top, re.IGNORECASE)
    table.delimiter = hint[1] if hint else max(likeliest + ",;\t|", key=lambda mark: _fit(top, mark, search))

    def read(*, quoted: bool) -> Sequence[Row]:
        lines = chain(["\n"], islice(file.lines(), 1, None)) if hint else file.lines()
        return (Spool if isinstance(table.records, Spool) else list)(_rows(lines, table, quoted=quoted))

    try:
        rows = read(quoted=True)
    except InputError:
        if table.delimiter != "\t":
            raise
        rows = None
    if rows is None or (table.delimiter == "\t" and table.bad_rows):
        # Tab-separated files come in two dialects, and in the other a quotation mark is plain text.
        table.bad_rows, table.notes = [], [f"{table.name}: quotation marks are read as plain text."]
        rows = read(quoted=False)
    return grid_table(table, rows, search, "line")


def _fit(text: str, delimiter: str, search: HeaderSearch) -> tuple[int, int]:
    """How well a delimiter explains the top of a file: by the names it uncovers, then by rows of one width."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = list(islice(filter(None, reader), HEADER_WITHIN))
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    hits = max(map(search.hits, rows), default=0)
    return (hits if hits > 1 else 0), max(widths.values(), default=0)


def _rows(text: Iterator[str], table: Table, *, quoted: bool) -> Iterator[Row]:
    latest = ""
    lines = ((latest := each) for each in text)
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=table.delimiter or ",", quoting=quoting, skipinitialspace=True, strict=True)
    count = 0
    while True:
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            fix = "put the whole cell in quotation marks and double those inside it"
            if reader.line_num > line:
                raise InputError(
                    f"{table.name}, line {line}: a quotation mark is left open, so the rows after it cannot be "
                    f"told apart. Close it, or {fix}."
                ) from error
            table.bad_rows.append(BadRow(f"{table.name}, line {line}", f"stray quotation mark; {fix}", latest))
            continue
        if "".join(cells).strip():
            check_rows(table.name, count := count + 1)
            yield line, cells
