"""Every table: each row model that a module of this package declares."""

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from .base import Row


@cache
def tables() -> dict[str, type[Row]]:
    found = {}
    for listed in pkgutil.iter_modules([str(Path(__file__).parent)]):
        for value in vars(importlib.import_module(f".{listed.name}", __package__)).values():
            if isinstance(value, type) and issubclass(value, Row) and "table" in vars(value):
                found[value.table] = value
    return dict(sorted(found.items()))
