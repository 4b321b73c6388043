"""What a report says, as plain data. Every string is text, and every number is in the unit that is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "warn", "plain"]
Range = tuple[float, float]


@dataclass(frozen=True)
class Tag:
    """A word or two of judgement. The words carry it; the colour only repeats them."""

    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Note:
    text: str
    label: str = ""
    command: str = ""


@dataclass(frozen=True)
class Step(Note):
    """What the reader can do next. Its text leads up to its command."""

    action: Literal["rerun", "publish"] | None = None
    """What the command does, for a page that has a button for the same."""


@dataclass(frozen=True)
class Mark:
    """A value with its 95% interval, where either is known."""

    value: float | None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Entry:
    label: str
    marks: Sequence[Mark]
    """One for each name in the chart's legend."""
    note: str = ""
    tag: Tag | None = None


@dataclass(frozen=True)
class Intervals:
    title: str
    entries: Sequence[Entry]
    caption: str = ""
    legend: Sequence[str] = ()
    covers: Range | None = None
    """What the axis takes in, besides the marks."""
    signed: bool = False
    """For differences, which are drawn against a line at zero."""
    band: float = 0
    """Shades this far on each side of zero."""
    digits: int = 1
    paired: bool = False
    """Draws the first of two marks as the baseline of the second."""


@dataclass(frozen=True)
class Bar:
    label: str
    count: int
    note: str = ""


@dataclass(frozen=True)
class Bars:
    title: str
    bars: Sequence[Bar]
    whole: int
    caption: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Histogram:
    title: str
    bins: Sequence[str]
    counts: Sequence[Sequence[int]]
    """One list, or a baseline and then its successor."""
    across: str
    caption: str = ""
    legend: Sequence[str] = ()


@dataclass(frozen=True)
class Point:
    x: float
    mark: Mark
    flagged: bool = False


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[Point]
    dots: Sequence[Point] = ()
    """The single values that the line is a mean of."""
    colour: int | None = None
    """One of eight, for a series that keeps its colour from chart to chart. By default, its place decides."""


@dataclass(frozen=True)
class Lines:
    title: str
    series: Sequence[Series]
    ticks: Sequence[tuple[float, str]]
    """Places along the bottom, in order. The first and last are its ends. A comma starts a second line."""
    caption: str = ""
    covers: Range | None = None
    diagonal: bool = False
    paired: bool = False


@dataclass(frozen=True)
class Panels:
    """Small charts side by side."""

    title: str
    charts: Sequence[Lines]
    caption: str = ""


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Sequence[Sequence[str | Tag]]
    caption: str = ""
    numeric: Sequence[int] = ()
    """The columns to align on the right."""


@dataclass(frozen=True)
class Quote:
    """An item's or a model's own words."""

    label: str
    text: str
    foot: str = ""


@dataclass(frozen=True)
class Card:
    title: str
    quotes: Sequence[Quote]
    notes: Sequence[Note] = ()
    tag: Tag | None = None


@dataclass(frozen=True)
class Folded:
    """Blocks that the reader opens."""

    title: str
    blocks: Sequence["Block"]
    opened: bool = False


Block = Note | Intervals | Bars | Histogram | Lines | Panels | Table | Card | Folded


@dataclass(frozen=True)
class Section:
    title: str
    lead: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Verdict:
    headline: str
    tone: Tone
    text: str = ""
    figures: Sequence[Figure] = ()


@dataclass(frozen=True)
class Report:
    benchmark: str
    subtitle: str
    status: Tag
    verdict: Verdict
    findings: Sequence[Note]
    cautions: Sequence[Note]
    sections: Sequence[Section]
    untested: Sequence[Note]
    footer: Sequence[str]
    private: bool = False
    """Whether the page quotes private items."""
    terms: Sequence[Note] = ()
    """What the page's own words mean."""
    brief: Sequence[Block] = ()
    """What the terminal and Markdown show in place of the sections."""
    steps: Sequence[Step] = ()
