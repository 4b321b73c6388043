"""Whether the models are as often right as they say."""

from ...report.document import Lines, Note, Panels, Point, Section, Series
from ...schemas.tables.evaluation import ConfidenceBinRow
from ...scoring.calibration import BIN_SIZE
from ...scoring.intervals import wilson
from .part import PERCENT, Part, by, mark
from .source import Source
from .words import counted, joined, percent, points

_TICKS = [(0, "0"), (50, "50"), (100, "100")]


def part(source: Source) -> Part:
    models, found = by(source.read(ConfidenceBinRow), lambda row: row.model), Part()
    if silent := [model for model in source.scores("items", "no_confidence") if model not in models]:
        found.untested.append(Note(f"No confidence was stated by {joined(silent)}.", "Some calibration"))
    if models:
        caption = "Across: the confidence stated, %. Up: the share that was right. Under the diagonal is overconfident."
        caption += " The intervals take the answers to be independent."
        panels = Panels("Confidence against accuracy", [_chart(source, *pair) for pair in models.items()], caption)
        found.sections.append(Section("Calibration", "", [panels]))
        found.brief.append(panels)
    return found


def _chart(source: Source, model: str, bins: list[ConfidenceBinRow]) -> Lines:
    curve = [Point(100 * row.confidence, mark(wilson(round(row.accuracy * row.n, 9), row.n))) for row in bins]
    error, brier, silent = (
        source.score("items", name, model) for name in ("calibration_error", "brier", "no_confidence")
    )
    answers = sum(row.n for row in bins)
    facts = [
        counted(answers, "answer"),
        # With a single bin, errors on either side of the diagonal would cancel.
        error and answers >= 2 * BIN_SIZE and f"RMS error {points(error.value)}",
        brier and f"Brier score {brier.value:.3f}",
        silent and silent.value and f"none stated in {percent(silent.value)}",
    ]
    caption = ", ".join(fact for fact in facts if fact)
    return Lines(model, [Series(model, curve)], _TICKS, caption, PERCENT, diagonal=True)
