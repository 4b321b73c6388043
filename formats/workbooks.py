"""Excel workbooks."""

import re
import zipfile
from pathlib import Path

import fastexcel

from ..schemas.errors import InputError
from .columns import listed, name_key
from .grids import HEADER_WITHIN, HeaderSearch, Row, grid_table
from .tables import Table, check_rows, check_size

MAX_CELLS = 50_000_000


def read_workbook(path: Path, name: str, search: HeaderSearch, sheet: str | None) -> Table:
    try:
        _check_extent(path, name)
        book = fastexcel.read_excel(path.read_bytes())
        titles = [title for title in book.sheet_names if sheet is None or name_key(title) == name_key(sheet)]
        sheets = {title: rows for title in titles if (rows := _rows(book, title, name))}
    except (zipfile.BadZipFile, fastexcel.FastExcelError) as error:
        raise InputError(f"{name} is not a readable workbook. Save it again as .xlsx, with no password.") from error
    if not titles:
        raise InputError(f"read.sheet: {name} has no sheet {sheet!r}. Its sheets are {listed(book.sheet_names)}.")
    if not sheets:
        return Table(name)
    likely = [title for title, rows in sheets.items() if _holds_data(rows, search)] or list(sheets)
    if len(likely) > 1:
        raise InputError(f"{name} has data in the sheets {listed(likely)}. Name one in read.sheet.")
    table = Table(name)
    if others := [title for title in sheets if title != likely[0]]:
        table.notes.append(f"{name}: read the sheet {likely[0]!r}, not {listed(others)}; read.sheet picks another.")
    return grid_table(table, sheets[likely[0]], search, "row")


def _holds_data(rows: list[Row], search: HeaderSearch) -> bool:
    return any(search.hits(cells) > 1 for _, cells in rows[:HEADER_WITHIN]) or not search.locate(rows)[1]


def _check_extent(path: Path, name: str) -> None:
    """The parser allocates a sheet's whole rectangle, so one stray far cell could take all the memory."""
    with zipfile.ZipFile(path) as archive:
        check_size(name, sum(member.file_size for member in archive.infolist()))
        for member in archive.namelist():
            with archive.open(member) as part:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
            if corner:
                width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(corner[1])))
                if width * int(corner[2]) > MAX_CELLS:
                    raise InputError(
                        f"{name} has a sheet that reaches cell {corner[1].decode()}{int(corner[2])}, past the limit "
                        f"of {MAX_CELLS:,} cells. Delete the rows and columns beyond the data."
                    )


def _rows(book: fastexcel.ExcelReader, title: str, name: str) -> list[Row]:
    texts = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    check_rows(name, texts.height)
    columns = [[cell or "" for cell in column.to_pylist()] for column in texts.to_arrow().columns]
    # As text the parser rounds numbers to nine decimal places, so fractions are taken from a second, numeric pass.
    numbers = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="float").to_arrow().columns
    for cells, values in zip(columns, numbers, strict=True):
        for index, value in enumerate(values.to_pylist()):
            if value and value % 1 and cells[index] == f"{value:.9f}".rstrip("0").rstrip("."):
                cells[index] = f"{value:.15g}"
    rows = enumerate(zip(*columns, strict=True), 1)
    return [(number, [_typed(cell) for cell in cells]) for number, cells in rows if "".join(cells).strip()]


def _typed(cell: str) -> str:
    """A cell as its author typed it: a date without the midnight that Excel adds, and plain line ends."""
    if len(cell) == 19 and re.fullmatch(r"\d{4}-\d\d-\d\d 00:00:00", cell):
        return cell[:10]
    return cell.replace("\r\n", "\n")
