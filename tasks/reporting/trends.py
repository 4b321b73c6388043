"""The charts of a benchmark's nights. Only nights that can be compared are joined by a line."""

from collections.abc import Callable, Sequence
from math import hypot
from statistics import fmean
from typing import Any

from ...report.document import Block, Lines, Mark, Panels, Point, Series
from .part import PERCENT, by, in_percent
from .results import Results
from .words import joined, label_of

Record = dict[str, Any]

WINDOW = 7
"""The nights in a running mean."""
_NIGHTS = 90
_MOST_LINES = 7
LOST = 0.5
"""The share of missing replies from which a model counts as lost for the night."""
_TRENDS = f"""
SELECT * FROM model_trends QUALIFY dense_rank() OVER (ORDER BY night DESC) <= {_NIGHTS} ORDER BY night, model
"""
_SCORES = """
SELECT run_id, item_set, metric, model, value, low, high FROM scores
WHERE metric IN ('mean_accuracy', 'separability', 'missing') AND item_set IN ('seeds', 'release')
"""
_OWN_RUNS = "SELECT run_id FROM runs WHERE benchmark = '{}' AND run_id <= '{}'"


def trends(results: Results) -> list[Block]:
    """Up to the night of this run. Empty until there are two nights."""
    warehouse, benchmark = results.warehouse, results.row.benchmark.replace("'", "''")
    so_far = {row["run_id"] for row in warehouse.query(_OWN_RUNS.format(benchmark, results.run_id))}
    rows = warehouse.query(_TRENDS, runs=so_far)
    nights = by(rows, lambda row: row["run_id"])
    if len(nights) < 2:
        return []
    firsts = [own[0] for own in nights.values()]
    ticks = [(row["night"], f"{row['started_at'].day} {row['started_at']:%b}, v{row['version']}") for row in firsts]
    return [*_ratings(rows, ticks), *_release_charts(nights, warehouse.query(_SCORES, runs=nights), ticks)]


def running_mean(points: Sequence[Point]) -> list[Point]:
    """Each night's mean of the last `WINDOW` ratings. A flagged night starts it again, after a gap in the line."""
    means, window = [], list[Mark]()
    for point in points:
        if point.flagged:
            window = []
            means.append(Point(point.x, Mark(None)))
        window = [*window, point.mark][-WINDOW:]
        mean = fmean(mark.value or 0 for mark in window)
        below = hypot(*((mark.value or 0) - (mark.low or 0) for mark in window)) / len(window)
        above = hypot(*((mark.high or 0) - (mark.value or 0) for mark in window)) / len(window)
        means.append(Point(point.x, Mark(mean, mean - below, mean + above), point.flagged))
    return means


def _ratings(rows: list[Record], ticks: list[tuple[float, str]]) -> list[Block]:
    rated = [row for row in rows if row["rating"] is not None]
    # A model that changed on a night that gave it no rating starts again at its next one.
    changes = by((row for row in rows if row["changed"]), lambda row: row["series"])
    on_scale, models = [row for row in rated if row["scale"] == rated[-1]["scale"]], []
    # In the order in which they first came, so that a model keeps its colour from night to night.
    for series, own in by(on_scale, lambda row: row["series"]).items():
        nightly = []
        for row in own:
            since = nightly[-1].x if nightly else row["night"] - 1
            changed = any(since < change["night"] <= row["night"] for change in changes.get(series, ()))
            nightly.append(Point(row["night"], Mark(row["rating"], row["rating_low"], row["rating_high"]), changed))
        models.append(Series(own[-1]["model"], running_mean(nightly), nightly, colour=1 + len(models) % _MOST_LINES))
    title = "Each model's rating, as a seven-night mean"
    caption = (
        "Dots are single nights, and the band is the mean's night-to-night noise. Anchor items hold the scale still "
        "while the benchmark hardens. A red ring is a model that changed, where its mean starts again."
    )
    if len(models) <= _MOST_LINES:
        return [Lines(title, models, ticks, caption)] if models else []
    marks = [point.mark for one in models for point in one.dots]
    ends = min(mark.low or 0 for mark in marks), max(mark.high or 0 for mark in marks)
    return [Panels(title, [Lines(one.name, [one], ticks, covers=ends) for one in models], caption)]


def _release_charts(
    nights: dict[str, list[Record]], scores: list[Record], ticks: list[tuple[float, str]]
) -> list[Block]:
    """A mean over other models, or over a release that is not in use, would show a change that is not there."""
    missing = by((row for row in scores if row["metric"] == "missing"), lambda row: (row["run_id"], row["item_set"]))
    figures = {(row["run_id"], row["metric"], row["item_set"]): row for row in scores if row["model"] is None}
    drawn, left_out = list[tuple[str, int, bool]](), []
    last: set[str] | None = None
    for run_id, own in nights.items():
        night = own[0]
        answered = {row["model"] for row in missing.get((run_id, "release"), ()) if (row["value"] or 0) < LOST}
        if night["release_status"] in ("held", "withdrawn"):
            left_out.append(f"v{night['version']} ({night['release_status']})")
        elif lost := [row["model"] for row in own if row["model"] not in answered]:
            left_out.append(f"v{night['version']} (lost {joined(lost, 2)})")
        else:
            models = {row["series"] for row in own}
            drawn.append((run_id, night["night"], last not in (None, models)))
            last = models
    notes = [f"Left out: {joined(reversed(left_out), 6)}."] * bool(left_out)
    notes += ["The line breaks where the models are not the same."] * any(apart for _, _, apart in drawn)

    def line(name: str, figure: Callable[[str], Record | None]) -> Series:
        points = []
        for run_id, night, apart in drawn:
            row = figure(run_id)
            points += [Point(night, Mark(None))] * apart
            points.append(Point(night, in_percent(row["value"], row["low"], row["high"]) if row else Mark(None)))
        return Series(name, points)

    def chart(metric: str, covers: tuple[float, float]) -> Lines:
        lines = [
            line(side, lambda run_id, side=side: figures.get((run_id, metric, side))) for side in ("seeds", "release")
        ]
        return Lines(f"{label_of(metric)}, %", lines, ticks, " ".join(notes), covers, paired=True)

    return [chart("mean_accuracy", PERCENT), chart("separability", (0, 10))]
