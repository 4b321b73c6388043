"""The stage that sets the confidence that models stated against how often they were right."""

import polars as pl

from ...schemas.tables.base import Row
from ...schemas.tables.items import ResponseRow, ScoreRow
from ...schemas.tables.portfolio import ConfidenceBinRow
from ..evaluation import PURPOSE
from ..rating.calibration import calibration_rows
from ..runner.stage import Context, Stage


async def _calibrate(context: Context) -> list[Row]:
    columns = ["seed_id", "model", "correct", "confidence"]
    return calibration_rows(pl.DataFrame(context.arrow(ResponseRow, columns, purpose=[PURPOSE], status=["ok"])))


CALIBRATE = Stage("calibrate", (ScoreRow, ConfidenceBinRow), _calibrate)
