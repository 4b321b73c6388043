"""Where things lie in a warehouse, and which of them are current.

A stage's attempt writes `<table>/run_id=<run>/<token>-<part>.parquet`, then commits with one file in `stages` whose
name carries the token. The commit with the highest position is a stage's current one. No published path is ever
reused, so a reader that lists the commits first sees all of an attempt or none of it.
"""

import json
from dataclasses import dataclass
from pathlib import Path

from ..schemas.errors import InputError

FORMAT_VERSION = 1
FORMAT_FILE = "format.json"
CATALOG_FILE = "warehouse.duckdb"
NO_RUN = "_"
"""Holds each table's typed, empty file: DuckDB takes a glob that matches nothing as an error."""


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


def commits(root: Path, run_id: str) -> list[Commit]:
    """The current commit of each stage, in the order in which they were made."""
    current = {}
    for path in sorted(folder(root, "stages", run_id).glob("*.parquet")):
        position, stage, batch, token, _ = path.name.split(".")
        current[stage, batch] = Commit(int(position), stage, int(batch), token)
    return sorted(current.values(), key=lambda commit: commit.position)


def check_format(root: Path) -> None:
    try:
        version = json.loads((root / FORMAT_FILE).read_text(encoding="utf-8"))["version"]
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no warehouse at {root}. A run makes one; --warehouse names another.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{root} has format {version}, and this Benchwright reads up to {FORMAT_VERSION}. Upgrade it.")
