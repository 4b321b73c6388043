"""Scoring the whole release and its seeds alike."""

from ...schemas.tables.base import Row
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.nightly import UnscoredItemRow
from ...scoring.intervals import wilson
from ..evolution.score import paired_scores, saturation_gates
from ..runner.stage import Context, Stage
from ..scores import RELEASE, SEED, response_frame, score_row
from .assembly import assembled
from .night import night_of
from .probe import fully_asked


async def _score(context: Context) -> list[Row]:
    night = night_of(context)
    items = assembled(context)
    coverage = score_row("release", "coverage", None, wilson(len({row.seed_id for row in items}), len(night.seeds)))
    sample = fully_asked(context, items)
    unscored = [
        UnscoredItemRow(item_id=name) for name in sorted({row.id for row in items} - {row.id for row in sample})
    ]
    return [
        coverage,
        *unscored,
        *paired_scores(context, sample, response_frame(context, [RELEASE, SEED]), night.models),
    ]


SCORE = Stage("score", (ScoreRow, UnscoredItemRow), _score, gates=saturation_gates)
