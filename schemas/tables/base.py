"""The base of every table's row model."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict


class Row(BaseModel):
    """A table's one declaration: its Arrow schema, SQL comments, checks and docs all come from it.

    The docstring's first line describes the table. `run_id` is added to every table by the warehouse.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    table: ClassVar[str]
    unique: ClassVar[tuple[str, ...]] = ()
    """Columns that together name one row of a stage's output."""
    grain: ClassVar[tuple[str, ...] | None] = None
    """Columns that together name one row in the whole warehouse, where that is not `run_id` and `unique`."""
    parents: ClassVar[dict[str, tuple[tuple[str, str], ...]]] = {}
    """Lineage: each column's values must be found in one of these (table, column) pairs, in the same run."""
