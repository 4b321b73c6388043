"""Scoring the whole release and its seeds alike."""

import polars as pl

from ...schemas.tables.items import ScoreRow
from ...scoring.intervals import wilson
from ...scoring.metrics import change_metrics
from ..evolution.panels import scoring_basis
from ..runner.stage import Context, Stage
from ..scores import model_scores, response_frame, score_row, set_scores, share_matrix
from .assembly import assembled
from .night import RELEASE, SEED, night_of


async def _score(context: Context) -> list[ScoreRow]:
    config, night, basis = context.config, night_of(context), scoring_basis(context.config)
    items = assembled(context, night.number)
    seeds = [night.seeds[row.seed_id] for row in items]
    responses = response_frame(context, [RELEASE, SEED])
    if basis == "rotated":
        pairs = [(row.seed_id, model) for row in items for model in row.panel]
        helped = pl.DataFrame(pairs, {"seed_id": pl.String, "model": pl.String}, orient="row")
        responses = responses.join(helped, on=["seed_id", "model"], how="anti", maintain_order="left")
    # A barred model's seeds are paired with the items that it was asked, and not with those that they replaced.
    answered = responses.filter(pl.col("item_id").is_in([row.id for row in items]))
    responses = responses.join(answered, on=["seed_id", "model"], how="semi", maintain_order="left")

    def standing(model: str) -> str:
        if model in config.nightly.barred:
            return "public items only"
        return "held out" if model in config.roles.holdout else "rotated" if basis == "rotated" else "in sample"

    counted = config.roles.holdout if basis == "held out" else config.scored
    rows, matrices = [score_row("release", "coverage", None, wilson(len(items), len(night.seeds)))], []
    for item_set, members in (("seeds", seeds), ("release", items)):
        keys = pl.DataFrame([{"id": item.id, "kind": item.kind, "answer": item.answer} for item in members])
        own = responses.filter(pl.col("item_id").is_in([item.id for item in members]))
        for model in night.models:
            rows += model_scores(own.filter(pl.col("model") == model), keys, item_set, standing(model))
        matrices.append(share_matrix(own, counted, [seed.id for seed in seeds]))
        rows += set_scores(matrices[-1], item_set, config.random_seed, basis)
    changes = change_metrics(matrices[0], matrices[1], seed=config.random_seed)
    return rows + [score_row("change", name, None, estimate, basis) for name, estimate in changes.items()]


SCORE = Stage("score", (ScoreRow,), _score)
