"""Deciding which seeds are due a new item, and what the generator is shown for each."""

from collections.abc import Mapping
from math import ceil
from typing import Any, NamedTuple, get_args

import numpy as np
import orjson

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import Cause, QueueRow, SetbackRow
from ..evolution.lookups import grouped
from ..evolution.seeds import decisions
from ..runner.stage import Context, Stage
from ..scores import VOTE, shuffled
from .assembly import stays_private
from .night import marks_on, night_of

_STILL_EASY = 0.5
_NEW_SEED = ("seed_added", "seed_changed")
_EARLIER = """
    FROM (
        SELECT DISTINCT ON (id) * FROM released_items
        WHERE benchmark = ? AND version = first_version AND seed_id IN (SELECT unnest(?::VARCHAR[]))
        ORDER BY id, version
    ) ORDER BY run_id, seed_id, id
"""


def _solved_shares(context: Context) -> dict[str, float]:
    """By item, the share of the pool that solves it; left out where most replies are cut off or missing."""
    night = night_of(context)
    marks = marks_on(context, VOTE, context.config.pool, list(night.carried))
    enough = len(context.config.pool) / 2
    columns = zip(night.carried, marks.T, strict=True)
    return {item_id: float(np.nanmean(column)) for item_id, column in columns if np.sum(~np.isnan(column)) > enough}


class _Due(NamedTuple):
    seed_id: str
    item_id: str | None
    cause: Cause


def _due(context: Context, solved: Mapping[str, float]) -> list[_Due]:
    night, settings = night_of(context), context.config.nightly
    usable = [seed.id for seed in night.seeds.values() if not decisions(context).broken(seed)]
    new_seeds: dict[str, Cause] = {row.seed_id: row.event for row in night.notices if row.event in _NEW_SEED}
    resting = {row.seed_id for row in night.previous(SetbackRow) if row.due > night.number} - new_seeds.keys()
    items, due, optional = grouped(night.base.values(), "seed_id"), [], []
    for seed_id in shuffled(usable, context.config):
        kept = [row for row in items[seed_id] if row.id in night.carried]
        # An item whose partner seed was removed is as urgent to replace as a rejected one.
        gaps = [
            _Due(seed_id, row.id, "seed_changed" if night.unfit[row.id] == "seed_changed" else "rejected")
            for row in items[seed_id]
            if row.id in night.unfit
        ]
        missing = max(0, context.config.evolution.items_per_seed - len(kept))
        gaps += [_Due(seed_id, None, new_seeds.get(seed_id, "no_item"))] * (0 if seed_id in resting else missing)
        due += gaps[:missing]
        for row in kept:
            if row.id in night.exposed:
                # One export exposes every public item, so those are replaced over several nights.
                (due if night.exposed[row.id] == "flagged" else optional).append(_Due(seed_id, row.id, "exposed"))
            elif seed_id not in resting:
                too_old = night.number - row.first_version >= settings.max_age
                saturated = solved.get(row.id, 0) >= settings.saturated
                optional.append(
                    _Due(seed_id, row.id, "saturated" if saturated else "too_old" if too_old else "rotation")
                )

    def urgency(entry: _Due) -> tuple[int, float, int]:
        row = night.carried.get(entry.item_id or "")
        return get_args(Cause).index(entry.cause), -solved.get(entry.item_id or "", 0), row.first_version if row else 0

    # Only a new item can become private, so a public one gives way if the split would otherwise be short.
    private = {row.id for row in night.carried.values() if stays_private(row, night.number, settings)}
    private -= {entry.item_id for entry in due}
    places = round(settings.private * len(night.carried))
    allowed = len(due) + ceil(settings.turnover * len(night.carried))
    for entry in sorted(optional, key=urgency):
        wanted = not night.carried[entry.item_id].private and len(due) + len(private) < places
        if len(due) < allowed and (entry.cause != "rotation" or wanted):
            due.append(entry)
            private.discard(entry.item_id)
    return sorted(due, key=urgency)


def _earlier_items(context: Context, seeds: list[str]) -> dict[str, ItemRow]:
    """Every item that these seeds have had, in any release but the one that is being redone."""
    rows = context.run.warehouse.query(_EARLIER, [context.config.name, seeds], brief=True)
    return {
        row["id"]: ItemRow(
            **{name: row[name] for name in Item.model_fields} | {"metadata": orjson.loads(row["metadata"])},
            seed_id=row["seed_id"],
            item_set="earlier",
        )
        for row in rows
        if row["run_id"] not in context.run.lineage
    }


async def _retire(context: Context) -> list[Row]:
    night, solved = night_of(context), _solved_shares(context)
    due = _due(context, solved)
    families = {row.seed_id: row for row in night.carried.values() if row.evidence.get("family")}

    def stored(seed_id: str) -> dict[str, Any]:
        row = families.get(seed_id)
        return {"family_id": row.evidence["family"], "level": row.level, "ability": row.ability} if row else {}

    queue = [
        QueueRow(**entry._asdict(), position=at, solved=solved.get(entry.item_id or ""), **stored(entry.seed_id))
        for at, entry in enumerate(due)
    ]
    if not (due and night.base):
        return [*queue]
    known = _earlier_items(context, [row.seed_id for row in queue]) | night.carried
    # An item that most models miss is not shown to be outdone, or items would grow ever harder.
    shown = {row.item_id for row in queue if row.cause == "saturated" or (row.solved or 0) >= _STILL_EASY}
    # The others are here so that no candidate can be a copy of one.
    items = [
        ItemRow(**vars(row.item), seed_id=row.seed_id, item_set="retired" if row.id in shown else "earlier")
        for row in known.values()
    ]
    return [*queue, *items]


RETIRE = Stage("retire", (QueueRow, ItemRow), _retire)
