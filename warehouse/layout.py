"""Where things lie in a warehouse.

`store/` is the truth. A stage's attempt writes `store/<table>/run_id=<run>/<token>-<part>.parquet`, and one file in
`stages` whose name carries the token. They count once the run's manifest lists them. The attempt with the highest
position is a stage's current one. `<table>/` and `warehouse.duckdb` are copies of the current rows, for other tools.

A table or a column may be added within a format version. Any other change needs the next version.
"""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..schemas.errors import Damaged, InputError
from ..schemas.tables.registry import tables

FORMAT_VERSION = 2
FORMAT_FILE = "format.json"
CATALOG_FILE = "warehouse.duckdb"
COPIES_FILE = "copies.json"
LINK_FILE = "remote.json"
STORE = "store"
SCRATCH = ".benchwright-scratch"
MANIFESTS = "manifests"
SUMMARIES = "summaries"
INDEX_FILE = f"{MANIFESTS}/index.json"
CHECKS_PART = 99999
"""The part number of an attempt's checks, which its `rows` do not count."""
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


def token_of(name: str) -> str:
    """The attempt that wrote a data file or a commit file."""
    return name.split(".")[3] if name.count(".") == 4 else name.partition("-")[0]


def folder(root: Path, table: str, run_id: str) -> Path:
    return root / STORE / table / f"run_id={run_id}"


def names_in(place: Path | str) -> list[str]:
    """A year holds tens of thousands of files, for which `Path.glob` is too slow."""
    try:
        return sorted(os.listdir(place))  # noqa: PTH208
    except FileNotFoundError:
        return []


def files_in(place: Path | str) -> list[str]:
    return [name for name in names_in(place) if name.endswith(".parquet")]


def lock(root: Path, name: str) -> FileLock:
    """A lock that the system frees when its holder dies, so that none goes stale."""
    return FileLock(root / "locks" / f"{name}.lock", thread_local=False)


def root_of(given: str | Path) -> Path:
    """The absolute path of a warehouse, if one can lie there."""
    root = Path(given).expanduser().resolve()
    for part in root.parts[1:]:
        if re.fullmatch(r"[A-Za-z][A-Za-z0-9+]+:", part):
            raise InputError(
                f"{part}// starts a remote address, which cannot be part of a folder's path. "
                "Give a folder, or an address such as s3://BUCKET/PREFIX."
            )
        # DuckDB takes any folder called `stage=prod` for a partition, whose value would replace that column's.
        name, equals, _ = part.lower().partition("=")
        if equals and (name == "run_id" or any(name in model.model_fields for model in tables().values())):
            raise InputError(f"A warehouse cannot lie in a folder called {part}: DuckDB would read it as a column.")
    return root


def read_format(root: Path) -> tuple[int, bool]:
    """The format's version, and whether an upgrade to it is unfinished."""
    path = root / FORMAT_FILE
    try:
        stored = json.loads(path.read_bytes())
        version, upgrading = int(stored["version"]), bool(stored.get("upgrading"))
    except (FileNotFoundError, NotADirectoryError):
        if (root / STORE / "stages").exists() or (root / STORE / "runs").exists():
            raise Damaged(f"{path} is missing. Restore it from a backup.") from None
        raise InputError(f"There is no warehouse at {root}. A run makes one; --warehouse names another.") from None
    except (ValueError, KeyError, TypeError):
        raise Damaged(f"{path} does not give a format version. Restore it from a backup.") from None
    if version > FORMAT_VERSION:
        raise InputError(f"{root} has format {version}, and this Benchwright reads up to {FORMAT_VERSION}. Upgrade it.")
    return version, upgrading
