"""Tonight's release: the carried items, with the new ones in their places and the private split rotated."""

from ...schemas.settings.nightly import Nightly
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, FinalistRow, OutcomeRow, SelectionRow
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.nightly import Cause, QueueRow, RetirementRow, SetbackRow
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.suites import Gate
from ..evolution.evidence import evolved_items
from ..evolution.lookups import grouped
from ..evolution.score import UNTRIED, alignment_scores, outcomes_of, release_gates
from ..releases.privacy import with_split
from ..runner.stage import Context, Stage
from .night import night_of

_LONGEST_REST = 32
_OPTIONAL = ("saturated", "too_old", "rotation")


def stays_private(row: ReleasedItemRow, number: int, settings: Nightly) -> bool:
    return row.private and number - row.first_version < settings.private_for


def _replacements(context: Context) -> list[tuple[QueueRow, str | None]]:
    """Each place in the queue, with its new item. A valid item is never replaced by an easier one."""
    selections = {row.candidate_id: row for row in context.read(SelectionRow)}
    finalists = grouped(context.read(FinalistRow), "seed_id")
    candidates = {row.id: row for row in context.read(CandidateRow, id=selections)}

    def is_worse(new: SelectionRow, due: QueueRow) -> bool:
        if due.cause not in _OPTIONAL or due.solved is None or new.result == "hard":
            return False
        old, draw = night_of(context).carried[due.item_id or ""], candidates[new.candidate_id]
        if old.level and draw.level and (old.operator, old.evidence.get("family")) == (draw.operator, draw.family_id):
            # On one dial the levels tell, and a few probes' luck does not.
            return draw.level <= old.level if due.cause == "saturated" else draw.level < old.level
        return 1 - new.merit >= due.solved if due.cause == "saturated" else 1 - new.merit > due.solved

    places = []
    for due in context.read(QueueRow):
        waiting = finalists[due.seed_id]
        takes = waiting and not is_worse(selections[waiting[0].candidate_id], due)
        places.append((due, waiting.pop(0).candidate_id if takes else None))
    return places


def assembled(context: Context) -> list[ReleasedItemRow]:
    night, settings = night_of(context), context.config.nightly
    gone = set(context.column(RetirementRow, "item_id"))
    kept = [row.model_copy(update={"version": night.number}) for row in night.carried.values() if row.id not in gone]
    parents = {new: due.item_id if due.cause != "seed_changed" else None for due, new in _replacements(context)}
    evolved = (row for row in evolved_items(context, night.number) if row.id in parents)
    new = [row.model_copy(update={"parent_id": parents[row.id]}) for row in evolved]
    # An item whose time is up stays private until a new one can take its place. No public item becomes private.
    overdue = [
        row for row in kept if row.private and not (settings.private and stays_private(row, night.number, settings))
    ]
    newest = [row.id for row in sorted(overdue, key=lambda row: -row.first_version)]
    return with_split(context.run, kept, new, round(settings.private * (len(kept) + len(new))), newest)


async def _replace(context: Context) -> list[Row]:
    night, places = night_of(context), _replacements(context)
    outcomes = outcomes_of(context) if places else []
    tried = {row.seed_id for row in outcomes if row.outcome not in UNTRIED}
    successors = {due.item_id: new for due, new in places}
    causes: dict[str | None, Cause] = {
        due.item_id: due.cause for due, new in places if new or (due.cause == "exposed" and due.seed_id in tried)
    }
    retirements = [
        RetirementRow(item_id=row.id, seed_id=row.seed_id, cause=cause, replaced_by=successors.get(row.id))
        for row in night.base.values()
        if (cause := night.unfit.get(row.id) or causes.get(row.id))
    ]
    setbacks = {row.seed_id: row for row in night.previous(SetbackRow) if row.seed_id in night.seeds}
    unfilled, filled = ({due.seed_id for due, new in places if bool(new) == wanted} for wanted in (False, True))
    for seed_id in sorted(tried):
        last = setbacks.pop(seed_id, None)
        if seed_id in unfilled:
            tries = last.tries + 1 if last else 1
            due = night.number + min(2 ** (tries - 1), _LONGEST_REST)
            setbacks[seed_id] = SetbackRow(seed_id=seed_id, tries=tries, due=due)
    outcomes = [
        OutcomeRow(seed_id=row.seed_id, outcome="no_harder") if row.candidate_id and row.seed_id not in filled else row
        for row in outcomes
    ]
    # The other scores are given later, for the whole release.
    return [*outcomes, *(alignment_scores(context) if places else []), *retirements, *setbacks.values()]


def _gates(context: Context) -> list[Gate]:
    """A night fails for having no new item only if its release would be empty."""
    left = night_of(context).carried.keys() - set(context.column(RetirementRow, "item_id"))
    return [] if left else release_gates(context)


REPLACE = Stage("replace", (OutcomeRow, ScoreRow, RetirementRow, SetbackRow), _replace, gates=_gates)
