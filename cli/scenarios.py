"""`benchwright scenarios`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


def scenarios(
    path: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="A YAML file or a folder; by default the bundled examples.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="Play each scenario this many times.")] = 1,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Also play with other names, tool order and available tools.")
    ] = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
) -> None:
    """Have every system play scenarios by tool calling, and grade the task and the process apart."""
    playing = {"samples": samples, "robustness": robustness, "settings": settings}
    run_flow("scenarios.scenarios", path, config=options.require_config(config), warehouse=warehouse, **playing)


def register(app: typer.Typer) -> None:
    app.command()(scenarios)
