"""Reading a benchmark's items from whatever holds them."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from statistics import median

from ..schemas.items import Item
from ..schemas.kinds import kind_of
from ..schemas.settings.reading import Reading
from .columns import listed, name_key
from .drafts import metadata_key
from .item_rows import SourceItem, item_rows
from .layout import ITEM_COLUMNS, Layout, find_layout, is_headerless, unnest
from .option_order import shuffle_options
from .records import BadRow, Table, nothing_usable, read_tables
from .tables import collector_paused

__all__ = ["BadRow", "ItemSet", "read_items"]

_ONE_PLACE, _ENOUGH_KEYS = 0.9, 10
"""Options are shuffled once this share of at least this many keys are in one place."""
_PASSAGE_WORDS = 15
_MATERIAL = ("code", "evidence", "table", "schema")
"""These may hold what a question is about, or its answer. So they are never shown unasked."""


@dataclass(slots=True)
class ItemSet:
    items: list[Item] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@collector_paused()
def read_items(source: str | Path, reading: Reading = Reading()) -> ItemSet:  # noqa: B008 (it is frozen)
    """Read a file, a folder or `hf://owner/name`. Every row comes back as an item or as a bad row."""
    tables = read_tables(source, ITEM_COLUMNS, reading, is_data=is_headerless)
    files: dict[str, list[SourceItem]] = {}
    for table in tables:
        if table.records:
            unnest(table)
            layout = find_layout(table, reading.columns, kind=reading.kind)
            files[table.name] = distinct_ids(table, layout, item_rows(table, layout, reading), reading)
            table.notes += _spread_keys(table, layout, files[table.name], reading)
            table.notes += _cautions(table, layout, [row.item for row in files[table.name]])
    rows = merge_files(files)
    bad_rows = [row for table in tables for row in in_file_order(table.bad_rows)]
    if not rows:
        raise nothing_usable(source, "items", bad_rows)
    notes = [note for table in tables for note in table.notes]
    if repeats := number_repeats(rows):
        notes.append(f"{source}: rows that repeat an earlier question are kept, under ids of their own: {repeats}.")
    return ItemSet([row.item for row in rows], bad_rows, notes)


def in_file_order(bad_rows: list[BadRow]) -> list[BadRow]:
    return sorted(bad_rows, key=lambda row: (len(row.place), row.place))


def distinct_ids(table: Table, layout: Layout, rows: list[SourceItem], reading: Reading) -> list[SourceItem]:
    """Set aside each row that takes an earlier row's id."""
    column = layout.fields.get("id", ("id",))[-1]
    fix = (
        ""
        if name_key(column) == "id" or "id" in reading.columns
        else f"; if {column!r} is no id, set read.columns.id to ''"
    )
    first: dict[str, SourceItem] = {}
    kept = []
    for row in rows:
        if row.named and (earlier := first.setdefault(row.item.id, row)) is not row:
            table.bad_rows.append(row.record.bad(f"the id {row.item.id!r} is taken by {earlier.record.place}{fix}"))
        else:
            kept.append(row)
    return kept


def merge_files(files: dict[str, list[SourceItem]]) -> list[SourceItem]:
    """Join the files of a folder. Each item records its file, which also goes before ids that the files share."""
    if len(files) > 1:
        ids = Counter(name for rows in files.values() for name in {row.item.id for row in rows if row.named})
        clash = any(count > 1 for count in ids.values())
        stems = Counter(Path(name).stem for name in files)
        for name, rows in files.items():
            path = Path(name)
            label = path.stem if stems[path.stem] == 1 else f"{path.parent.name}/{path.name}"
            for row in rows:
                row.item.metadata.setdefault("file", label)
                if clash and row.named:
                    row.item = row.item.model_copy(update={"id": f"{label}/{row.item.id}"})
    return [row for rows in files.values() for row in rows]


def number_repeats(rows: list[SourceItem]) -> int:
    """Tell apart rows with the same digest, in an order that does not depend on the file's. Returns their number."""
    groups = defaultdict(list)
    for row in rows:
        groups[row.item.id].append(row)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda row: (not row.named, json.dumps(row.item.metadata, sort_keys=True), repr(row.item)))
            for number, row in enumerate(group[1:], 2):
                row.item = row.item.model_copy(update={"id": f"{row.item.id}-{number}"})
    return len(rows) - len(groups)


def _spread_keys(table: Table, layout: Layout, rows: list[SourceItem], reading: Reading) -> list[str]:
    """Shuffle the options of a file in which a model could score by position alone. Returns a note if so."""
    letters = Counter(row.item.answer for row in rows if row.item.choices and len(row.item.answer) == 1)
    if not letters or reading.shuffle is False:
        return []
    [(letter, count)] = letters.most_common(1)
    # TruthfulQA lists the right option first, however few of its rows are given.
    enough = 1 if letter == "A" and layout.fields.get("choices") == ("mc1_targets",) else _ENOUGH_KEYS
    if not reading.shuffle and (count < _ONE_PLACE * letters.total() or letters.total() < enough):
        return []
    for row in rows:
        row.item = shuffle_options(row.item)
    cause = f"{count:,} of {letters.total():,} keys are option {letter}"
    return [f"{table.name}: {cause}, so the options are shuffled. Set read.shuffle to false to keep their order."]


def _words(value: object) -> int:
    return str(value).count(" ")


def _cautions(table: Table, layout: Layout, items: list[Item]) -> list[str]:
    """What was inferred, and what may spoil a measurement."""
    if layout.is_native or not items:
        return []
    notes = []
    if renamed := [f"{name} from {'.'.join(at)!r}" for name, at in layout.fields.items() if name_key(at[-1]) != name]:
        notes.append(f"read {', '.join(renamed)}" + ("." if table.has_header else " (columns counted from 1)."))
    taken = {column[0] for column in layout.used}
    kept = {key for item in items for key in item.metadata}
    if rest := [
        name for name in table.columns if name not in taken and (not layout.kind or metadata_key(name) in kept)
    ]:
        notes.append(f"kept as metadata, which no model sees: {listed(rest, 8)}.")
    lengths = {name: median(_words(record.values.get(name)) for record in islice(table.records, 50)) for name in rest}
    if not layout.kind and (
        long := [name for name in rest if lengths[name] >= _PASSAGE_WORDS or name_key(name) in _MATERIAL]
    ):
        notes.append(
            f"WARNING: {listed(long)} holds text that no model will see. "
            "If the questions are about it, name it in read.columns.context."
        )
    if not layout.kind and sum(
        not kind_of(item).closed and not item.rubric and item.answer.count(" ") >= 5 for item in items
    ) * 2 > len(items):
        notes.append(
            "the keys are sentences, which few replies will match. Set read.rubric to have a judge grade them."
        )
    return [f"{table.name}: {note}" for note in notes]
