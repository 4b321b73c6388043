"""How well the confidence that models stated matches how often they were right."""

from dataclasses import asdict

import polars as pl

from ...schemas.tables.base import Row
from ...schemas.tables.evaluation import ConfidenceBinRow
from ...scoring.calibration import reliability_bins, rms_calibration_error
from ...scoring.intervals import Estimate
from ..scores import score_row, seed_mean


def calibration_rows(answers: pl.DataFrame) -> list[Row]:
    """`answers` has `seed_id`, `model`, `correct`, and the `confidence` that the model gave to its own answer."""
    confidence, rows = pl.col("confidence"), []
    for (model,), own in answers.drop_nulls("correct").group_by("model", maintain_order=True):
        estimates = {
            "no_confidence": seed_mean(own, confidence.is_null()),
            "confidence": seed_mean(own, confidence),
            "brier": seed_mean(own, (confidence - pl.col("correct").cast(pl.Float64)) ** 2),
        }
        if (stated := own.drop_nulls("confidence")).height:
            forecasts = stated["confidence"].to_numpy(), stated["correct"].to_numpy()
            estimates["calibration_error"] = Estimate(rms_calibration_error(*forecasts), None, None, stated.height)
            rows += [ConfidenceBinRow(model=model, **asdict(one)) for one in reliability_bins(*forecasts)]
        rows += [score_row("items", metric, model, estimate) for metric, estimate in estimates.items()]
    return rows
