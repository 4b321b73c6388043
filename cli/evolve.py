"""`benchwright evolve`."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from . import options
from .launching import run_flow

EXAMPLE_CONFIG = Path(__file__).parents[1] / "examples" / "embedded.yaml"


def evolve(
    seeds: Annotated[str | None, typer.Argument(metavar="[SEEDS]", help="By default the config's `seeds`.")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    limit: options.Limit = None,
    estimate: options.Estimate = False,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Evolve seeds into a harder, verified release. Without a config, it runs on small embedded models."""
    from ..formats.config import item_source, load_config

    pairs = options.with_reading(settings, column, kind, answer_base)
    config = options.find_config(config)
    if not config:
        config = str(EXAMPLE_CONFIG)
        print("There is no benchwright.yaml here, so this runs on small embedded models.", file=sys.stderr)
        if seeds:
            print("They need a minute or more for each seed; --limit 10 tries a few.", file=sys.stderr)
            name = "-".join(re.findall(r"\w+", Path(seeds).stem))[:60] or "seeds"
            pairs.insert(0, f"name='{name}'")
    setup = load_config(config, pairs)
    item_source(seeds, setup)
    if estimate:
        from .estimating import estimate_evolution

        estimate_evolution(setup, warehouse, seeds, limit)
    else:
        run_flow("evolve.evolve", seeds, config=config, limit=limit, settings=pairs, warehouse=warehouse)
    if config == str(EXAMPLE_CONFIG) and not estimate:
        print(
            "\nModels this small cannot write a program, so the new items are chains. To use stronger models, run"
            "\n`benchwright init`, name your models and seeds in benchwright.yaml, and run `benchwright evolve` again."
        )


def register(app: typer.Typer) -> None:
    app.command()(evolve)
