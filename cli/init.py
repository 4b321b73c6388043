"""`benchwright init`."""

from pathlib import Path

import typer

from ..schemas.errors import InputError
from . import options

STARTER_CONFIG = Path(__file__).parents[1] / "examples" / "starter.yaml"


def init(config: options.ConfigFile = None) -> None:
    """Write a short, commented config to start from."""
    path = Path(config or options.DEFAULT_CONFIG)
    try:
        with path.open("xb") as file:
            file.write(STARTER_CONFIG.read_bytes())
    except FileExistsError:
        raise InputError(f"{path} exists already, and was left as it is.") from None
    print(f"Wrote {path}. Name your seeds and models in it, then check them with: benchwright doctor")


def register(app: typer.Typer) -> None:
    app.command()(init)
