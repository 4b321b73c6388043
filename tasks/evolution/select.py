"""Choosing each seed's best candidates: the next round's demonstrations and, in the end, its new item."""

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, FinalistRow, OpinionRow, SelectionRow, VerdictRow
from ...scoring.selection import merit, published_loss
from ...scoring.similarity import CopyIndex
from ..runner.stage import Context, Stage, rows_of
from .confirm import confirm
from .lookups import answers_in, batch_seeds, by_seed, grouped, plans_of, probes_of, standing_candidates
from .panels import strengths
from .screening import copy_in
from .verify import verdict_on

RECHECKED = "rechecked: the probed models all failed, or agreed on another answer"


async def _select(context: Context) -> list[Row]:
    evolution = context.config.evolution
    candidates, plans, probes = standing_candidates(context), plans_of(context), probes_of(context)
    confirmed = set(context.column(VerdictRow, "candidate_id", seed_id=context.ids, step=["confirm"]))
    previous, strength = by_seed(context, SelectionRow, round=[context.round - 1]), strengths(context)

    def worth(candidate: CandidateRow) -> float:
        answers = answers_in(probes[candidate.id])
        if evolution.published_method:
            return published_loss(answers)
        return merit(answers, plans[candidate.seed_id].panel, strength[candidate.seed_id])

    async def select(seed_id: str) -> list[Row]:
        rows: list[Row] = []
        best: list[CandidateRow] = []
        for candidate in sorted(candidates[seed_id], key=lambda row: (-worth(row), -row.round, row.id)):
            if len(best) == evolution.demonstrations:
                break
            if not evolution.published_method and candidate.id not in confirmed:
                panel = await confirm(context, candidate.item(), seed_id, probes[candidate.id])
                note = RECHECKED if panel.rechecked else None
                rows += [*panel.opinions, verdict_on(context, candidate, "confirm", panel.objection, note)]
                if panel.objection:
                    continue
            best.append(candidate)
        selections = [
            SelectionRow(candidate_id=row.id, seed_id=seed_id, round=context.round, rank=rank, merit=worth(row))
            for rank, row in enumerate(best, 1)
        ]
        return [*rows, *(selections or [row.model_copy(update={"round": context.round}) for row in previous[seed_id]])]

    return await rows_of(select, context.ids)


async def _choose(context: Context) -> list[FinalistRow]:
    """Seeds are taken in the run's order, so that of two that came to the same item it is always the first's."""
    seeds = batch_seeds(context)
    selections = sorted(context.read(SelectionRow, seed_id=seeds), key=lambda row: (-row.round, row.rank))
    earlier = context.column(FinalistRow, "candidate_id")
    wanted = {*earlier, *(row.candidate_id for row in selections)}
    candidates = {row.id: row for row in context.read(CandidateRow, id=wanted)}
    taken, ranked, finalists = CopyIndex(), grouped(selections, "seed_id"), []
    for candidate_id in earlier:
        taken.add(candidates[candidate_id].item())
    for seed_id in seeds:
        for candidate in (candidates[row.candidate_id] for row in ranked[seed_id]):
            if not copy_in(candidate.item(), candidate.operator, taken):
                taken.add(candidate.item())
                finalists.append(FinalistRow(candidate_id=candidate.id, seed_id=seed_id))
                break
    return finalists


SELECT = Stage("select", (OpinionRow, VerdictRow, SelectionRow), _select, batch_seeds)
CHOOSE = Stage("choose", (FinalistRow,), _choose)
