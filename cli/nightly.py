"""`benchwright nightly`."""

import typer

from . import options, place, release
from .launching import run_flow


def nightly(
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    estimate: options.Estimate = False,
    settings: options.Settings = None,
) -> None:
    """Carry the benchmark on from its last release: retire items, replace them, and publish."""
    config = options.require_config(config)
    if estimate:
        from ..formats.config import load_config
        from .estimating import estimate_night

        estimate_night(load_config(config, settings or []), warehouse)
    else:
        run_flow("nightly.nightly", config=config, settings=settings, warehouse=warehouse)


def register(app: typer.Typer) -> None:
    app.command()(nightly)
    release.register(app)
    place.register(app)
