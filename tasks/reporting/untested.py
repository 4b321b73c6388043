"""The kinds of evidence that a run does not have, each with the way to get it."""

from ...report.document import Note
from ...schemas.tables.portfolio import ConfidenceBinRow, ExposureRow, RobustnessRow
from ...schemas.tables.ratings import DiagnosticRow, RatingRow
from .source import Source


def untested(source: Source) -> list[Note]:
    flow, samples = source.flow, source.run.arguments.get("samples", 1)
    change, scenarios = source.score("change", "mean_accuracy"), flow == "scenarios"
    on_items = bool(change or source.scores("items", "accuracy"))
    ranking = flow == "import-votes" or flow.startswith("play-")
    compared = any(
        row.metric == "rank_correlation" and "single judge" not in (row.other or "")
        for row in source.read(DiagnosticRow)
    )
    command = "benchwright scenarios" if scenarios else "benchwright evaluate"
    repeated = samples > 1 or source.responses["sample"].n_unique() > 1
    models = len(source.scores("release", "accuracy"))
    gaps = [
        (
            source.run.row.status not in ("done", "degraded", "partial") and not source.release,
            Note("Whatever the unfinished stages would have measured.", "The rest of the run"),
        ),
        (
            change and change.basis == "in sample",
            Note(
                "The gain was measured on the models that chose the items, and may not carry to others.", "Other models"
            ),
        ),
        (
            change and change.basis != "in sample",
            Note(
                f"A model much stronger than the {models:,} here may find the release easy.",
                "Other models",
            ),
        ),
        (
            (on_items or scenarios) and not source.has(RobustnessRow),
            Note("Everything was asked in one form and one wording.", "Sensitivity", f"{command} --robustness"),
        ),
        (
            on_items and not source.has(ExposureRow),
            Note(
                f"Whether the models had seen the {'seeds' if change else 'items'}.",
                "Exposure",
                f"{command} --exposure",
            ),
        ),
        (
            (on_items or scenarios) and not repeated,
            Note("Each score rests on one try at each question.", "Variation", f"{command} --samples 5"),
        ),
        (
            on_items and not source.has(ConfidenceBinRow) and not source.scores("items", "no_confidence"),
            Note("Whether the models know when they are wrong.", "Calibration", f"{command} --confidence"),
        ),
        (
            on_items,
            Note(
                "No model had tools to use, or rules to keep to over several turns.", "Conduct", "benchwright scenarios"
            ),
        ),
        (
            ranking and source.has(RatingRow) and not compared,
            Note(
                "Whether the order agrees with any other.",
                "An outside ranking",
                source.run.command(f"rate {source.run.id} --against CSV"),
            ),
        ),
        (
            flow in ("import-votes", "play-peer-review"),
            Note("A judge's preference is not a check that the answer is right.", "Correctness"),
        ),
        (flow == "import-traces", Note("A wrong reply that nobody noticed leaves no signal.", "Silent failures")),
        (
            flow != "import-traces",
            Note("Whether any of this predicts how users fare.", "Production", "benchwright import traces FILE"),
        ),
    ]
    return [note for applies, note in gaps if applies]
