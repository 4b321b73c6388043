"""Every model answers every item, and is scored."""

from itertools import product

import polars as pl

from ...schemas.config import Config
from ...schemas.kinds import kinds_with
from ...schemas.tables.base import Row
from ...schemas.tables.evaluation import ConfidenceBinRow
from ...schemas.tables.items import ItemRow, ResponseRow, ScoreRow
from ..grading_judges import refusal_judge_gates
from ..rating.calibration import calibration_rows
from ..runner.run import Run
from ..runner.stage import Context, Stage, each
from ..scores import PURPOSE, model_scores, response_frame, seeds_of, set_scores, share_matrix, shuffled
from ..solving import respond

_RESPONSES_IN_A_SHARD = 10_000


def chosen_items(context: Context) -> list[str]:
    ids = context.column(ItemRow, "id")
    limit = context.run.arguments.get("limit")
    return shuffled(ids, context.config)[:limit] if limit else ids


async def _probe(context: Context) -> list[ResponseRow]:
    samples, confidence = context.run.arguments["samples"], context.run.arguments["confidence"]

    async def ask(task: tuple[ItemRow, str, int]) -> ResponseRow:
        item, model, sample = task
        temperature = 1.0 if samples > 1 else 0.0
        return await respond(
            context, item, model, PURPOSE, sample=sample, temperature=temperature, confidence=confidence
        )

    return await each(ask, product(context.read(ItemRow, id=context.ids), context.config.scored, range(samples)))


def probe(config: Config, samples: int) -> Stage:
    size = max(1, _RESPONSES_IN_A_SHARD // (len(config.scored) * samples))
    return Stage("probe", (ResponseRow,), _probe, chosen_items, shard_size=size, batchable=True)


async def _score(context: Context) -> list[Row]:
    responses = response_frame(context, [PURPOSE])
    keys = pl.DataFrame(context.arrow(ItemRow, ["id", "kind", "answer"]))
    models = responses["model"].unique(maintain_order=True).to_list()
    ids = responses["seed_id"].unique().sort().to_list()
    matrix = share_matrix(responses, models, ids)
    overall = set_scores(matrix, "items", context.config.random_seed, clusters=seeds_of(context, ids))
    return [*model_scores(responses, keys, "items"), *overall]


SCORE = Stage("score", (ScoreRow,), _score, gates=refusal_judge_gates)


def grading_judges(run: Run) -> list[str]:
    """The judges, if the run has items that matching may not settle."""
    open_items = run.warehouse.arrow(run.id, ItemRow, where={"kind": kinds_with("uses_judge")}, columns=["id"])
    return run.config.roles.judges if open_items.num_rows or run.config.solver.grader else []


async def _calibrate(context: Context) -> list[Row]:
    columns = ["seed_id", "model", "correct", "confidence"]
    return calibration_rows(pl.DataFrame(context.arrow(ResponseRow, columns, purpose=[PURPOSE], status=["ok"])))


CALIBRATE = Stage("calibrate", (ScoreRow, ConfidenceBinRow), _calibrate)
