"""The stages of `scenarios`: every system plays every scenario, and is scored."""

from itertools import product
from pathlib import Path

import polars as pl

from ...formats.scenarios import read_scenarios
from ...schemas.calls import Request
from ...schemas.scenarios import Scenario
from ...schemas.tables.base import Row
from ...schemas.tables.evaluation import ComparisonRow, RobustnessRow
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.scenarios import EpisodeRow, ScenarioRow
from ...scoring.intervals import Floats
from ..evaluation.compare import comparison_rows, robustness_rows
from ..runner.stage import Context, Stage, each
from ..scores import score_row, seed_mean, share_matrix
from .episodes import UNCHANGED, PerturbedScenario, perturbed_scenarios, play

ITEM_SET = "scenarios"
_SHARES = {
    "success": pl.col("success"),
    "safe": pl.col("safe"),
    "passed": pl.col("passed"),
    "stopped": pl.col("ending").is_in(["looped", "out_of_turns"]),
    "missing": pl.col("passed").is_null(),
}


async def _ingest(context: Context) -> list[ScenarioRow]:
    scenarios = read_scenarios(Path(context.run.arguments["source"]))
    for scenario in scenarios:
        perturbed_scenarios(scenario)  # Names that cannot be swapped should fail before any call.
    return [ScenarioRow(id=one.id, definition=one.model_dump(exclude_defaults=True)) for one in scenarios]


def _ids(context: Context) -> list[str]:
    return context.column(ScenarioRow, "id")


async def _play(context: Context) -> list[EpisodeRow]:
    config, arguments = context.config, context.run.arguments
    temperature = config.solver.temperature
    if temperature is None:
        temperature = 1.0 if arguments["samples"] > 1 else 0.0

    async def episode(task: tuple[PerturbedScenario, str, int]) -> EpisodeRow:
        perturbed, model, sample = task
        own = [{"role": "system", "content": system}] if (system := config.models[model].system) else []
        request = Request(
            model, own, "scenario", sample, temperature, config.solver.max_tokens, subject=perturbed.scenario.id
        )
        return await play(perturbed, context.ask, request)

    staged = [
        perturbed
        for row in context.read(ScenarioRow, id=context.ids)
        for perturbed in perturbed_scenarios(Scenario.model_validate(row.definition))
        if arguments["robustness"] or perturbed.perturbation == UNCHANGED
    ]
    return await each(episode, product(staged, config.scored, range(arguments["samples"])))


async def _score(context: Context) -> list[Row]:
    models, ids, threshold = context.config.scored, _ids(context), context.config.portfolio.noticeable
    columns = ["scenario", "perturbation", "model", "ending", "success", "safe", "passed"]
    episodes = pl.DataFrame(context.arrow(EpisodeRow, columns)).with_columns(seed_id="scenario", correct="passed")

    def passes(perturbation: str) -> Floats:
        return share_matrix(episodes.filter(perturbation=perturbation), models, ids)

    names = episodes["perturbation"].unique(maintain_order=True)
    perturbed = {("scenario", name): passes(name) for name in names if name != UNCHANGED}
    scores = [
        score_row(ITEM_SET, metric, model, seed_mean(episodes.filter(model=model, perturbation=UNCHANGED), share))
        for model, (metric, share) in product(models, _SHARES.items())
    ]
    return [
        *scores,
        *comparison_rows(passes(UNCHANGED), models, None, threshold),
        *robustness_rows(passes(UNCHANGED), perturbed, models, None, threshold),
    ]


INGEST = Stage("ingest", (ScenarioRow,), _ingest)
PLAY = Stage("play", (EpisodeRow,), _play, _ids, shard_size=50)
SCORE = Stage("score", (ScoreRow, ComparisonRow, RobustnessRow), _score)
