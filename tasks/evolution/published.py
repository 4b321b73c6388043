"""ArenaBencher's method (arXiv 2510.08569), the baseline: fixed rounds, one review, and the highest loss is kept."""

from dataclasses import replace

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, ClimbRow, HonestyRow, SelectionRow
from ...schemas.tables.items import ItemRow
from ..generator_gates import commitment_gates
from ..runner.stage import Context, Stage, each, rows_of
from .climb import Climb
from .commitments import Commitments
from .generate import GENERATE, Writer
from .history import Try, round_summary
from .lookups import by_seed, climbs_of, open_seeds
from .panels import panel_at
from .probe import PROBE, ask_probe
from .select import SELECT
from .verify import VERIFY


def _verified(context: Context, climb: Climb) -> list[CandidateRow]:
    return [row for row in climb.candidates if row.round == context.round and not climb.rejections([row])]


async def _generate(context: Context) -> list[Row]:
    best, retired = (
        by_seed(context, SelectionRow, round=[context.round - 1]),
        by_seed(context, ItemRow, item_set=["retired"]),
    )

    async def generate(climb: Climb) -> list[Row]:
        items = {row.id: row for row in climb.candidates}
        shown = [items[row.candidate_id].item() for row in best[climb.seed.id]] or retired[climb.seed.id]
        return await Writer(context, climb).rewrites([Try("An earlier item", "among the best.", item=i) for i in shown])

    return await rows_of(generate, climbs_of(context))


async def _probe(context: Context) -> list[Row]:
    """Each round has a new panel, and all of its models answer every candidate."""
    config, probes = context.config, []
    for climb in climbs_of(context):
        panel = panel_at(config, climb.plan.position * config.evolution.rounds + context.round - 1)
        probes += [(candidate, model) for candidate in _verified(context, climb) for model in panel]
    return [*await each(lambda probe: ask_probe(context, probe), probes)]


async def _judge(context: Context) -> list[Row]:
    return await rows_of(Commitments(context).settle, climbs_of(context))


def _loss(climb: Climb, candidate: CandidateRow) -> float:
    """The mean 0/1 loss of the models asked. A response that is not `ok` counts as no loss."""
    responses = climb.responses_to([candidate])
    return sum(row.status == "ok" and row.correct is False for row in responses) / max(1, len(responses))


async def _select(context: Context) -> list[Row]:
    """The round's highest losses. A round with no verified candidate keeps the last round's."""
    settings, previous, rows = context.config.evolution, by_seed(context, SelectionRow, round=[context.round - 1]), []
    for climb in climbs_of(context):
        where = {"seed_id": climb.seed.id, "round": context.round}
        losses = sorted((-_loss(climb, row), row.id) for row in _verified(context, climb))[: settings.demonstrations]
        best = [
            SelectionRow(**where, candidate_id=name, rank=at, merit=-loss) for at, (loss, name) in enumerate(losses, 1)
        ]
        best = best or [row.model_copy(update=where) for row in previous[climb.seed.id]]
        step = "rewrite" if context.round < settings.rounds else "release" if best else "give_up"
        rows += [*best, ClimbRow(**where, summary=round_summary(climb, context.round), next_step=step)]
    return rows


PUBLISHED_ROUND = (
    replace(GENERATE, work=_generate),
    VERIFY,
    replace(PROBE, work=_probe),
    Stage("judge", (HonestyRow,), _judge, open_seeds, commitment_gates),
    replace(SELECT, work=_select),
)
