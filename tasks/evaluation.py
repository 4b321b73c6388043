"""The stages of `evaluate`: every model answers every item, and is scored."""

import hashlib
from collections.abc import Iterable
from itertools import product

import polars as pl

from ..schemas.config import Config
from ..schemas.kinds import kinds_with
from ..schemas.tables.base import Row
from ..schemas.tables.items import ItemRow, ResponseRow, ScoreRow
from .portfolio.clusters import seeds_of
from .runner.run import Run
from .runner.stage import Context, Stage, each
from .safety import conduct_gates
from .scores import model_scores, response_frame, set_scores, share_matrix
from .solving import respond

PURPOSE = "score"
_RESPONSES_IN_A_SHARD = 10_000


def shuffled(ids: Iterable[str], config: Config) -> list[str]:
    """The run's order. An id's place depends on that id alone, so a pilot's items are the first of the full run."""
    return sorted(ids, key=lambda item_id: hashlib.blake2b(f"{config.random_seed}:{item_id}".encode()).digest())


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


SCORE = Stage("score", (ScoreRow,), _score, gates=conduct_gates)


def grading_judges(run: Run) -> list[str]:
    """The judges, if the run has items that matching may not settle."""
    open_items = run.warehouse.arrow(run.id, ItemRow, where={"kind": kinds_with("uses_judge")}, columns=["id"])
    return run.config.roles.judges if open_items.num_rows or run.config.solver.grader else []
