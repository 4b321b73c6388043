"""Putting verified candidates to the probe models."""

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import SelectionRow
from ...schemas.tables.items import ResponseRow
from ...scoring.selection import next_probes
from ..runner.stage import Context, Stage, each, rows_of
from ..solving import respond
from .lookups import answers_in, batch_seeds, plans_of, probes_of, standing_candidates
from .panels import panel_at, strengths


async def _probe(context: Context) -> list[Row]:
    config = context.config
    candidates, plans, earlier = standing_candidates(context), plans_of(context), probes_of(context)
    strength = strengths(context)
    leaders = set(context.column(SelectionRow, "candidate_id", seed_id=context.ids, round=[context.round - 1]))

    async def probe(seed_id: str) -> list[ResponseRow]:
        items, plan = {row.id: row.item() for row in candidates[seed_id]}, plans[seed_id]

        async def ask(pair: tuple[str, str]) -> ResponseRow:
            return await respond(context, items[pair[0]], pair[1], "probe", seed_id=seed_id)

        if config.evolution.published_method:
            panel = panel_at(config, plan.position * config.evolution.rounds + context.round - 1)
            return await each(ask, [(candidate_id, model) for candidate_id in items for model in panel])
        contenders = [row.id for row in candidates[seed_id] if row.round == context.round or row.id in leaders]
        results = {candidate_id: answers_in(earlier[candidate_id]) for candidate_id in contenders}
        responses = []
        while wanted := next_probes(results, plan.panel, strength[seed_id]):
            for response in await each(ask, wanted):
                results[response.item_id] |= answers_in([response])
                responses.append(response)
        return responses

    return await rows_of(probe, context.ids)


PROBE = Stage("probe", (ResponseRow,), _probe, batch_seeds)
