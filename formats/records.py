"""Rows from any supported source, each with its place. Every reader starts here.

A reader lists the fields that it wants with their usual names, calls `read_tables`, then `match_columns` on each table.
"""

from collections.abc import Callable
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.settings.reading import Reading
from .columns import Column, Wanted, as_text, known_names, match_columns, missing_column, value_at
from .documents import read_json
from .grids import HeaderSearch, read_delimited
from .sources import SUFFIXES, find_files, suffix_of
from .tables import BadRow, Record, RowError, SpooledRecords, Table, TextFile, check_rows, check_size

__all__ = [
    "BadRow",
    "Column",
    "Record",
    "RowError",
    "Table",
    "Wanted",
    "as_text",
    "match_columns",
    "missing_column",
    "nothing_usable",
    "read_file",
    "read_tables",
    "value_at",
]

IsData = Callable[[list[list[str]]], bool]


def read_tables(source: str | Path, wanted: Wanted, reading: Reading, *, is_data: IsData | None = None) -> list[Table]:
    """One table for each file of a source. `is_data` tells the first rows of a layout that has no header."""
    files = find_files(source, reading)
    tables = []
    for name, path in files.paths.items():
        tables.append(read_file(path, name, wanted, reading, is_data=is_data))
        check_rows(str(source), sum(len(table.records) for table in tables))
    tables[0].notes[:0] = files.notes
    return tables


def read_file(
    path: Path, name: str, wanted: Wanted, reading: Reading, *, is_data: IsData | None = None, spooled: bool = False
) -> Table:
    """With `spooled`, the rows of JSON Lines, delimited text and Parquet are kept on the disk."""
    table = Table(name, SpooledRecords() if spooled else [])
    suffix = suffix_of(name)
    search = HeaderSearch(known_names(wanted, reading.columns), reading.header, is_data)
    try:
        if suffix == ".parquet":
            return _read_parquet(path, table)
        if suffix == ".xlsx":
            from .workbooks import read_workbook

            return read_workbook(path, name, search, reading.sheet)
        if suffix not in (*SUFFIXES, ".txt"):
            raise InputError(f"{name} is not of a format that is read. Save it as one of {', '.join(SUFFIXES)}.")
        (text := TextFile(path, name, reading.encoding)).check()
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror or error}.") from error
    if text.read(99).startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` in its repository.")
    if "json" in suffix:
        return read_json(text, table, search.names, reading, lines=suffix != ".json")
    return read_delimited(text, table, search, "," if suffix == ".csv" else "\t")


def nothing_usable(source: str | Path, what: str, bad_rows: list[BadRow]) -> InputError:
    """The error for a source that gave no good row."""
    if not bad_rows:
        return InputError(f"{source} holds no {what}: it has no rows of data.")
    shown = "".join(f"\n  {row}" for row in bad_rows[:5])
    return InputError(f"{source} holds no usable {what}. Bad rows: {len(bad_rows):,}, starting with{shown}")


def _read_parquet(path: Path, table: Table) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    name = table.name
    try:
        with pq.ParquetFile(path) as file:
            check_rows(name, file.metadata.num_rows)
            size = 0
            for batch in file.iter_batches(batch_size=1024):
                check_size(name, size := size + batch.nbytes)
                for number, row in enumerate(batch.to_pylist(maps_as_pydicts="lossy"), len(table.records) + 1):
                    table.records.append(Record(f"{name}, row {number}", row))
    except pa.ArrowException as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from error
    return table
