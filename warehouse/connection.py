"""A DuckDB connection to what a warehouse holds at this moment."""

import re
from collections.abc import Collection
from pathlib import Path

import duckdb

from .copies import CopyState
from .manifest import manifests, require_whole
from .remote import REMOTES, Remote
from .summaries import SUMMARIES, listed, select_runs, select_summary
from .views import StoredFile, View, literal, read_parquet, select_stored, stored_files, stored_names, views

_CATALOGUES = {"information_schema", "duckdb_columns", "duckdb_views"}


def connect(
    root: Path, query: str = "", runs: Collection[str] | None = None, *, brief: bool = False
) -> duckdb.DuckDBPyConnection:
    """An in-memory connection, which blocks no run. All its views show the stages that were committed as it opened.

    Only the views that `query` names are built, if it names any. Raises Damaged if one of their files is.
    With `runs`, the other runs are left out and their files stay closed. With `brief`, a view has only the columns of
    its summary, which in a remote warehouse saves reading every run.
    """
    words = set(re.findall(r"\w+", query.lower()))
    everything = not words & {view.name for view in views()} or bool(words & _CATALOGUES)
    wanted = list(views()) if everything else _with_sources(words)
    stored = [view for view in wanted if not view.derived]
    if remote := REMOTES.get(root):
        selects = _remote_selects(remote, stored, runs, _with_sources(_tables_in(query) or words), brief=brief)
    else:
        selects = _stored_selects(root, stored, runs)
    if brief:
        selects |= {v.name: f"SELECT {listed(v)} FROM ({selects[v.name]})" for v in stored if v.name in SUMMARIES}
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("SET enable_progress_bar = false; SET TimeZone = 'UTC'; SET enable_external_file_cache = false")
    binding = (
        "" if everything else "WITH (defer_binding)"
    )  # Binding opens files, which the query is about to do anyway.
    for view in wanted:
        connection.execute(f'CREATE VIEW "{view.name}" {binding} AS {view.select or selects[view.name]}')
        if words & _CATALOGUES:
            connection.execute(view.comments("VIEW"))
    return connection


def _with_sources(words: set[str]) -> list[View]:
    words = set(words)
    for view in reversed(views()):
        if view.derived and view.name in words:
            words |= set(re.findall(r"(?:FROM|JOIN)\s+(\w+)", view.derived.select))
    return [view for view in views() if view.name in words]


def _tables_in(query: str) -> set[str]:
    """Empty unless it is a plain SELECT. By words alone, the column `costs.calls` would fetch the table `calls`."""
    with duckdb.connect() as parser:
        ((tree,),) = parser.execute("SELECT json_serialize_sql(?)", [query]).fetchall()
    return set() if '"function_name":"query' in tree else set(re.findall(r'"table_name":"(\w+)"', tree.lower()))


def _remote_selects(
    remote: Remote, wanted: list[View], runs: Collection[str] | None, named: list[View], *, brief: bool
) -> dict[str, str]:
    """Only the `named` views are fetched. The others can be listed and described, but not read."""
    unread = "error('A query of a remote warehouse must name each view that it reads.')"
    selects = {view.name: view.blank if view in named else view.blank.removesuffix("false") + unread for view in wanted}
    listings = remote.head.runs
    run_ids = [run for run, own in sorted(listings.items()) if runs is None or run in runs or "runs" not in own.tables]
    for view in (view for view in wanted if view in named):
        summary = SUMMARIES.get(view.name)
        if not (summary and (brief or not summary.columns)):
            selects[view.name] = select_runs(remote, view, run_ids) or view.blank
        elif rows := select_summary(remote, view):
            only = "" if runs is None else f"WHERE run_id IN ({', '.join(map(literal, ['', *run_ids]))})"
            selects[view.name] = f"SELECT {view.listed} FROM (({rows}) UNION ALL BY NAME {view.blank}) {only}"
    return selects


def _stored_selects(root: Path, wanted: list[View], runs: Collection[str] | None) -> dict[str, str]:
    """A finished run is read from its copy, if that is current: one file in place of dozens."""
    state = CopyState.read(root)
    copies: dict[str, list[str]] = {view.name: [] for view in wanted}
    stored: dict[str, list[StoredFile]] = {view.name: [] for view in wanted}
    for manifest in manifests(root):
        if runs is not None and manifest.run_id not in runs and "runs" in manifest.files:
            continue
        for view in wanted:
            if view.model.table not in manifest.files:
                continue
            if not manifest.running and (copy := state.current_file(root, manifest, view.name)):
                require_whole(root, manifest, view.model.table, stored_names(view, manifest))
                copies[view.name].append(copy)
            else:
                stored[view.name] += stored_files(root, view, manifest)
    selects = {}
    for view in wanted:
        parts = [f"FROM {read_parquet(copies[view.name])}"] if copies[view.name] else []
        parts += [select_stored(view, stored[view.name])] if stored[view.name] else []
        selects[view.name] = " UNION ALL ".join(parts) or view.blank
    return selects
