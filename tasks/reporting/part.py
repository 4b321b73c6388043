"""What one topic adds to the page, and the pieces that several topics build alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from ...report.document import Block, Mark, Note, Quote, Section, Step, Tag, Verdict
from ...schemas.items import Item
from ...schemas.tables.evaluation import Finding, PairedRow
from ..prompting import keyed, posed
from .words import clipped

T = TypeVar("T")
K = TypeVar("K")

FEW = 30
"""With fewer seeds, items or challenges than this, the verdict says that the run is small."""
PERCENT = (0, 100)
REAL: tuple[Finding, ...] = ("noticeable", "measurable")
_FINDINGS: dict[Finding, Tag] = {
    "noticeable": Tag("real and noticeable", "good"),
    "measurable": Tag("real, but small"),
    "negligible": Tag("too small to matter"),
    "unsettled": Tag("cannot tell"),
    "untested": Tag("not tested"),
}


@dataclass
class Part:
    sections: list[Section] = field(default_factory=list)
    verdict: Verdict | None = None
    findings: list[Note] = field(default_factory=list)
    cautions: list[Note] = field(default_factory=list)
    untested: list[Note] = field(default_factory=list)
    brief: list[Block] = field(default_factory=list)
    """The few blocks that the terminal and Markdown show."""
    steps: list[Step] = field(default_factory=list)


class Estimated(Protocol):
    @property
    def value(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


def in_percent(*shares: float | None) -> Mark:
    return Mark(*(None if share is None else 100 * share for share in shares))


def mark(row: Estimated | None) -> Mark:
    return in_percent(row.value, row.low, row.high) if row else Mark(None)


def direction(row: Estimated | None) -> int:
    """1 or -1 if the whole interval lies on that side of zero, and otherwise 0."""
    if row is None or row.low is None or row.high is None:
        return 0
    return (row.low > 0) - (row.high < 0)


def finding(row: PairedRow) -> Tag:
    """An interval can miss zero and still prove nothing, when it is one of many."""
    clear = row.low is not None and row.high is not None and row.low * row.high > 0
    return Tag("could be chance") if row.finding == "unsettled" and clear else _FINDINGS[row.finding]


def quoted(label: str, item: Item) -> Quote:
    """A long passage is cut on its own, so that the question after it survives."""
    short = item.model_copy(update={"context": item.context and clipped(item.context, 700)})
    key = f"Key: {keyed(item)}" if item.answer else f"Rubric: {item.rubric}"
    return Quote(label, clipped(posed(short), 2400), clipped(key, 300))


def shortened(quote: Quote) -> Quote:
    """As one short paragraph, under the first word of its label."""
    return Quote(quote.label.partition(" ")[0], clipped(" ".join(quote.text.split()), 360), quote.foot)


def by(rows: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)
