"""How often production went wrong. Users' own words may be personal, so none is quoted."""

from ...report.document import (
    Block,
    Entry,
    Figure,
    Intervals,
    Lines,
    Mark,
    Note,
    Point,
    Section,
    Series,
    Step,
    Table,
    Verdict,
)
from ...schemas.tables.traces import SIGNALS, TraceRateRow, TraceRow, TraceScoreRow, TraceSeedRow
from ..traces.review import how_to_review
from .part import FEW, Part, by, in_percent
from .source import Source
from .words import between, counted, estimated, joined, percent

_PERIODS, _MOST_LINES = 60, 8
_TITLES = {
    "any": "Anything went wrong",
    "abandoned": "Abandoned",
    "corrected": "Corrected",
    "escalated": "Escalated",
    "defect": "Followed by a defect",
}


def part(source: Source) -> Part:
    rates = source.read(TraceRateRow)
    if not rates:
        return Part()
    totals = [row for row in rates if row.period == "all"]
    order = {row.system: row.rate for row in totals if row.signal == "any"}
    whole = by(sorted(totals, key=lambda row: (order[row.system], row.system)), lambda row: row.signal)
    overall, covers = whole["any"], (0, 100 * max(row.high for row in whole["any"]))
    blocks: list[Block] = [
        Intervals(
            f"{title}, %",
            [Entry(row.system, [_mark(row)], counted(row.n, "trace")) for row in whole[signal]],
            covers=covers,
        )
        for signal, title in _TITLES.items()
        if signal in whole
    ]
    more = [*_trend(rates, overall), *_beside(source, overall)]
    blocks[1:1] = more
    lead = "Each rate is over the traces that record that signal. Traces of one conversation count as one."
    found = Part([Section("In production", lead, blocks)], _verdict(source, overall), brief=[_signals(whole), *more])
    if source.audience != "page":
        text, _, command = how_to_review(source.run).partition(" benchwright ")
        found.steps.append(Step(text.rstrip(), command=command and f"benchwright {command}"))
    if unscored := sorted(order.keys() - {row.system for row in source.read(TraceScoreRow)}):
        text = f"{joined(map(repr, unscored), 10)}. Evaluate a model of that name, or name one in portfolio.systems."
        found.findings.append(Note(text, "No benchmark score"))
    if len(overall) > 1:
        text = "The systems may have had different users and questions, so a gap need not be their doing."
        found.cautions.append(Note(text, "Not an experiment"))
    if min(row.n for row in overall) < FEW:
        found.cautions.append(
            Note(f"Under {FEW} for {joined(row.system for row in overall if row.n < FEW)}.", "Few traces")
        )
    if unrecorded := [_TITLES[signal].lower() for signal in SIGNALS if signal not in whole]:
        found.untested.append(Note(f"No trace says whether it was {' or '.join(unrecorded)}.", "Some signals"))
    return found


def _mark(row: TraceRateRow) -> Mark:
    return in_percent(row.rate, row.low, row.high)


def _signals(whole: dict[str, list[TraceRateRow]]) -> Block:
    marks = {(row.system, signal): _mark(row) for signal, rows in whole.items() for row in rows}
    signals = [signal for signal in _TITLES if signal in whole]
    entries = [
        Entry(row.system, [marks.get((row.system, signal), Mark(None)) for signal in signals], counted(row.n, "trace"))
        for row in whole["any"]
    ]
    return Intervals("What went wrong, %", entries, legend=signals)


def _verdict(source: Source, overall: list[TraceRateRow]) -> Verdict:
    def rate(row: TraceRateRow) -> str:
        return f"{percent(row.rate)} of {counted(row.n, 'trace')} for {row.system} ({between(row.low, row.high)})"

    best, worst = overall[0], overall[-1]
    figures = [
        Figure("Traces", f"{source.frame(TraceRow, ['id']).height:,}", f"from {counted(len(overall), 'system')}"),
        Figure("Failed questions", f"{source.frame(TraceSeedRow, ['id']).height:,}", "seeds, once a person keys them"),
    ]
    text = f"Something went wrong in {joined(rate(row) for row in ([best, worst] if overall[1:] else [best]))}."
    if len(overall) == 1:
        return Verdict(f"{percent(best.rate)} of the traces of {best.system} went wrong.", "plain", text, figures)
    if best.high < worst.low:
        return Verdict(
            f"Traces went wrong more often for {worst.system} than for {best.system}.", "plain", text, figures
        )
    return Verdict("The best and worst systems' rates of failure overlap.", "plain", text, figures)


def _trend(rates: list[TraceRateRow], overall: list[TraceRateRow]) -> list[Block]:
    known = {(row.system, row.period): _mark(row) for row in rates if row.signal == "any" and row.period != "all"}
    periods = list(enumerate(sorted({period for _, period in known})[-_PERIODS:]))
    series = [
        Series(row.system, [Point(at, known.get((row.system, period), Mark(None))) for at, period in periods])
        for row in sorted(overall, key=lambda row: -row.n)[:_MOST_LINES]
    ]
    ticks = [(at, period if len(period) == len("2026-12") else period[len("2026-") :]) for at, period in periods]
    caption = "Periods without traces are skipped." + " These are the busiest systems." * (len(overall) > _MOST_LINES)
    return [Lines("Anything went wrong, by period, %", series, ticks, caption, (0, 5))] if periods[1:] else []


def _beside(source: Source, overall: list[TraceRateRow]) -> list[Block]:
    rates = {row.system: estimated(row.rate, row.low, row.high) for row in overall}
    rows = [
        [
            row.system,
            f"{row.benchmark} ({row.item_set})",
            estimated(row.score, row.low, row.high),
            rates.get(row.system, "–"),
        ]
        for row in source.read(TraceScoreRow)
    ]
    headers = ["System", "Benchmark", "Latest score", "Went wrong in production"]
    return [Table("Beside the benchmarks", headers, rows, numeric=(2, 3))] if rows else []
