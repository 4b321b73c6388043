"""`benchwright audit`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


def audit(
    target: Annotated[
        str, typer.Argument(metavar="RUN|ITEMS", help="A run, a file of responses, or a file of items for the pool.")
    ],
    judges: Annotated[bool, typer.Option("--judges", help="Put the top suspects to the config's judges.")] = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many suspects to print, and to judge.")] = 30,
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="Fit each value of this metadata apart.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model, where responses name none.")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    limit: options.Limit = None,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Rank items by how likely they are to be broken, with a reason and a suggested key."""
    pairs = options.with_reading(settings, column, kind, answer_base)
    asking = {"judges": judges, "top": top, "by": by, "model": model, "limit": limit}
    run_flow("audit.audit", target, config=options.find_config(config), settings=pairs, warehouse=warehouse, **asking)


def register(app: typer.Typer) -> None:
    app.command()(audit)
