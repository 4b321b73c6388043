"""Telling a seed or a model that has a new name from one that is new."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from ...schemas.items import Item
from ...schemas.tables.items import ItemRow
from ...warehouse.arrow import R, from_arrow
from ..evolution.seeds import INGEST_SEEDS
from ..overrides import fingerprint
from ..runner.run import Run

_ANSWERING = ("model", "base_url", "system", "temperature", "params")
"""The parts of a model's entry that say who answers."""


def _renames(before: Mapping[str, Hashable], now: Mapping[str, Hashable]) -> dict[str, str]:
    """Old name to new, where the content is the same. A name may pass to another, as row numbers do."""
    arrivals: dict[Hashable, list[str]] = {}
    for name, content in now.items():
        if before.get(name) != content:
            arrivals.setdefault(content, []).append(name)
    return {
        name: arrivals[content].pop(0)
        for name, content in before.items()
        if now.get(name) != content and arrivals.get(content)
    }


class EarlierRun:
    """An earlier run's rows, with its seeds and models under the names that they have tonight."""

    def __init__(self, tonight: Run, run_id: str, seeds: Mapping[str, Item]) -> None:
        self._warehouse, self.id = tonight.warehouse, run_id
        # From that stage alone: a night's other `items` are all that its due seeds ever had, and grow without end.
        seeds_read = self._warehouse.tokens(run_id, INGEST_SEEDS.name)
        rows = self._warehouse.arrow(run_id, ItemRow, where={"item_set": ["seeds"]}, tokens=seeds_read)
        self.seeds = {row.id: row.item for row in from_arrow(ItemRow, rows)}
        self.seed_names = _renames(*({name: fingerprint(own[name]) for name in own} for own in (self.seeds, seeds)))
        self.model_names = _renames(*map(_entries, (self._warehouse.run(run_id).config, tonight.row.config)))

    def read(self, model: type[R], **where: Collection[Any]) -> list[R]:
        rows = self._warehouse.read(self.id, model, **where)
        if not (self.seed_names or self.model_names):
            return rows
        return [row for row in map(self._renamed, rows) if row]

    def _renamed(self, row: R) -> R | None:
        """None for the row of a model that has left, and whose name another now has."""
        fields, seeds, models = vars(row), self.seed_names, self.model_names
        if fields.get("model") in models.values() and fields["model"] not in models:
            return None
        update = {}
        for one, many, names in (("seed_id", "parts", seeds), ("model", "panel", models)):
            if fields.get(one) in names:
                update[one] = names[fields[one]]
            if fields.get(many):
                update[many] = [names.get(name, name) for name in fields[many]]
        return row.model_copy(update=update)


def _entries(config: Mapping[str, Any]) -> dict[str, str]:
    return {name: repr([entry.get(part) for part in _ANSWERING]) for name, entry in config["models"].items()}
