"""Where things lie in a warehouse, and which of them are current.

A stage's attempt writes `<table>/run_id=<run>/<token>-<part>.parquet`, then commits with one file in `stages` whose
name carries the token. The commit with the highest position is a stage's current one. No published path is ever
reused, so a reader that lists the commits first sees all of an attempt or none of it.

A column may be added to a table within a format version. Any other change to a table needs the next version.
"""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.tables.base import Row
from ..schemas.tables.registry import tables
from .columns import columns

FORMAT_VERSION = 1
FORMAT_FILE = "format.json"
CATALOG_FILE = "warehouse.duckdb"
NO_RUN = "_"
"""Holds each table's typed, empty file: DuckDB takes a glob that matches nothing as an error."""
SNAPSHOTS = ("runs", "costs")
"""Tables outside the stages, where a run's last file replaces its earlier ones."""


@dataclass(frozen=True)
class Commit:
    position: int
    stage: str
    batch: int
    token: str

    @property
    def file_name(self) -> str:
        return f"{self.position:06}.{self.stage}.{self.batch}.{self.token}.parquet"


def folder(root: Path, table: str, run_id: str) -> Path:
    return root / table / f"run_id={run_id}"


def files_in(place: Path) -> list[str]:
    """The published files' names, in order. A year holds tens of thousands, for which `Path.glob` is too slow."""
    return sorted(name for name in _names(place) if name.endswith(".parquet"))


def runs_in(root: Path, table: str) -> list[str]:
    """The runs that have a folder in the table, oldest first."""
    found = {name.removeprefix("run_id=") for name in _names(root / table) if name.startswith("run_id=")}
    return sorted(found - {NO_RUN})


def _names(place: Path) -> list[str]:
    try:
        return os.listdir(place)  # noqa: PTH208
    except FileNotFoundError:
        return []


def commit_names(root: Path, run_id: str) -> list[str]:
    """The file of each stage's current commit, in the order in which they were made."""
    names = files_in(folder(root, "stages", run_id))
    return sorted({name.partition(".")[2].rsplit(".", 2)[0]: name for name in names}.values())


def commits(root: Path, run_id: str) -> list[Commit]:
    parts = (name.split(".") for name in commit_names(root, run_id))
    return [Commit(int(position), stage, int(batch), token) for position, stage, batch, token, _ in parts]


def empty_file(root: Path, model: type[Row]) -> Path:
    """Named after the table's columns, so that the folder lists each set of columns that it was written with."""
    digest = hashlib.sha256(repr([(column.name, column.sql_type) for column in columns(model)]).encode())
    return folder(root, model.table, NO_RUN) / f"empty.{digest.hexdigest()[:8]}.parquet"


def check_format(root: Path) -> None:
    try:
        version = int(json.loads((root / FORMAT_FILE).read_bytes())["version"])
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no warehouse at {root}. A run makes one; --warehouse names another.") from None
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{root / FORMAT_FILE} does not give a format version. Restore it from a backup.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{root} has format {version}, and this Benchwright reads up to {FORMAT_VERSION}. Upgrade it.")
    check_place(root)


def check_place(root: Path) -> None:
    """DuckDB takes any folder called `stage=prod` for a partition, whose value would replace that column's."""
    for part in root.absolute().parts:
        name, equals, _ = part.lower().partition("=")
        if equals and (name == "run_id" or any(name in model.model_fields for model in tables().values())):
            raise InputError(f"A warehouse cannot lie in a folder called {part}: DuckDB would read it as a column.")
