"""The kinds of evidence that a run does not have, each with the way to get it."""

from collections.abc import Iterator

from ...report.document import Note
from ...schemas.tables.evaluation import ExposureRow, RobustnessRow
from ...schemas.tables.ratings import DiagnosticRow, RatingRow
from .source import Source


def untested(source: Source) -> Iterator[Note]:
    flow, change = source.flow, source.score("change", "mean_accuracy")
    if source.run.row.status not in ("done", "degraded", "partial") and not source.release:
        yield Note("Whatever the unfinished stages would have measured.", "The rest of the run")
    if change and change.basis == "in sample":
        yield Note("A change that was measured on the models which chose the items may not carry over.", "Other models")
    elif change:
        yield Note("A model much stronger than these may find the release easy.", "Other models")
    if source.scores("scenarios", "passed"):
        yield from _repetition(source, "benchwright scenarios")
    elif change or source.scores("items", "accuracy"):
        yield from _portfolio(source, "seeds" if change else "items")
    elif flow.rates_from in ("votes", "game") and source.has(RatingRow):
        yield from _ranking(source)
    if flow.from_production:
        yield Note("A wrong reply that nobody noticed leaves no signal.", "Silent failures")
    else:
        yield Note("Whether any of this predicts how users fare.", "Production", "benchwright import traces FILE")


def _repetition(source: Source, command: str) -> Iterator[Note]:
    if not source.has(RobustnessRow):
        yield Note("Everything was asked in one form and one wording.", "Sensitivity", f"{command} --robustness")
    if max(source.run.arguments.get("samples", 1), source.responses["sample"].n_unique()) == 1:
        yield Note("Each score rests on one try at each question.", "Variation", f"{command} --samples 5")


def _portfolio(source: Source, items: str) -> Iterator[Note]:
    command = "benchwright evaluate"
    yield from _repetition(source, command)
    if not source.has(ExposureRow):
        yield Note(f"Whether the models had seen the {items}.", "Exposure", f"{command} --exposure")
    if not source.scores("items", "no_confidence"):
        yield Note("Whether the models know when they are wrong.", "Calibration", f"{command} --confidence")
    yield Note("No model had tools to use, or rules to keep over several turns.", "Conduct", "benchwright scenarios")


def _ranking(source: Source) -> Iterator[Note]:
    others = [row.other or "" for row in source.read(DiagnosticRow, metric=["rank_correlation"])]
    if all(other.endswith("single judge") for other in others):
        command = source.run.command(f"rate {source.run.id} --against CSV")
        yield Note("Whether the order agrees with any other.", "An outside ranking", command)
    if not source.flow.has_keys:
        yield Note("A judge's preference is no check that the answer is right.", "Correctness")
