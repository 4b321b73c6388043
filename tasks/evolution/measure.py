"""The responses on which seeds and release are scored. They are drawn afresh: a probe's luck helped to select."""

from collections.abc import Collection

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import AbilityRow, CandidateRow, FinalistRow, OpinionRow, PlanRow
from ...schemas.tables.items import ResponseRow
from ..operators import OPERATORS
from ..runner.stage import Context, Stage, each, rows_of
from ..scores import PURPOSE
from ..solving import respond
from .judging import Verifier, first_opinion, judges_for
from .lookups import batch_seeds, by_seed, grouped, seeds_of
from .panels import scoring_basis


def score_draw(context: Context) -> str:
    """A night has a label of its own, or a provider that honours the request's seed would repeat last night's luck."""
    night = context.run.arguments.get("draw")
    return f"{PURPOSE}:{night}" if night and not context.config.reuse_replies else PURPOSE


async def _answers(context: Context, item: Item, seed_id: str, *, but: Collection[str] = ()) -> list[ResponseRow]:
    models = [model for model in context.config.scored if model not in but]
    draw = score_draw(context)
    return await each(lambda model: respond(context, item, model, PURPOSE, seed_id=seed_id, draw=draw), models)


async def _baseline(context: Context) -> list[Row]:
    generator = context.config.roles.generator
    filtering = [OPERATORS[name] for name in context.config.evolution.operators if OPERATORS[name].prefilter]

    async def measure(seed: Item) -> list[ResponseRow]:
        responses = await _answers(context, seed, seed.id)
        if generator and any(operator.applies_to(seed) for operator in filtering):
            # The same draw as its score, so that a generator in the pool is not paid twice.
            responses.append(await respond(context, seed, generator, "prefilter", draw=score_draw(context)))
        return responses

    return await rows_of(measure, seeds_of(context).values())


async def _measure(context: Context) -> list[Row]:
    seeds, abilities, plans = seeds_of(context), by_seed(context, AbilityRow), by_seed(context, PlanRow)
    finalists = by_seed(context, CandidateRow, id=context.column(FinalistRow, "candidate_id", seed_id=context.ids))
    reviews = grouped(context.read(OpinionRow, seed_id=context.ids, test=["review", "read"]), "item_id")
    rotated = scoring_basis(context.config) == "rotated"

    async def aligned(item: Item, seed: Item) -> list[OpinionRow]:
        # The judge that reviewed a candidate has said yes already, so another is asked where there is one.
        judges = judges_for(context, item.id, last=[review.judge for review in reviews[item.id]])
        original, ability = None if item is seed else seed, abilities[seed.id][0].ability
        return await first_opinion(
            judges, lambda judge: Verifier(context, judge, item, seed.id).check_alignment(original, ability)
        )

    async def measure(seed_id: str) -> list[Row]:
        seed, (plan,) = seeds[seed_id], plans[seed_id]
        items = [row.item(seed.metadata) for row in finalists[seed_id]]
        answers = await rows_of(lambda item: _answers(context, item, seed_id, but=plan.panel if rotated else ()), items)
        return answers + await rows_of(lambda item: aligned(item, seed), [*items, seed] if plan.audited else [])

    return await rows_of(measure, list(finalists))


BASELINE = Stage("baseline", (ResponseRow,), _baseline, batch_seeds, batchable=True)
MEASURE = Stage("measure", (ResponseRow, OpinionRow), _measure, batch_seeds, batchable=True)
