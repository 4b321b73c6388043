"""`benchwright sql`."""

import csv
import io
import json
import math
import sys
from decimal import Decimal
from enum import StrEnum
from itertools import count
from typing import Annotated, Any

import typer

from ..formats.cells import protect_cell
from ..schemas.errors import InputError
from . import data_docs, options
from .printing import plain, print_table

_TABLE_ROWS = 1000


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL, or - to read it from stdin.")],
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.table,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Query the warehouse, even during a run. `show tables` lists its views."""
    import duckdb

    from ..warehouse.connection import connect
    from ..warehouse.upgrade import open_root

    query = (sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query).strip()
    try:
        if not duckdb.extract_statements(query):
            raise InputError('The query is empty. `benchwright sql "show tables"` lists the views.')
        result = connect(open_root(warehouse), query).execute(query)
        names = _distinct([column[0] for column in result.description or ()])
        rows = result.fetchmany(_TABLE_ROWS + 1) if output is Format.table else result.fetchall()
    except duckdb.CatalogException as error:
        # Only the views that the query names were built, so DuckDB's own guess at the name would mislead.
        problem = str(error).partition("\n")[0]
        hint = ' `benchwright sql "show tables"` lists the views.' if "Table with name" in problem else None
        raise InputError(plain(problem + hint if hint else error)) from None
    except duckdb.Error as error:
        raise InputError(plain(error)) from None
    if output is Format.json:
        print(json.dumps([_for_json(dict(zip(names, row, strict=True))) for row in rows]))
    elif output is Format.csv:
        lines = [[_for_csv(cell) for cell in row] for row in (names, *rows)]
        text = "".join(map(_csv_line, lines))
        sys.stdout.write(plain(text) if sys.stdout.isatty() else text)
    elif names:
        shown = [[f"{cell:.15g}" if isinstance(cell, float) else cell for cell in row] for row in rows[:_TABLE_ROWS]]
        print_table(names, shown)
        if len(rows) > _TABLE_ROWS:
            print(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv or json gives all.", file=sys.stderr)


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
    app.command()(sql)
    data_docs.register(app)
