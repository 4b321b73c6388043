"""The public functions for reading items and results."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..formats import items
from ..formats.config import load_config, parse_config
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.items import Item

if TYPE_CHECKING:
    import polars as pl


def read_items(source: str | Path, *, config: Config | str | Path | None = None, **read: Any) -> list[Item]:
    """The items of a file, a folder or `hf://owner/name`. Keywords are settings of `read`, such as `kind="text"`.

    `config` gives its plug-ins and its `read` section. A row that cannot be read is an error. Notes are logged.
    """
    settings = load_config(config).config.read.model_dump(exclude_unset=True) | read
    found = items.read_items(source, parse_config({"read": settings}, "read_items").read)
    for note in found.notes:
        logging.getLogger("benchwright").warning(note)
    if found.bad_rows:
        shown = "".join(f"\n  {row}" for row in found.bad_rows[:5])
        raise InputError(f"{len(found.bad_rows):,} rows of {source} cannot be read, starting with{shown}")
    return found.items


def query(sql: str, *parameters: Any, warehouse: str | Path = "benchwright-data") -> "pl.DataFrame":
    """The result of DuckDB SQL over the warehouse's views. Each `?` in it takes one of `parameters`."""
    import duckdb
    import polars as pl

    from ..warehouse.connection import connect
    from ..warehouse.upgrade import open_root

    try:
        with connect(open_root(warehouse), sql) as connection:
            return pl.DataFrame(connection.execute(sql, parameters).to_arrow_table())
    except duckdb.Error as error:
        raise InputError(str(error)) from None
