"""Offering an evolution's items as the next release, with the benchmark's private split and bars."""

import numpy as np
import polars as pl

from ...schemas.flows import FLOWS
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ...scoring.intervals import Floats
from ..releases.history import Release, base_of, later_night
from ..releases.privacy import private_share, with_split
from ..releases.publish import Proposal, earlier_releases, hold_gates, lock_of, release_rows
from ..runner.stage import Context, Stage, each
from ..scores import PURPOSE, RELEASE, share_matrix
from ..solving import respond
from .evidence import evolved_items
from .score import UNTRIED

_ENOUGH_TO_COMPARE = 30
"""Seeds that two releases must share. With fewer, the bounds on a decline are too often passed by chance."""


def _items(context: Context) -> list[ReleasedItemRow]:
    new = evolved_items(context, 0)
    return with_split(context.run, [], new, round(private_share(context.run.row) * len(new)))


async def _ask_barred(context: Context) -> list[ResponseRow]:
    public = [row for row in _items(context) if not row.private]
    seeds = context.read(ItemRow, id={row.seed_id for row in public})
    asked = [*((row.item, row.seed_id) for row in public), *((row.item, row.id) for row in seeds)]
    barred = [model for model in context.run.arguments["models"] if model not in context.config.scored]
    questions = [(item, model, seed_id) for item, seed_id in asked for model in barred]
    return await each(lambda q: respond(context, q[0], q[1], PURPOSE, seed_id=q[2]), questions)


def _marks(context: Context, base: Release) -> tuple[Floats, Floats] | None:
    """By seed, each release as the pool answered it when it was scored."""
    warehouse = context.run.warehouse

    def responses(run_id: str, ids: list[str]) -> pl.DataFrame:
        where = {"item_id": ids, "purpose": [RELEASE if FLOWS[warehouse.run(run_id).flow].continues else PURPOSE]}
        return pl.DataFrame(warehouse.arrow(run_id, ResponseRow, where=where, columns=["seed_id", "model", "correct"]))

    old = responses(base.run_id, [row.id for row in warehouse.read(base.run_id, ReleasedItemRow)])
    new = responses(context.run.id, [row.id for row in evolved_items(context, 0)])
    seeds = sorted(set(old["seed_id"]) & set(new["seed_id"]))
    if len(seeds) < _ENOUGH_TO_COMPARE:
        return None
    before, after = (share_matrix(own, context.config.pool, seeds) for own in (old, new))
    unpaired = np.isnan(before) | np.isnan(after)
    before[unpaired] = after[unpaired] = np.nan
    return before, after


async def _release(context: Context) -> list[Row]:
    earlier = earlier_releases(context.run)
    seeds = len(context.column(ItemRow, "id", item_set=["seeds"]))
    partial = sum(outcome not in UNTRIED for outcome in context.column(OutcomeRow, "outcome")) < seeds
    whole = [release.version for release in earlier if release.status == "published" and not release.partial]
    objection = f"it covers only some seeds, and release {whole[-1]} covers all" if partial and whole else None
    if later := later_night(context.run):
        objection = f"a night has made release {later.version} since this run began"
    base = base_of(earlier)
    return release_rows(context, Proposal(_items(context), partial, base, base and _marks(context, base), objection))


ASK_BARRED = Stage("ask_barred", (ResponseRow,), _ask_barred)
PUBLISH = Stage("release", (ReleasedItemRow, ReleaseRow), _release, gates=hold_gates, lock=lock_of)
