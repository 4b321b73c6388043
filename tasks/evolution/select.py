"""Storing each seed's next step and, at the end of its climb, its new items. These stages make no call."""

from collections import Counter

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, ClimbRow, FinalistRow, PlanRow, SelectionRow
from ...scoring.similarity import CopyIndex
from ..operators import OPERATORS
from ..runner.execute import FINISHED, current_attempt
from ..runner.run import Run
from ..runner.stage import Context, Stage
from .checks import copy_in
from .history import round_summary
from .lookups import climbs_of, open_seeds


async def _select(context: Context) -> list[Row]:
    rows: list[Row] = []
    for climb in climbs_of(context):
        step, where = climb.step(), {"seed_id": climb.seed.id, "round": context.round}
        rows.append(ClimbRow(**where, summary=round_summary(climb, context.round), next_step=step.action))
        rows += [
            SelectionRow(**where, candidate_id=pick.candidate.id, rank=rank, merit=pick.missed, result=pick.result)
            for rank, pick in enumerate(step.picks if step.action == "release" else (), 1)
        ]
    return rows


async def _choose(context: Context) -> list[FinalistRow]:
    """Seeds are taken in the run's order, so that of two that came to the same item it is always the first's."""
    plans = {row.seed_id: row for row in context.read(PlanRow, batch=[context.batch])}
    selections = context.read(SelectionRow, seed_id=plans)
    earlier = context.column(FinalistRow, "candidate_id")
    candidates = {
        row.id: row for row in context.read(CandidateRow, id={*earlier, *(s.candidate_id for s in selections)})
    }
    taken, counts, finalists = CopyIndex(), Counter[str](), []
    for candidate_id in earlier:
        taken.add(candidates[candidate_id].item())
    for selection in sorted(selections, key=lambda row: (plans[row.seed_id].position, -row.round, row.rank)):
        candidate = candidates[selection.candidate_id]
        wanted = counts[candidate.seed_id] < plans[candidate.seed_id].items
        if wanted and not copy_in(candidate.item(), OPERATORS[candidate.operator], taken):
            taken.add(candidate.item())
            counts[candidate.seed_id] += 1
            finalists.append(FinalistRow(candidate_id=candidate.id, seed_id=candidate.seed_id))
    return finalists


def is_chosen(run: Run, batch: int) -> bool:
    attempt = current_attempt(run, CHOOSE.at(batch=batch))
    return attempt is not None and attempt.status in FINISHED


SELECT = Stage("select", (ClimbRow, SelectionRow), _select, open_seeds)
CHOOSE = Stage("choose", (FinalistRow,), _choose)
