"""`benchwright report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from ..schemas.errors import InputError
from . import options


def report(
    run: Annotated[str, typer.Argument(metavar="[RUN]", help="A run's id, or a unique part of it.")] = "latest",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="[default: reports/RUN.html in the warehouse]")
    ] = None,
    private: Annotated[bool, typer.Option("--private", help="Also quote private and unpublished items.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Write a run's results as one HTML file, and print its path."""
    from ..warehouse.store import Warehouse

    store = Warehouse(warehouse)
    run_id = store.find_run(run, options.benchmark_here(config))
    if out and (out := out.expanduser()).is_dir():
        raise InputError(f"{out} is a folder. --out takes a file, such as {out / 'report.html'}.")
    # A slip such as `--out seeds.jsonl` would replace that file.
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out takes a file name that ends in .html, not {out}.")

    from ..tasks.reporting.page import write_report

    row = store.run(run_id)
    print(f"The report of run {run_id}: {row.flow} of {row.benchmark}", file=sys.stderr)
    print(write_report(store, run_id, out, private=private))


def register(app: typer.Typer) -> None:
    app.command()(report)
