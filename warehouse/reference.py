"""The table reference, from the row models: `python -m benchwright.warehouse.reference > docs/tables.md`."""

import sys

from .columns import Column
from .views import View, views

_OPENING = """# Tables

Every view of the warehouse; [SQL](sql.md) says how to query them. Each also has `run_id`, the run that wrote the row.
Times are UTC. Each view's key and joins are also in its SQL comment. A NULL in a key counts as a value.
A JSON column is text that `->>` reads. A `?` marks a column that may be NULL.

```mermaid
erDiagram
    runs ||--o{ stage_history : "run_id"
    stage_history ||--o{ check_history : "run_id, attempt_id"
    check_history ||--o{ failed_rows : "run_id, attempt_id, name"
    runs ||--o{ calls : "run_id"
    runs ||--o{ scores : "run_id"
    runs ||--o{ items : "run_id"
    items ||--o{ families : "run_id, seed_id"
    items ||--o{ candidates : "run_id, seed_id"
    families |o--o{ candidates : "run_id, family_id"
    candidates ||--o{ verdicts : "run_id, candidate_id"
    items ||--o{ responses : "run_id, seed_id"
    calls |o--o{ responses : "call_key"
    runs ||--o| releases : "run_id"
    releases ||--o{ released_items : "benchmark, version"
    releases ||--o{ release_changes : "benchmark, version"
    released_items ||--o{ release_results : "benchmark, version, item_id"
    released_items }|--|{ item_seeds : "benchmark, item_id"
```

This page is made from the row models in `schemas/tables/`. After changing one, run
`python -m benchwright.warehouse.reference > docs/tables.md`.
"""


def reference() -> str:
    listed = sorted(views(), key=lambda view: view.name)
    index = [f"| [`{view.name}`](#{view.name}) | {_cell(view.description)} |" for view in listed]
    sections = [_section(view) for view in listed]
    return "\n".join([_OPENING, "| View | Holds |", "| --- | --- |", *index, *sections]) + "\n"


def _section(view: View) -> str:
    rows = [f"| `{column.name}` | {_type(column)} | {_cell(column.meaning)} |" for column in view.columns[1:]]
    about = "\n\n".join([view.description, " ".join(view.about)])
    return "\n".join([f"\n## {view.name}\n\n{about}\n", "| Column | Type | Meaning |", "| --- | --- | --- |", *rows])


def _type(column: Column) -> str:
    return column.sql_type + "?" * column.nullable


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    sys.stdout.buffer.write(reference().encode())
