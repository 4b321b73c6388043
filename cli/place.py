"""`benchwright place`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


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


def register(app: typer.Typer) -> None:
    app.command()(place)
