"""`benchwright place`."""

from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .launching import run_flow
from .printing import percent, plain, print_table

if TYPE_CHECKING:
    from ..tasks.runner.run import Run


def place(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model's name in the config.")],
    questions: Annotated[int, typer.Option(min=1, metavar="N", help="The most questions to ask.")] = 100,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
) -> None:
    """Put a model on the nights' linked scale, with few questions."""
    config = options.require_config(config)
    run_flow("place.place", model, questions=questions, config=config, settings=settings, warehouse=warehouse)


def summarise(run: "Run") -> None:
    from ..schemas.tables.items import ScoreRow
    from ..schemas.tables.ratings import RatingRow
    from .night_summary import points

    (placed,), (score,), version = run.read(RatingRow), run.read(ScoreRow), run.arguments["version"]
    ratings = sorted([placed, *run.warehouse.read(run.arguments["night"], RatingRow)], key=lambda row: -row.rating)
    rows = [[row.model + (" (placed now)" if row is placed else ""), points(row), row.n] for row in ratings]
    print_table(["model", "rating", "questions"], rows, f"The linked scale at release {version}, with 95% intervals")
    items = "its public items" if placed.model in run.config.nightly.barred else "all its items"
    print(f"\n{plain(placed.model)} would score about {percent(score)}% on {items}.")


def register(app: typer.Typer) -> None:
    app.command()(place)
