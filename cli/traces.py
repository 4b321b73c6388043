"""`benchwright import traces`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


def traces(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table with a row for each exchange, or a folder.")],
    period: Annotated[str | None, typer.Option(metavar="day|week|month", help="[default: week]")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
    column: options.Columns = None,
) -> None:
    """Rate production traces beside benchmark scores, and turn the failed ones into seeds to review."""
    pairs = options.with_reading(settings, column, None, None) + ([f"portfolio.period={period}"] if period else [])
    run_flow("traces.import_traces", file, config=options.find_config(config), settings=pairs, warehouse=warehouse)


def register_import(group: typer.Typer) -> None:
    group.command()(traces)
