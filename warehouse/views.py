"""The SQL views over the Parquet files."""

import re
from dataclasses import dataclass
from pathlib import Path

import duckdb

from ..schemas.tables.base import Row
from ..schemas.tables.registry import tables
from .columns import Column, columns
from .derived import DERIVED
from .layout import SNAPSHOTS, check_format, commit_names, empty_file, files_in, folder, runs_in

RUN_ID = Column("run_id", "VARCHAR", False, (), "The run.")
_PINNED = "internal.commits"
_CATALOGUES = {"information_schema", "duckdb_columns", "duckdb_views"}


@dataclass(frozen=True)
class View:
    name: str
    description: str
    columns: tuple[Column, ...]
    select: str


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def views(root: Path, root_sql: str, commits: str | None = None) -> list[View]:
    """Every view, each after those that it reads.

    `root_sql` is an expression for the warehouse's folder. `commits` names a table of each current commit's `run_id`
    and file `name`; without one, each view lists them itself.
    """
    place = rf"regexp_replace({root_sql}, '[*?\[]', '[\0]', 'g')"
    listed, models = commits or _listed_commits(place), tables()
    files = {name: _files(model, root, place, pinned=bool(commits)) for name, model in models.items()}
    found = [
        View(
            name, (model.__doc__ or "").splitlines()[0], (RUN_ID, *columns(model)), _select(model, files[name], listed)
        )
        for name, model in models.items()
    ]
    for view in DERIVED:
        select = view.select if commits else _listing_once(view.name, files, listed)
        found.append(View(view.name, view.description, (RUN_ID, *columns(view.like)), select))
    return found


def _listing_once(derived: str, files: dict[str, str], listed: str) -> str:
    """A derived view with its sources inlined, to share one listing of the commits: most of a small query's time."""
    read = _with_sources({derived})
    parts = {name: _select(model, files[name], "listed") for name, model in tables().items() if name in read}
    parts |= {view.name: view.select for view in DERIVED if view.name in read}
    inlined = ", ".join(f'"{name}" AS ({select})' for name, select in parts.items())
    return f'WITH listed AS MATERIALIZED {listed}, {inlined} FROM "{derived}"'


def _with_sources(names: set[str]) -> set[str]:
    """The names, and every word of the derived views behind them."""
    names = set(names)
    for derived in reversed(DERIVED):
        if derived.name in names:
            names |= set(re.findall(r"\w+", derived.select))
    return names


def _files(model: type[Row], root: Path, place: str, *, pinned: bool) -> str:
    """Every row in the table's folder, with its `filename`."""
    nulls = ", ".join(f'NULL::{column.sql_type} AS "{column.name}"' for column in (RUN_ID, *columns(model)))
    blank = f"SELECT {nulls.replace('::JSON', '::VARCHAR')}, NULL::VARCHAR AS filename WHERE false"
    paths = f"{place} || '/{model.table}/*/*.parquet'"
    if pinned and model.table == "runs" and (last := _last_states(root)):
        paths = f"[{place} || path FOR path IN [{', '.join(map(literal, last))}]]"
    read = f"read_parquet({paths}, filename = true, hive_partitioning = true, hive_types = {{'run_id': 'VARCHAR'}}"
    empty = empty_file(root, model)
    layouts = files_in(empty.parent)
    if layouts == [empty.name]:
        return f"{read})"
    if not layouts and not runs_in(root, model.table):  # The table is newer than this warehouse.
        return f"({blank})"
    # Its columns have changed. Matching them by name opens every file first, so the other tables are spared it.
    return f"(FROM {read}, union_by_name = true) UNION ALL BY NAME {blank})"


def _last_states(root: Path) -> list[str]:
    """Most queries read `runs`, and need not open the states that a run has left behind."""
    states = {run_id: files_in(folder(root, "runs", run_id)) for run_id in runs_in(root, "runs")}
    return [f"/runs/run_id={run_id}/{names[-1]}" for run_id, names in states.items() if names]


def _listed_commits(place: str) -> str:
    # `read_blob` lists its files as the query is bound, and opens none. `glob` would list them after the data.
    return (
        "(SELECT run_id, max(name) AS name FROM (SELECT substr(parse_path(filename)[-2], 8) AS run_id, "
        f"parse_filename(filename) AS name FROM read_blob({place} || '/stages/*/*.parquet')) "
        "GROUP BY run_id, split_part(name, '.', 2), split_part(name, '.', 3))"
    )


def _select(model: type[Row], files: str, commits: str) -> str:
    listed = ", ".join(f'data."{column.name}"' for column in (RUN_ID, *columns(model)))
    if model.table == "calls":
        return f"SELECT {listed} FROM {files} AS data"
    if model.table in SNAPSHOTS:
        return f"SELECT {listed} FROM {files} AS data QUALIFY filename = max(filename) OVER (PARTITION BY run_id)"
    name = "parse_filename(data.filename)"
    token = f"split_part(commits.name, '.', 4) = split_part({name}, '-', 1)"
    match = f"commits.name = {name}" if model.table == "stages" else token
    # Commits are read from their names alone, and before the data: the other order can see half a stage.
    return f"SELECT {listed} FROM {commits} AS commits JOIN {files} AS data ON commits.run_id = data.run_id AND {match}"


def connect(root: Path, query: str = "") -> duckdb.DuckDBPyConnection:
    """An in-memory connection, which blocks no run. All its views show the stages that were committed as it opened.

    Only the views that `query` names are built, if it names any.
    """
    check_format(root)
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET enable_external_file_cache = false")
    everything = views(root, literal(str(root.resolve())), _PINNED)
    wanted = set(re.findall(r"\w+", query.lower()))
    binding = "WITH (defer_binding)"  # Binding lists a table's files, which the query is about to do anyway.
    if not wanted & {view.name for view in everything} or wanted & _CATALOGUES:
        wanted, binding = {view.name for view in everything}, ""
    wanted = _with_sources(wanted)
    built = [view for view in everything if view.name in wanted]
    if any(_PINNED in view.select for view in built):
        _pin_commits(connection, root)
    for view in built:
        connection.execute(f'CREATE VIEW "{view.name}" {binding} AS {view.select}')
    return connection


def _pin_commits(connection: duckdb.DuckDBPyConnection, root: Path) -> None:
    # As one literal: a parameter would make DuckDB import pandas.
    listed = "\n".join(f"{run_id}/{name}" for run_id in runs_in(root, "stages") for name in commit_names(root, run_id))
    connection.execute(
        f"CREATE SCHEMA internal; CREATE TABLE {_PINNED} AS "
        "SELECT split_part(path, '/', 1) AS run_id, split_part(path, '/', 2) AS name "
        f"FROM unnest(string_split({literal(listed)}, chr(10))) AS listed(path)"
    )
