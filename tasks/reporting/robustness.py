"""What the models lose when the items or the prompt change in ways that should not matter."""

from ...report.document import Block, Entry, Folded, Intervals, Note, Section, Tag
from ...schemas.tables.evaluation import RobustnessRow
from .part import REAL, Part, by, finding, in_percent
from .source import Source
from .words import counted, joined, label_of, percent, points

_OPEN_MODELS, _MOST_MODELS = 3, 40


def part(source: Source) -> Part:
    every = source.read(RobustnessRow)
    tested, found = [row for row in every if row.n], Part()
    unit = source.flow.unit
    if unused := sorted(set(map(_name, every)) - set(map(_name, tested))):
        found.untested.append(Note(f"These fitted no {unit}: {', '.join(unused).lower()}.", "Some perturbations"))
        found.brief += found.untested
    if not tested:
        return found
    drops = sorted(filter(_dropped, tested), key=lambda row: -(row.loss or 0))
    by_model = by(tested, lambda row: row.model).items()
    models = sorted(by_model, key=lambda pair: max((_dropped(row), row.loss or 0) for row in pair[1]), reverse=True)
    ends = [100 * end for row in tested for end in (row.low, row.high) if end is not None]
    charts: list[Block] = [
        Intervals(
            f"{model}: points lost",
            [_entry(row, unit) for row in own],
            covers=(min(ends), max(ends)),
            signed=True,
            band=100 * own[0].threshold,
        )
        for model, own in models[:_MOST_MODELS]
    ]
    found.brief[:0] = charts
    if rest := charts[_OPEN_MODELS:]:
        charts[_OPEN_MODELS:] = [Folded(counted(len(rest), "more model"), rest)]
    lead = f"Each change is paired with the unchanged {unit}s. Right of the line is a loss, and the shaded band is "
    lead += f"too small to notice. The findings allow for making {counted(len(tested), 'test')}."
    lead += f" These are the {_MOST_MODELS} models that lose most." if models[_MOST_MODELS:] else ""
    found.sections.append(Section("Prompt sensitivity" if unit == "item" else "Sensitivity", lead, charts))
    if drops:
        worst, who = drops[0], joined(dict.fromkeys(row.model for row in drops))
        text = f"Changes that should not matter cost {who} points. The largest real loss is {points(worst.loss)}, "
        text += f"for {worst.model} under “{_name(worst).lower()}”."
    else:
        gaps = sorted(row.detectable or 1 for row in tested)
        text = f"No perturbation was shown to cost anything, but a drop under about {100 * gaps[len(gaps) // 2]:.0f} "
        text += "points could have been missed."
    found.findings.append(Note(text, "Sensitivity"))
    return found


def _name(row: RobustnessRow) -> str:
    return label_of(row.perturbation) + " wording" * (row.kind == "wording")


def _dropped(row: RobustnessRow) -> bool:
    return row.finding in REAL and (row.loss or 0) > 0


def _entry(row: RobustnessRow, unit: str) -> Entry:
    tag = finding(row)
    if row.finding == "noticeable":
        tag = Tag("a real loss", "bad") if _dropped(row) else Tag("a real gain", "warn")
    note = f"{percent(row.original)} → {percent(row.perturbed)}, {counted(row.n, unit)}"
    return Entry(_name(row), [in_percent(row.loss, row.low, row.high)], note, tag)
