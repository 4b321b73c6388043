"""The items and responses that an audit or a review is about."""

from collections.abc import Collection
from pathlib import Path

from ...formats.items import read_items
from ...formats.responses import read_responses
from ...formats.sources import is_hub_reference
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.settings.reading import Reading
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.linking import may_exist
from ...warehouse.store import Warehouse
from ..scores import PURPOSE

SCORED = (PURPOSE, "release", "seed")
"""The purposes of the responses that a run is scored on; the last two are a night's. Probes helped to select."""


def subject_of(warehouse: Warehouse, run_id: str) -> str:
    """The run that an audit or a review was about. Any other run is its own subject."""
    return warehouse.run(run_id).arguments.get("subject_run") or run_id


def named_run(target: str, warehouse: str, benchmark: str | None) -> str | None:
    """The run that `RUN|ITEMS` names, or None if it is a file, a folder or a data set."""
    if target != "latest" and (is_hub_reference(target) or Path(target).expanduser().exists()):
        return None
    if target != "latest" and (Path(target).suffix or not may_exist(warehouse)):
        raise InputError(f"{target} does not exist. Give a file of items or responses, or a run.")
    store = Warehouse(warehouse)
    return subject_of(store, store.find_run(target, benchmark))


def holds_responses(source: str, reading: Reading, model: str | None) -> bool:
    """Whether a file has models' answers in it, or only items."""
    if model or reading.models or reading.columns.keys() & {"model", "reply", "given"}:
        return True
    try:
        found = read_responses(source, reading)
    except InputError as as_responses:
        try:
            read_items(source, reading)
        except InputError as as_items:
            if str(as_items) == str(as_responses):
                raise
            raise InputError(f"Read as items: {as_items}\nRead as responses: {as_responses}") from as_items
        return False
    # In a file of items, a column called `correct` is the key, and reads as one nameless model's verdicts.
    return bool(found.items) or len({response.model for response in found.responses}) > 1


def item_sets(warehouse: Warehouse, run_id: str) -> dict[str, dict[str, Item]]:
    """A run's items, as their stored rows, by set and id. The first set is its release, if it has one."""
    sets: dict[str, dict[str, Item]] = {"release": {row.id: row for row in warehouse.read(run_id, ReleasedItemRow)}}
    for row in warehouse.read(run_id, ItemRow, item_set=["seeds", "items"]):
        if row.id not in sets["release"]:
            sets.setdefault(row.item_set, {})[row.id] = row
    return {name: items for name, items in sets.items() if items}


def items_of(warehouse: Warehouse, run_id: str) -> dict[str, Item]:
    return {item.id: item for items in item_sets(warehouse, run_id).values() for item in items.values()}


def answered(warehouse: Warehouse, run_id: str) -> Collection[str]:
    """The ids that have a scored response."""
    ids = warehouse.arrow(run_id, ResponseRow, where={"purpose": SCORED}, columns=["item_id"])[0]
    return set(ids.unique().to_pylist())
