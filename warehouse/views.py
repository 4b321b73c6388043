"""Every name that SQL can read, and where its rows come from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ..schemas.tables.base import Row
from ..schemas.tables.registry import tables
from ..schemas.tables.runs import CheckHistory, FailedRowHistory, StageHistory
from .columns import Column, columns
from .derived import DERIVED, Derived
from .layout import STORE, token_of
from .manifest import Manifest, require_whole
from .plain_views import PLAIN

_SAME_RUN = {
    "seed_id": (("items", "id"),),
    "candidate_id": (("candidates", "id"),),
    "family_id": (("families", "id"),),
    "attempt_id": (("stage_history", "attempt_id"),),
}
"""Columns that mean the same in every table, though no check holds them to it."""


def joins(name: str, model: type[Row], columns: Sequence[str]) -> list[str]:
    """Each finds at most one row, unless it says otherwise."""
    found = ["`runs` and `run_nights` on `run_id`"] if name not in ("runs", "run_nights") else []
    if {"benchmark", "version"} <= set(columns) and not name.startswith("releases"):
        found.append("`releases` on `benchmark`, `version`")
    if {"benchmark", "item_id"} <= set(columns) and name != "item_seeds":
        found.append("`item_seeds` on `benchmark`, `item_id` (a row for each seed)")
    if {"stage", "batch"} <= set(columns) and name != "stages" and "attempt_id" not in columns:
        found.append("`stages` on `run_id`, `stage`, `batch`")
    for column, targets in (_SAME_RUN | model.parents).items():
        if column in columns and all(table != name for table, _ in targets):
            either = " or ".join(f"`{table}.{target}`" for table, target in targets)
            found.append(f"`{column}` is {either} of the same `run_id`")
    if "call_key" in columns:
        found.append("`call_key` is `calls.key` of any run (never sum costs through it: a reused reply is paid once)")
    return found


RUN_ID = Column("run_id", "VARCHAR", False, (), "The run.")
_HISTORIES = {"stage_history": StageHistory, "check_history": CheckHistory, "failed_rows": FailedRowHistory}


@dataclass(frozen=True)
class View:
    name: str
    model: type[Row]
    derived: Derived | None = None
    """For a view over other views. Without it, the rows are those of the model's table in the store."""

    @property
    def description(self) -> str:
        return (self.model.__doc__ or "").splitlines()[0]

    @property
    def select(self) -> str | None:
        typed = ", ".join(f'"{column.name}"::{sql_type(column)} AS "{column.name}"' for column in self.columns)
        return f"SELECT {typed} FROM ({self.derived.select})" if self.derived else None

    @property
    def key(self) -> tuple[str, ...]:
        """The columns that name one row; none if rows may repeat."""
        model = self.model
        return model.grain if model.grain is not None else model.unique and ("run_id", *model.unique)

    @property
    def about(self) -> list[str]:
        """Its grain and its joins, in sentences."""
        names = [column.name for column in self.columns]
        key = (
            f"One row for each {', '.join(f'`{name}`' for name in self.key)}."
            if self.key
            else "It has no key: rows can repeat."
        )
        return [key, f"Joins: {'; '.join(found)}."] if (found := joins(self.name, self.model, names)) else [key]

    @property
    def columns(self) -> tuple[Column, ...]:
        return (RUN_ID, *columns(self.model))

    @property
    def listed(self) -> str:
        return ", ".join(f'"{column.name}"' for column in self.columns)

    @property
    def blank(self) -> str:
        """A query with its columns and no rows."""
        nulls = ", ".join(f'NULL::{sql_type(column)} AS "{column.name}"' for column in self.columns)
        return f"SELECT {nulls} WHERE false"

    def comments(self, kind: str) -> str:
        """The statements that describe it, as a TABLE or a VIEW."""
        lines = [f'COMMENT ON {kind} "{self.name}" IS {literal(" ".join([self.description, *self.about]))}']
        lines += [f'COMMENT ON COLUMN "{self.name}"."{c.name}" IS {literal(c.meaning)}' for c in self.columns]
        return ";\n".join(lines)


@dataclass(frozen=True)
class StoredFile:
    path: str
    run_id: str
    benchmark: str | None
    attempt_id: str
    superseded: bool


@cache
def views() -> tuple[View, ...]:
    """Each comes after those that it reads."""
    stored = (View(name, model) for name, model in (tables() | _HISTORIES).items())
    return (*stored, *(View(view.name, view.model, view) for view in (*DERIVED, *PLAIN)))


def sql_type(column: Column) -> str:
    return column.sql_type.replace("JSON", "VARCHAR")


def literal(value: str | bool | None) -> str:
    if not isinstance(value, str):
        return "NULL" if value is None else str(value)
    return "'" + value.replace("'", "''") + "'"


def read_parquet(paths: Iterable[str], options: str = "") -> str:
    escaped = (literal(re.sub(r"[*?\[]", r"[\g<0>]", path)) for path in paths)
    return f"read_parquet([{', '.join(escaped)}], hive_partitioning = false{options})"


def stored_names(view: View, manifest: Manifest) -> list[str]:
    """A run's files that hold the view's rows."""
    table = view.model.table
    if view.name not in _HISTORIES:
        return manifest.current(table)
    return [name for name in manifest.names(table) if token_of(name) not in manifest.inherited]


def stored_files(root: Path, view: View, manifest: Manifest) -> list[StoredFile]:
    """The same, less the empty ones. Raises Damaged if one is missing or cut."""
    table, run_id, names = view.model.table, manifest.run_id, stored_names(view, manifest)
    require_whole(root, manifest, table, names)
    place = f"{root}/{STORE}/{table}/run_id={run_id}/"
    return [
        StoredFile(place + name, run_id, manifest.benchmark, token_of(name), token_of(name) not in manifest.tokens)
        for name in names
        if manifest.files[table][name][2]
    ]


def select_stored(view: View, files: Sequence[StoredFile], *, attempts: bool = False) -> str:
    """The rows of these files, with their `attempt_id` if asked. A column that is newer than a file is NULL."""
    added = {"run_id": "VARCHAR"} | ({"attempt_id": "VARCHAR"} if attempts else {})
    if view.name in _HISTORIES:
        added |= {"benchmark": "VARCHAR", "attempt_id": "VARCHAR", "superseded": "BOOLEAN"}
    constants = ", ".join(
        f"[{', '.join(literal(getattr(file, name)) for file in files)}][file_index::BIGINT + 1]::{kind} AS {name}"
        for name, kind in added.items()
    )
    read = read_parquet((file.path for file in files), ", union_by_name = true")
    # A pending row only marks a stage to be done again, and is no attempt.
    where = " WHERE status <> 'pending'" if view.model is StageHistory else ""
    listed = view.listed + ", attempt_id" * attempts
    return f"SELECT {listed} FROM (SELECT *, {constants} FROM {read} UNION ALL BY NAME {view.blank}){where}"
