"""Deciding which seeds are due a new item, and what the generator is shown for each."""

from collections.abc import Mapping
from math import ceil
from typing import get_args

import numpy as np

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import Cause, QueueRow, SetbackRow
from ...schemas.tables.releases import ReleasedItemRow
from ..evaluation import shuffled
from ..evolution.seeds import decisions
from ..runner.stage import Context, Stage
from .assembly import stays_private
from .night import RELEASE, marks_on, night_of

_STILL_EASY = 0.5
_EARLIER = """
    SELECT DISTINCT ON (id) run_id, id FROM released_items
    WHERE benchmark = ? AND version = first_version AND seed_id IN (SELECT unnest(?::VARCHAR[])) ORDER BY id, version
"""


def _solved_shares(context: Context) -> dict[str, float]:
    """By seed, the share of the models that solve its item; left out where most replies are cut off or missing."""
    night = night_of(context)
    marks = marks_on(context, RELEASE, night.models, [row.id for row in night.carried.values()])
    enough = len(context.config.scored) / 2
    columns = zip(night.carried, marks.T, strict=True)
    return {seed_id: float(np.nanmean(column)) for seed_id, column in columns if np.sum(~np.isnan(column)) > enough}


def _due(context: Context, solved: Mapping[str, float]) -> dict[str, Cause]:
    night, settings = night_of(context), context.config.nightly
    usable = [seed.id for seed in night.seeds.values() if not decisions(context).broken(seed)]
    noticed: dict[str, Cause] = {row.seed_id: row.event for row in night.notices if row.event != "rekeyed"}
    resting = {row.seed_id for row in night.previous(SetbackRow) if row.due > night.number}
    due: dict[str, Cause] = {}
    optional: dict[str, Cause] = {}
    for seed_id in shuffled(usable, context.config):
        if seed_id in noticed:
            due[seed_id] = noticed[seed_id]
        elif seed_id in resting:
            continue
        elif seed_id not in night.carried:
            due[seed_id] = "no_item"
        elif solved.get(seed_id, 0) >= settings.saturated:
            optional[seed_id] = "saturated"
        elif night.number - night.carried[seed_id].first_version >= settings.max_age:
            optional[seed_id] = "too_old"
        else:
            optional[seed_id] = "rotation"

    def urgency(seed_id: str) -> tuple[int, float, int]:
        row = night.carried.get(seed_id)
        cause = get_args(Cause).index(due.get(seed_id) or optional[seed_id])
        return cause, -solved.get(seed_id, 0), row.first_version if row else 0

    # Only a new item can become private, so a public one gives way if the split would otherwise be short.
    private = {seed_id for seed_id, row in night.carried.items() if stays_private(row, night.number, settings)}
    places = round(settings.private * len(night.carried))
    allowed = len(due) + ceil(settings.turnover * len(night.carried))
    for seed_id in sorted(optional, key=urgency):
        wanted = not night.carried[seed_id].private and len(private | due.keys()) < places
        if len(due) < allowed and (optional[seed_id] != "rotation" or wanted):
            due[seed_id] = optional[seed_id]
    return {seed_id: due[seed_id] for seed_id in sorted(due, key=urgency)}


def _earlier_items(context: Context, seeds: list[str]) -> dict[str, ReleasedItemRow]:
    """Every item that these seeds have had, in any release but the one that is being redone."""
    warehouse, by_run = context.run.warehouse, {}
    for row in warehouse.query(_EARLIER, [context.config.name, seeds]):
        if row["run_id"] not in context.run.lineage:
            by_run.setdefault(row["run_id"], []).append(row["id"])
    return {row.id: row for run in sorted(by_run) for row in warehouse.read(run, ReleasedItemRow, id=by_run[run])}


async def _retire(context: Context) -> list[Row]:
    night, solved = night_of(context), _solved_shares(context)
    due = _due(context, solved)
    queue = [
        QueueRow(
            seed_id=seed_id, item_id=old.id if (old := night.base.get(seed_id)) else None, cause=cause, position=at
        )
        for at, (seed_id, cause) in enumerate(due.items())
    ]
    if not (due and night.base):
        return [*queue]
    known = _earlier_items(context, list(due)) | {row.id: row for row in night.carried.values()}

    def example(seed_id: str) -> Item | None:
        """The retired item, to be outdone, unless it is broken or hard already: then the one that it outdid."""
        old = night.base.get(seed_id)
        if old is None or due[seed_id] == "seed_changed":
            return None
        if seed_id in night.carried and (due[seed_id] == "saturated" or solved.get(seed_id, 1) >= _STILL_EASY):
            return night.carried[seed_id]
        outdone = known.get(old.evidence.get("example", ""))
        return None if outdone is None or decisions(context).broken(outdone.item) else outdone

    shown = {item.id for item in map(example, due) if item}
    # The others are here so that no candidate can be a copy of one.
    items = [
        ItemRow(**vars(row.item), seed_id=row.seed_id, item_set="retired" if row.id in shown else "earlier")
        for row in known.values()
    ]
    return [*queue, *items]


RETIRE = Stage("retire", (QueueRow, ItemRow), _retire)
