"""The sheet in which a person gives failed traces their keys, and so turns them into seeds."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from ..schemas.errors import InputError
from ..schemas.items import Item
from ..schemas.settings.reading import Reading
from ..schemas.tables.traces import TraceSeedRow
from .cells import protect_cell, restore_cell
from .item_rows import item_rows
from .layout import find_layout
from .records import Record, as_text, match_columns, missing_column, read_file, value_at

_KEPT = {name: (name,) for name in ("id", "context", "question", "answer", "rubric")}


def review_sheet(seeds: Sequence[TraceSeedRow]) -> bytes:
    """A CSV file of seeds that lacks only the keys, so that none can be used before a person has given it one."""
    out = io.StringIO()
    csv.writer(out).writerow([*_KEPT, "suggestion", "failed_reply", "went_wrong", "failures"])
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    for seed in seeds:
        cells = [seed.id, seed.context, seed.question, "", "", seed.suggested_answer, seed.failed_reply]
        writer.writerow([*(protect_cell(cell or "") for cell in cells), " ".join(seed.signals), seed.failures])
    return out.getvalue().encode("utf-8-sig")


def read_sheet(path: Path) -> list[Item]:
    """The rows that have an answer or a rubric. What the system replied is left behind."""
    table = read_file(path, str(path), _KEPT, Reading())
    columns = match_columns(table, _KEPT, {})
    if table.records and (lacking := {"question", "answer"} - columns.keys()):
        raise missing_column(table, min(lacking))
    records = [
        Record(row.place, {name: restore_cell(as_text(value_at(row.values, at))) for name, at in columns.items()})
        for row in table.records
    ]
    table.records = [row for row in records if row.values["answer"] or row.values.get("rubric")]
    rows = item_rows(table, find_layout(table, {}), Reading()) if table.records else []
    if table.bad_rows:  # Each is a person's work, so none may be dropped.
        raise InputError(f"{table.bad_rows[0]}. Fix that row, or clear its answer.")
    return [row.item for row in rows]
