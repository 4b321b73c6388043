"""Choosing each seed's best candidates: the next round's demonstrations and, in the end, its new item."""

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, FinalistRow, OpinionRow, SelectionRow, VerdictRow
from ...schemas.tables.items import ResponseRow
from ...scoring.selection import published_loss
from ...scoring.similarity import CopyIndex
from ..runner.stage import Context, Stage, rows_of
from .contest import Contest
from .lookups import answers_in, batch_seeds, by_seed, grouped, plans_of, probes_of, standing_candidates
from .panels import strengths
from .screening import copy_in


async def _select(context: Context) -> list[Row]:
    candidates, probes = standing_candidates(context), probes_of(context)
    if context.config.evolution.published_method:
        return _as_published(context, candidates, probes)
    plans, strength = plans_of(context), strengths(context)
    confirmed = set(context.column(VerdictRow, "candidate_id", seed_id=context.ids, step=["confirm"]))
    authors = {row.item_id: row for row in context.read(OpinionRow, seed_id=context.ids, test=["author_solve"])}

    async def select(seed_id: str) -> list[Row]:
        contest = Contest(context, plans[seed_id].panel, strength[seed_id], probes, authors, confirmed)
        best = await contest.winners(candidates[seed_id])
        return [*contest.rows, *_ranked(context, [(row, contest.worth(row)) for row in best])]

    return await rows_of(select, context.ids)


def _as_published(
    context: Context, candidates: dict[str, list[CandidateRow]], probes: dict[str, list[ResponseRow]]
) -> list[Row]:
    """The round's highest losses. A round with no verified candidate keeps the last round's."""
    previous, rows = by_seed(context, SelectionRow, round=[context.round - 1]), []
    for seed_id in context.ids:
        losses = [(row, published_loss(answers_in(probes[row.id]))) for row in candidates[seed_id]]
        best = sorted(losses, key=lambda pair: (-pair[1], pair[0].id))[: context.config.evolution.demonstrations]
        rows += _ranked(context, best) or [row.model_copy(update={"round": context.round}) for row in previous[seed_id]]
    return rows


def _ranked(context: Context, best: list[tuple[CandidateRow, float]]) -> list[SelectionRow]:
    return [
        SelectionRow(candidate_id=row.id, seed_id=row.seed_id, round=context.round, rank=rank, merit=worth)
        for rank, (row, worth) in enumerate(best, 1)
    ]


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


SELECT = Stage("select", (ResponseRow, OpinionRow, VerdictRow, SelectionRow), _select, batch_seeds)
CHOOSE = Stage("choose", (FinalistRow,), _choose)
