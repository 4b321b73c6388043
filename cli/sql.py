"""`benchwright sql`."""

import csv
import io
import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from enum import StrEnum
from itertools import count
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from ..formats.cells import protect_cell
from ..report.text import plain
from ..schemas.errors import InputError
from . import data_docs, options
from .printing import print_table

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

_TABLE_ROWS = 1000
_BATCH = 2048


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"
    parquet = "parquet"


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL, or - to read it from stdin.")],
    output: Annotated[
        Format | None, typer.Option("--format", case_sensitive=False, help="[default: table, or the suffix of --out]")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .parquet, .csv or .json file.")] = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Query the warehouse, even during a run. `show tables` lists its views."""
    import duckdb

    from ..warehouse.connection import connect
    from ..warehouse.upgrade import open_root

    output = _format_for(output, out)
    query = (sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query).strip()
    try:
        if not duckdb.extract_statements(query):
            raise InputError('The query is empty. `benchwright sql "show tables"` lists the views.')
        root = open_root(warehouse)
        if out and _is_part_of(root, out.resolve()):
            raise InputError(f"{out} is inside the warehouse, where it could replace a file or join a table.")
        with connect(root, query) as connection, _target(out) as file:
            if output is Format.parquet:
                _write_parquet(connection.sql(query), file)
                return
            result = connection.execute(query)
            names = _distinct([column[0] for column in result.description or ()])
            if output is Format.table:
                _print_rows(names, result.fetchmany(_TABLE_ROWS + 1))
            else:
                (_write_json if output is Format.json else _write_csv)(result, names, file)
    except duckdb.CatalogException as error:
        # Only the views that the query names were built, so DuckDB's own guess at the name would mislead.
        problem = str(error).partition("\n")[0]
        hint = ' `benchwright sql "show tables"` lists the views.' if "Table with name" in problem else None
        raise InputError(plain(problem + hint if hint else error)) from None
    except duckdb.Error as error:
        raise InputError(plain(error)) from None


def _format_for(given: Format | None, out: Path | None) -> Format:
    if out is None:
        if given is Format.parquet and sys.stdout.isatty():
            raise InputError("Parquet cannot be shown on a terminal. Add --out FILE.parquet.")
        return given or Format.table
    chosen = given or Format.__members__.get(out.suffix.lower().removeprefix("."))
    if chosen is None or chosen is Format.table:
        raise InputError("--out writes Parquet, CSV or JSON. End its name with one, or give --format.")
    return chosen


def _is_part_of(root: Path, path: Path) -> bool:
    from ..warehouse.layout import CATALOG_FILE, COPIES_FILE, FORMAT_FILE

    return root in path.parents[1:] or path in (root / CATALOG_FILE, root / COPIES_FILE, root / FORMAT_FILE)


@contextmanager
def _target(out: Path | None) -> Iterator[IO[Any]]:
    """A file appears whole or not at all, so a query that fails halfway leaves the old one."""
    from ..warehouse.files import published

    if out is None:
        yield sys.stdout
        return
    try:
        with published(out) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
            yield file
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None


def _print_rows(names: list[str], rows: list[tuple[Any, ...]]) -> None:
    if names:
        shown = [[f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows[:_TABLE_ROWS]]
        print_table(names, shown)
    if len(rows) > _TABLE_ROWS:
        print(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv or json gives all.", file=sys.stderr)


def _write_json(result: "DuckDBPyConnection", names: list[str], file: IO[str]) -> None:
    opening = "["
    while rows := result.fetchmany(_BATCH):
        file.write(opening + json.dumps([_for_json(dict(zip(names, row, strict=True))) for row in rows])[1:-1])
        opening = ", "
    file.write("[]\n" if opening == "[" else "]\n")


def _write_csv(result: "DuckDBPyConnection", names: list[str], file: IO[str]) -> None:
    rows = [names, *result.fetchmany(_BATCH)]
    while rows:
        text = "".join(_csv_line([_for_csv(cell) for cell in row]) for row in rows)
        file.write(plain(text) if file.isatty() else text)
        rows = result.fetchmany(_BATCH)


def _write_parquet(result: "DuckDBPyRelation | None", file: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    if result is None:
        raise InputError("The last statement gives no rows, so there is nothing to write.")
    names = _distinct(result.columns)
    try:
        batches = result.to_arrow_reader(8 * _BATCH)
        schema = batches.schema.empty_table().rename_columns(names).schema
        with pq.ParquetWriter(file.buffer, schema, compression="zstd") as writer:
            for batch in batches:
                writer.write_batch(batch.rename_columns(names))
    except (pa.ArrowException, OSError) as error:  # DuckDB's errors in later rows come through Arrow.
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(plain(error)) from None


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and a JSON object would keep only the last."""
    distinct: list[str] = []
    for name in names:
        others = (f"{name}_{number}" for number in count(1))
        distinct.append(next(other for other in others if other not in names + distinct) if name in distinct else name)
    return distinct


def _for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(name): _for_json(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(inner) for inner in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)


def _for_csv(cell: Any) -> Any:
    if isinstance(cell, dict | list | tuple | bool):
        return json.dumps(_for_json(cell), ensure_ascii=False)
    return protect_cell(cell) if isinstance(cell, str) else cell


def _csv_line(cells: list[Any]) -> str:
    # Written with its default ending, or the writer leaves a cell that holds a lone carriage return unquoted.
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().removesuffix("\r\n") + "\n"


def register(app: typer.Typer) -> None:
    app.command(context_settings={"ignore_unknown_options": True})(sql)  # A query may start with a -- comment.
    data_docs.register(app)
