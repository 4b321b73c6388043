"""`benchwright sql`."""

import csv
import json
import math
import sys
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..schemas.errors import InputError
from . import options
from .printing import print_table

_TABLE_ROWS = 1000


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL over the views; `show tables` lists them.")],
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.table,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Query the warehouse. It never blocks a run, nor a run it."""
    import duckdb

    from ..warehouse.views import connect

    try:
        result = connect(Path(warehouse).expanduser(), query).execute(query)
        names = _distinct([column[0] for column in result.description or ()])
        rows = result.fetchmany(_TABLE_ROWS + 1) if output is Format.table else result.fetchall()
    except duckdb.Error as error:
        raise InputError(str(error)) from None
    if output is Format.json:
        print(json.dumps([dict(zip(names, map(_finite, row), strict=True)) for row in rows], default=_to_json))
    elif output is Format.csv:
        from ..formats.cells import protect_cell

        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows(
            [[protect_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in (names, *rows)]
        )
    elif names:
        print_table(names, rows[:_TABLE_ROWS])
        if len(rows) > _TABLE_ROWS:
            print(f"Only the first {_TABLE_ROWS:,} rows are shown; --format csv or json gives all.", file=sys.stderr)


def _distinct(names: list[str]) -> list[str]:
    """A join may give two columns one name, and a JSON object would keep only the last."""
    return [f"{name}_{count}" if (count := names[:at].count(name)) else name for at, name in enumerate(names)]


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _to_json(value: Any) -> Any:
    return float(value) if isinstance(value, Decimal) else str(value)


def register(app: typer.Typer) -> None:
    app.command()(sql)
