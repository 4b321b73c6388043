"""Keys in a `.env` file beside the config, so that a worker needs none in its own environment."""

import os
from pathlib import Path

from dotenv import dotenv_values

from ..schemas.errors import InputError


def load_keys(config_path: str | None) -> None:
    """Set the file's variables. One that the environment already has wins."""
    if not config_path:
        return
    path = Path(config_path).with_name(".env")
    try:
        found = dotenv_values(path, interpolate=False, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    for name, value in found.items():
        if value and not os.environ.get(name):
            os.environ[name] = value
