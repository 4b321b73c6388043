"""Charts as tables and sentences, for the renderers that cannot draw."""

from collections.abc import Iterable, Iterator

from .axes import number
from .document import Bars, Block, Card, Folded, Intervals, Lines, Mark, Note, Panels, Table

_LATEST_POINTS = 8


def flat(blocks: Iterable[Block], most_rows: int | None = 40) -> Iterator[Note | Table | Card | Folded]:
    """A histogram has no such form, and is left out. So are the charts' captions, which explain the drawing."""
    for block in blocks:
        if isinstance(block, Intervals):
            yield from flat([_intervals(block)], most_rows)
        elif isinstance(block, Lines):
            yield _lines(block)
        elif isinstance(block, Panels):
            yield Folded(block.title, [Note(chart.caption, chart.title) for chart in block.charts])
        elif isinstance(block, Bars):
            yield Note(", ".join(f"{bar.label.lower()} {bar.count:,}" for bar in block.bars) + ".", block.title)
        elif isinstance(block, Table) and most_rows and (more := len(block.rows) - most_rows) > 0:
            yield Table(block.title, block.headers, block.rows[:most_rows], f"And {more:,} more.", block.numeric)
        elif isinstance(block, Note | Table | Card | Folded):
            yield block


def _shown(mark: Mark, digits: int = 1, *, signed: bool = False) -> str:
    value, low, high = (number(end, digits, signed) for end in (mark.value, mark.low, mark.high))
    return value if None in (mark.value, mark.low, mark.high) else f"{value} [{low}, {high}]"


def _intervals(chart: Intervals) -> Table:
    names, entries = chart.legend or ["value [95% interval]"], chart.entries
    columns = {"name": [entry.label for entry in entries]}
    for place, name in enumerate(names):
        columns[name] = [_shown(entry.marks[place], chart.digits, signed=chart.signed) for entry in entries]
    columns["finding"] = [entry.tag.text if entry.tag else "" for entry in entries]
    columns["note"] = [entry.note for entry in entries]
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    return Table(chart.title, list(filled), list(zip(*filled.values(), strict=True)), numeric=range(1, len(names) + 1))


def _lines(chart: Lines) -> Table:
    cells = {(series.name, point.x): _shown(point.mark) for series in chart.series for point in series.points}
    names = [series.name for series in chart.series]
    rows = [[label, *(cells.get((name, x), "–") for name in names)] for x, label in chart.ticks[-_LATEST_POINTS:]]
    return Table(chart.title, ["when", *names], rows, numeric=range(1, len(names) + 1))
