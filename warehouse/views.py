"""The SQL views over the Parquet files."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ..schemas.tables.base import Row
from ..schemas.tables.registry import tables
from .columns import Column, columns
from .derived import DERIVED
from .layout import check_format

RUN_ID = Column("run_id", "VARCHAR", False, (), "The run.")
_FILE_NAME = r"regexp_extract({}, '[^/\\]+$')"


@dataclass(frozen=True)
class View:
    name: str
    description: str
    columns: tuple[Column, ...]
    select: str


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def views(root_sql: str) -> list[View]:
    """Every view, each after those that it reads. `root_sql` is an expression for the warehouse's folder."""
    root = rf"regexp_replace({root_sql}, '[*?\[]', '[\0]', 'g')"
    stored = [
        View(name, (model.__doc__ or "").splitlines()[0], (RUN_ID, *columns(model)), _select(model, root))
        for name, model in tables().items()
    ]
    derived = [View(view.name, view.description, (RUN_ID, *columns(view.like)), view.select) for view in DERIVED]
    return stored + derived


def _select(model: type[Row], root: str) -> str:
    listed = ", ".join(f'data."{column.name}"' for column in (RUN_ID, *columns(model)))
    data = (
        f"read_parquet({root} || '/{model.table}/*/*.parquet', filename = true, hive_partitioning = true, "
        "hive_types = {'run_id': 'VARCHAR'}) AS data"
    )
    if model.table == "calls":
        return f"SELECT {listed} FROM {data}"
    if model.table == "runs":
        return f"SELECT {listed} FROM {data} QUALIFY filename = max(filename) OVER (PARTITION BY run_id)"
    # Commits are read from their names alone, and before the data: the other order can see half a stage.
    commits = (
        "(SELECT run_id, split_part(max(name), '.', 4) AS token, max(name) AS name FROM ("
        rf"SELECT regexp_extract(file, 'run_id=([^/\\]+)[/\\][^/\\]+$', 1) AS run_id, {_FILE_NAME.format('file')} AS name "
        f"FROM glob({root} || '/stages/*/*.parquet')) "
        "GROUP BY run_id, split_part(name, '.', 2), split_part(name, '.', 3)) AS commits"
    )
    name = _FILE_NAME.format("data.filename")
    match = f"commits.name = {name}" if model.table == "stages" else f"commits.token = split_part({name}, '-', 1)"
    return f"SELECT {listed} FROM {commits} JOIN {data} ON commits.run_id = data.run_id AND {match}"


def connect(root: Path, query: str = "") -> duckdb.DuckDBPyConnection:
    """An in-memory connection, which blocks no run. Only the views that `query` names are built, if it names any."""
    check_format(root)
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    everything = views(literal(str(root.resolve())))
    wanted = set(re.findall(r"\w+", query.lower()))
    if not wanted & {view.name for view in everything} or wanted & {"information_schema", "duckdb_columns"}:
        wanted = {view.name for view in everything}
    for derived in reversed(DERIVED):
        if derived.name in wanted:
            wanted |= set(re.findall(r"\w+", derived.select))
    for view in everything:
        if view.name in wanted:
            select = view.select
            if view.name in tables() and not (root / view.name).is_dir():  # A table newer than this warehouse.
                nulls = ", ".join(f'NULL::{column.sql_type} AS "{column.name}"' for column in view.columns)
                select = f"SELECT {nulls} WHERE false"
            connection.execute(f'CREATE VIEW "{view.name}" AS {select}')
    return connection
