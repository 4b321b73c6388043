"""`benchwright data-docs`."""

from typing import Annotated

import typer

from ..schemas.errors import InputError
from . import options


def data_docs(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show only this run.")] = None,
    last: Annotated[int, typer.Option(min=1, metavar="N", help="Show the last N runs.")] = 7,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Build Great Expectations' Data Docs from the stored checks. They hold no item's text."""
    from ..warehouse.data_docs import build_data_docs
    from ..warehouse.store import Warehouse

    store = Warehouse(warehouse)
    run_ids = [store.find_run(run, options.benchmark_here(config))] if run else store.run_ids()[-last:]
    if not (page := build_data_docs(store, run_ids)):
        raise InputError("Those runs stored no expectations to show. The next run will.")
    print(page)


def register(app: typer.Typer) -> None:
    app.command("data-docs")(data_docs)
