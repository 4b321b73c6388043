"""The responses on which seeds and release are scored. They are drawn afresh: a probe's luck helped to select."""

from collections.abc import Collection

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, FinalistRow, OpinionRow
from ...schemas.tables.items import ResponseRow
from ..evaluation import PURPOSE
from ..operators.written import WRITTEN
from ..runner.stage import Context, Stage, each, rows_of
from ..solving import respond
from .judging import Hearing, judges_for
from .lookups import abilities_of, batch_seeds, grouped, plans_of, seeds_of
from .panels import scoring_basis


async def _answers(context: Context, item: Item, seed_id: str, *, but: Collection[str] = ()) -> list[ResponseRow]:
    models = [model for model in context.config.scored if model not in but]
    return await each(lambda model: respond(context, item, model, PURPOSE, seed_id=seed_id), models)


async def _baseline(context: Context) -> list[Row]:
    generator = context.config.roles.generator
    filtering = [
        WRITTEN[name] for name in context.config.evolution.operators if name in WRITTEN and WRITTEN[name].prefilter
    ]

    async def measure(seed: Item) -> list[ResponseRow]:
        responses = await _answers(context, seed, seed.id)
        if generator and any(operator.applies_to(seed) for operator in filtering):
            # The same draw as its score, so that a generator in the pool is not paid twice.
            responses.append(await respond(context, seed, generator, "prefilter", draw=PURPOSE))
        return responses

    return await rows_of(measure, seeds_of(context).values())


async def _measure(context: Context) -> list[Row]:
    seeds, abilities = seeds_of(context), abilities_of(context)
    plans, rotated = plans_of(context), scoring_basis(context.config) == "rotated"
    finalists = context.read(CandidateRow, id=context.column(FinalistRow, "candidate_id", seed_id=context.ids))
    reviews = grouped(context.read(OpinionRow, item_id=[row.id for row in finalists], test=["review"]), "item_id")

    async def aligned(item: Item, seed: Item) -> list[OpinionRow]:
        # The judge that reviewed a candidate has said yes already, so another is asked where there is one.
        opinions = []
        for judge in judges_for(context, item.id, last=[review.judge for review in reviews[item.id]]):
            hearing = Hearing(context, judge, item, seed.id)
            opinions.append(await hearing.check_alignment(None if item is seed else seed, abilities[seed.id]))
            if opinions[-1].passed is not None:
                break
        return opinions

    async def measure(finalist: CandidateRow) -> list[Row]:
        seed = seeds[finalist.seed_id]
        item = finalist.item(seed.metadata)
        answers = await _answers(context, item, seed.id, but=plans[seed.id].panel if rotated else ())
        return [*answers, *await aligned(item, seed), *await aligned(seed, seed)]

    return await rows_of(measure, finalists)


BASELINE = Stage("baseline", (ResponseRow,), _baseline, batch_seeds)
MEASURE = Stage("measure", (ResponseRow, OpinionRow), _measure, batch_seeds)
