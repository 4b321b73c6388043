"""Taking in the seeds as reviewers and audits have left them."""

from dataclasses import replace

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.items import ItemRow
from ..ingest import ingest
from ..overrides import Overrides, overrides_of
from ..runner.stage import Context, Stage

_READ = ingest("seeds")


def decisions(context: Context) -> Overrides:
    if Overrides not in context.run.memo:
        context.run.memo[Overrides] = overrides_of(context.run.warehouse, context.config.name)
    return context.run.memo[Overrides]


async def _ingest(context: Context) -> list[Row]:
    def rekeyed(row: ItemRow) -> ItemRow:
        return row.model_copy(update=vars(decisions(context).rekeyed(row.item)))

    return [rekeyed(row) if isinstance(row, ItemRow) else row for row in await _READ.work(context)]


async def _hold_back(context: Context) -> list[OutcomeRow]:
    faults = {row.id: decisions(context).broken(row.item) for row in context.read(ItemRow, item_set=["seeds"])}
    return [OutcomeRow(seed_id=seed, outcome="held_back", detail=fault) for seed, fault in faults.items() if fault]


INGEST_SEEDS = replace(_READ, work=_ingest)
HOLD_BACK = Stage("hold_back", (OutcomeRow,), _hold_back)
