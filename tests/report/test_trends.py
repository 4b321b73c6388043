"""The charts of many nights, on results that are stored by hand."""

import numpy as np
import pytest

from benchwright.report.document import Mark, Point
from benchwright.schemas.tables.items import ScoreRow
from benchwright.schemas.tables.ratings import RatingRow
from benchwright.schemas.tables.releases import ReleaseRow
from benchwright.schemas.tables.runs import now
from benchwright.tasks.reporting.results import Results
from benchwright.tasks.reporting.trends import running_mean, trends
from support.made_up import store_run


def store_night(warehouse, version, accuracy, *, status="published", lost=()):
    def score(metric, model, value):
        return ScoreRow(item_set="release", metric=metric, model=model, value=value, low=value, high=value, n=9)

    state = {"status": status, "reason": None, "partial": False, "degraded": None, "path": "", "digest": ""}
    rows = [ReleaseRow(benchmark="benchmark", version=version, created_at=now(), items=9, seeds=9, **state)]
    rows.append(score("mean_accuracy", None, np.mean([a for model, a in accuracy.items() if model not in lost])))
    for model, value in accuracy.items():
        rows += [score("accuracy", model, None if model in lost else value), score("missing", model, model in lost)]
        rated = {"rating": 2000 * value, "low": 2000 * value - 60, "high": 2000 * value + 60}
        rows.append(RatingRow(method="linked", model=model, **rated, rank=1, pool=1, n=9, note=None))
    return store_run(warehouse, "nightly", rows)


def test_only_nights_that_compare_are_joined_and_a_model_keeps_its_colour(warehouse):
    usual = {"m": 0.4, "n": 0.6}
    store_night(warehouse, 1, usual)
    second = store_night(warehouse, 2, usual, lost=["n"])
    store_night(warehouse, 3, {"m": 0.9, "n": 0.8}, status="held")
    store_night(warehouse, 4, usual)
    ratings, accuracy, _ = trends(Results(warehouse, store_night(warehouse, 5, {"a": 0.8, "m": 0.7, "n": 0.6})))
    drawn = [(point.x, point.mark.value and round(point.mark.value)) for point in accuracy.series[1].points]
    assert drawn == [(1, 50), (4, 50), (5, None), (5, 70)]
    assert "v3 (held) and v2 (lost n)" in accuracy.caption
    assert accuracy.ticks[0] == (1, f"{now().day} {now():%b}, v1")
    earlier = trends(Results(warehouse, second))[0]
    assert {(one.name, one.colour) for one in earlier.series} < {(one.name, one.colour) for one in ratings.series}
    assert len({one.colour for one in ratings.series}) == 3


def test_the_mean_of_seven_nights_is_steadier_and_starts_again_at_a_change():
    truth = np.where(np.arange(4000) < 2000, 1000, 1300)
    seen = truth + np.random.default_rng(0).normal(0, 34, 4000)
    nights = [Point(n, Mark(value, value - 1.96 * 34, value + 1.96 * 34), n == 2000) for n, value in enumerate(seen)]
    means = [point.mark for point in running_mean(nights) if point.mark.value is not None]
    assert np.std([mark.value for mark in means] - truth) == pytest.approx(34 / 7**0.5, rel=0.1)
    assert np.mean([mark.low < true < mark.high for mark, true in zip(means, truth, strict=True)]) > 0.93
    assert means[2000].value == seen[2000]
