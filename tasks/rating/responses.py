"""Rating a run's responses."""

import polars as pl

from ...schemas.errors import InputError
from ...schemas.tables.base import Row
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.ratings import DifficultyRow
from ...scoring.ratings.rasch import RaschFit, fit_rasch
from ..runner.stage import Context
from .calibration import calibration_rows
from .rows import rating_rows


def graded_responses(context: Context) -> pl.DataFrame:
    """Where a run has `score` responses, only those: its probes were chosen for being missed."""
    columns = ["item_id", "seed_id", "model", "purpose", "status", "correct", "confidence"]
    responses = pl.DataFrame(context.arrow(ResponseRow, columns)).drop_nulls("correct")
    scored = responses.filter(pl.col("purpose") == "score")
    return scored if scored.height else responses


def rate_responses(context: Context, spread: float | None) -> list[Row]:
    responses = graded_responses(context)
    if (count := responses["model"].n_unique()) < 2:
        raise InputError(f"Ratings compare models, and run {context.run.id} has graded responses from {count}.")
    fit = fit_rasch(
        responses["model"].to_list(),
        responses["item_id"].to_list(),
        responses["correct"].to_numpy(),
        clusters=dict(responses.select("item_id", "seed_id").unique().iter_rows()),
        spread=spread,
        seed=context.config.random_seed,
    )
    return [*rating_rows({"rasch": fit.ratings}), *difficulty_rows(fit), *confidence_rows(context, responses)]


def difficulty_rows(fit: RaschFit) -> list[Row]:
    found = zip(fit.items, fit.difficulty.tolist(), fit.difficulty_errors.tolist(), strict=True)
    return [DifficultyRow(item_id=item, difficulty=difficulty, error=error) for item, difficulty, error in found]


def confidence_rows(context: Context, responses: pl.DataFrame) -> list[Row]:
    """Calibration, if any response stated a confidence and the run has no stage of its own for it."""
    if responses["confidence"].is_null().all() or context.run.warehouse.stage(context.run.id, "calibrate", 0):
        return []
    return calibration_rows(responses.filter(pl.col("status") == "ok"))
