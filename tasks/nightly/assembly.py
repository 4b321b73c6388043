"""Tonight's release: the carried items, with the new ones in their places and the private split rotated."""

from ...schemas.settings.nightly import Nightly
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.items import ItemRow, ScoreRow
from ...schemas.tables.nightly import Cause, QueueRow, RetirementRow, SetbackRow
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.suites import Gate
from ..evaluation import shuffled
from ..evolution.score import SCORE
from ..release import new_items
from ..runner.stage import Context, Stage
from .night import night_of

_LONGEST_REST = 32


def stays_private(row: ReleasedItemRow, number: int, settings: Nightly) -> bool:
    return row.private and number - row.first_version < settings.private_for


def assembled(context: Context, version: int) -> list[ReleasedItemRow]:
    night, settings = night_of(context), context.config.nightly
    gone = set(context.column(RetirementRow, "seed_id"))
    kept = [row for seed_id, row in night.carried.items() if seed_id not in gone]
    new = {row.id: row for row in new_items(context, version)}
    private = {row.id for row in kept if settings.private and stays_private(row, night.number, settings)}
    # An item whose time is up stays private until a new one can take its place. No public item becomes private.
    overdue = sorted((row for row in kept if row.private and row.id not in private), key=lambda row: -row.first_version)
    places = max(0, round(settings.private * (len(kept) + len(new))) - len(private))
    private.update([*shuffled(new, context.config), *(row.id for row in overdue)][:places])
    changed = {row.seed_id for row in night.notices if row.event == "seed_changed"}
    parents = {seed_id: row.id for seed_id, row in night.base.items() if seed_id not in changed}
    examples = {row.seed_id: {"example": row.id} for row in context.read(ItemRow, item_set=["retired"])}

    def with_lineage(row: ReleasedItemRow) -> ReleasedItemRow:
        evidence = row.evidence | examples.get(row.seed_id, {})
        return row.model_copy(update={"parent_id": parents.get(row.seed_id), "evidence": evidence})

    rows = sorted([*kept, *map(with_lineage, new.values())], key=lambda row: row.seed_id)
    return [row.model_copy(update={"version": version, "private": row.id in private}) for row in rows]


async def _replace(context: Context) -> list[Row]:
    night, queue = night_of(context), context.read(QueueRow)
    rows = list(await SCORE.work(context)) if queue else []
    outcomes = {row.seed_id: row for row in rows if isinstance(row, OutcomeRow)}
    tried = {seed_id: row.candidate_id for seed_id, row in outcomes.items() if row.outcome != "waiting"}
    causes: dict[str, Cause] = {row.seed_id: row.event for row in night.notices if row.event != "rekeyed"}
    causes |= {row.seed_id: row.cause for row in queue}
    retirements = [
        RetirementRow(item_id=row.id, seed_id=seed_id, cause=causes[seed_id], replaced_by=tried.get(seed_id))
        for seed_id, row in night.base.items()
        if seed_id not in night.carried or tried.get(seed_id) or (seed_id in tried and row.id in night.exposed)
    ]
    setbacks = {row.seed_id: row for row in night.previous(SetbackRow) if row.seed_id in night.seeds}
    for seed_id, item_id in tried.items():
        last = setbacks.pop(seed_id, None)
        if item_id is None:
            tries = last.tries + 1 if last else 1
            due = night.number + min(2 ** (tries - 1), _LONGEST_REST)
            setbacks[seed_id] = SetbackRow(seed_id=seed_id, tries=tries, due=due)
    # The other scores are given later, for the whole release.
    alignment = [row for row in rows if isinstance(row, ScoreRow) and row.metric == "alignment"]
    return [*outcomes.values(), *alignment, *retirements, *setbacks.values()]


def _gates(context: Context) -> list[Gate]:
    """A night needs a new item only if it has no other."""
    left = night_of(context).carried.keys() - set(context.column(RetirementRow, "seed_id"))
    return [] if left or not SCORE.gates else list(SCORE.gates(context))


REPLACE = Stage("replace", (OutcomeRow, ScoreRow, RetirementRow, SetbackRow), _replace, gates=_gates)
