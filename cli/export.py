"""`benchwright export`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .launching import open_run


def export(
    run: options.RunName,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    form: Annotated[
        str, typer.Option("--format", metavar="F", help="jsonl, csv, hf, lm-eval, inspect or promptfoo.")
    ] = "jsonl",
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Write a run's release, or else its items, for another tool."""
    from ..tasks.exporting import export_run

    count, files = export_run(open_run(warehouse, run), form.lower(), out)
    print(
        f"Wrote {count:,} items as {form} to {out}: {', '.join(sorted({f.relative_to(out).parts[0] for f in files}))}"
    )


def register(app: typer.Typer) -> None:
    app.command()(export)
