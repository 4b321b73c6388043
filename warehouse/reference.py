"""The table reference, from the row models: `python -m benchwright.warehouse.reference > docs/tables.md`."""

import sys

from ..schemas.tables.base import Row
from .columns import Column, columns
from .views import views

_OPENING = """# Tables

Every view of the warehouse; [SQL](sql.md) says how to query them. Each also has `run_id`, the run that wrote the row.
Times are UTC. A JSON column is text that `->>` reads. A `?` marks a column that may be NULL.

This page is made from the row models in `schemas/tables/`. After changing one, run
`python -m benchwright.warehouse.reference > docs/tables.md`.
"""


def reference() -> str:
    listed = sorted(views(), key=lambda view: view.name)
    index = [f"| [`{view.name}`](#{view.name}) | {_cell(view.description)} |" for view in listed]
    sections = [_section(view.name, view.description, view.model) for view in listed]
    return "\n".join([_OPENING, "| View | Holds |", "| --- | --- |", *index, *sections]) + "\n"


def _section(name: str, about: str, model: type[Row]) -> str:
    rows = [f"| `{column.name}` | {_type(column)} | {_cell(column.description)} |" for column in columns(model)]
    return "\n".join([f"\n## {name}\n\n{about}\n", "| Column | Type | Meaning |", "| --- | --- | --- |", *rows])


def _type(column: Column) -> str:
    return column.sql_type + "?" * column.nullable


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
