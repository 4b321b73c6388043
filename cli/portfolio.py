"""Printing comparisons, robustness, exposure and calibration. Each prints nothing for a run that has none."""

from collections.abc import Sequence

from ..schemas.tables.evaluation import ComparisonRow, ExposureRow, PairedRow, RobustnessRow
from ..schemas.tables.items import ScoreRow
from ..schemas.tables.runs import SetAsideRow
from ..tasks.runner.run import Run
from .printing import percent, plain, print_table

_MOST_PAIRS = 15
_FINDINGS = {
    "noticeable": "real, and large enough to notice",
    "measurable": "real, but small",
    "negligible": "none that matters",
    "unsettled": "cannot tell",
    "untested": "not tested",
}


def points(value: float | None, low: float | None = None, high: float | None = None) -> str:
    if value is None:
        return "-"
    return f"{100 * value:.1f}" + ("" if low is None or high is None else f" [{100 * low:.1f}, {100 * high:.1f}]")


def _explain_correction(rows: Sequence[PairedRow]) -> None:
    if any(row.finding == "unsettled" and not (row.low or 0) <= 0 <= (row.high or 0) for row in rows):
        print("An interval may miss 0 and still not settle it: the findings allow for the number of comparisons.")


def print_comparisons(run: Run, unit: str = "items") -> None:
    if not (every := run.read(ComparisonRow)):
        return
    leads = dict.fromkeys((model for row in every for model in (row.model_a, row.model_b)), 0)
    for row in every:
        leads[row.model_a] += 1
    place = {model: index for index, model in enumerate(sorted(leads, key=lambda model: -leads[model]))}
    shown = sorted(every, key=lambda row: (place[row.model_a], place[row.model_b]))
    if len(shown) > _MOST_PAIRS:
        shown = [row for row in shown if abs(place[row.model_a] - place[row.model_b]) == 1]
    rows = [
        [r.model_a, r.model_b, points(r.gap, r.low, r.high), f"{r.n:,}", points(r.detectable), _FINDINGS[r.finding]]
        for r in shown
    ]
    title = f"Gaps in points, on the {unit} that both answered. Noticeable means {100 * every[0].threshold:g} or more."
    print_table(["model", "against", "gap", unit, "detectable", "difference"], rows, title)
    _explain_correction(shown)
    if len(shown) < len(every):
        print(f"These are the neighbours in the ranking; the `comparisons` table has all {len(every):,} pairs.")


def print_robustness(run: Run, unit: str = "items") -> None:
    every = run.read(RobustnessRow)
    rows = [
        [
            row.model,
            f"{row.perturbation} wording" if row.kind == "wording" else row.perturbation,
            points(row.original),
            points(row.perturbed),
            points(row.loss, row.low, row.high),
            f"{row.n:,}",
            _FINDINGS[row.finding],
        ]
        for row in every
        if row.n
    ]
    if rows:
        headers = ["model", "perturbation", "before", "after", "drop", unit, "difference"]
        print_table(headers, rows, f"Robustness: drops in points, paired on the {unit} that each perturbation changed.")
    _explain_correction(every)
    if unused := {row.perturbation for row in every} - {row.perturbation for row in every if row.n}:
        print(f"Not tested, for want of {unit} that they fit: {plain(', '.join(sorted(unused)))}.")
    if rejected := run.read(SetAsideRow, stage=["perturb"]):
        print(f"Written variants that were rejected, and so not asked: {len(rejected):,}. See the `set_aside` table.")


def print_exposure(run: Run) -> None:
    found = {(row.model, row.signal): row for row in run.read(ExposureRow)}
    corpus = found.get((None, "corpus_overlap"))
    signals = {"variant_gap": "seeds over variants", "verbatim": "completed verbatim"}
    signals |= {"corpus_advantage": "in the corpus over the rest"} if corpus else {}

    def cell(row: ExposureRow) -> str:
        return f"{points(row.value, row.low, row.high)} of {row.n:,}: {row.strength}" if row.n else "not tested"

    overall = [row for row in found.values() if row.signal == "overall"]
    rows = [[row.model, row.strength, *(cell(found[row.model, name]) for name in signals)] for row in overall]
    if rows:
        title = "Evidence that a model has seen the items, in % of those that could be tested."
        print_table(["model", "evidence", *signals.values()], rows, title)
        flagged = [str(row.model) for row in overall if row.strength in ("moderate", "strong")]
        if flagged:
            print(f"Flagged for exposure: {plain(', '.join(flagged))}. Rely on a score from fresh items.")
        elif all(row.strength == "untested" for row in overall):
            print("Nothing could be tested. Short items need `paraphrase` in portfolio.operators to have a variant.")
        else:
            print("No model is flagged, which is no proof that none has seen the items.")
    if corpus and corpus.n:
        print(f"In the corpus: {points(corpus.value, corpus.low, corpus.high)}% of {corpus.n:,} seeds.")
    elif corpus:
        print("No seed has eight words of its own to look for in the corpus.")


def print_calibration(run: Run) -> None:
    metrics = ["confidence", "brier", "calibration_error", "no_confidence"]
    scores = {(row.model, row.metric): row for row in run.read(ScoreRow, metric=metrics)}
    rows = [
        [model, *(percent(scores.get((model, name)), interval=name != "no_confidence") for name in metrics)]
        for model in dict.fromkeys(model for model, _ in scores)
    ]
    if rows:
        headers = ["model", "mean confidence", "Brier score", "RMS calibration error", "none stated"]
        print_table(headers, rows, "Calibration in %, over the answers that stated a confidence.")
