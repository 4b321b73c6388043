"""Where values fall on a chart. Places are in percent, so that a chart fits any width while its text keeps its size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from .document import Histogram, Intervals, Lines, Mark, Point, Range

_MOST_STEPS = 5
_MOST_LABELS = 5


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    def at(self, value: float) -> float:
        if self.high == self.low:
            return 50
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 2)


def number(value: float | None, digits: int = 1, signed: bool = False) -> str:
    if value is None or not math.isfinite(value):
        return "–"
    return f"{value:{'+' if signed and value else ''},.{digits}f}".replace("-", "−")


def axis_over(values: Iterable[float | None], covers: Range | None = None, *, least_step: float = 0) -> Axis:
    """The tightest axis of round steps that takes in every value."""
    known = [value for value in (*values, *(covers or ())) if value is not None and math.isfinite(value)] or [0]
    low, high = round(min(known), 9), round(max(known), 9)
    high += low == high
    rough = max((high - low) / _MOST_STEPS, least_step)
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough * (1 - 1e-9))
    first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
    first, last = first - (first * step > low + 1e-7), last + (last * step < high - 1e-7)
    digits = max(0, -math.floor(math.log10(step)))
    return Axis(first * step, last * step, [(n * step, number(n * step, digits)) for n in range(first, last + 1)])


def value_axis(chart: Intervals | Lines | Histogram) -> Axis:
    if isinstance(chart, Histogram):
        return axis_over((count for counts in chart.counts for count in counts), (0, 1), least_step=1)
    if isinstance(chart, Lines):
        dots = [point.mark.value for series in chart.series for point in series.dots]
        return axis_over([*dots, *_ends(p.mark for series in chart.series for p in series.points)], chart.covers)
    around_zero = [-chart.band, chart.band] if chart.signed else []
    return axis_over([*_ends(mark for entry in chart.entries for mark in entry.marks), *around_zero], chart.covers)


def bottom_axis(chart: Lines) -> Axis:
    """Keeps as few labels as a phone has room for, and always the last."""
    ticks = list(chart.ticks)
    return Axis(ticks[0][0], ticks[-1][0], ticks[:: -math.ceil(len(ticks) / _MOST_LABELS)])


def colours(chart: Lines) -> list[int]:
    return [place % 8 if series.colour is None else series.colour for place, series in enumerate(chart.series)]


def stretches(points: Sequence[Point]) -> list[list[Point]]:
    """The runs of known values, so that no line is drawn across a gap."""
    return [list(run) for known, run in groupby(points, lambda point: point.mark.value is not None) if known]


def _ends(marks: Iterable[Mark]) -> list[float | None]:
    return [end for mark in marks for end in (mark.value, mark.low, mark.high)]
