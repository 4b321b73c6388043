"""Whether a release is harder than its seeds, and what that cost."""

from ...report.axes import number
from ...report.document import Block, Entry, Figure, Intervals, Note, Section, Tag, Tone, Verdict
from ...schemas.tables.items import ScoreRow
from ..evolution.panels import scoring_basis
from .climbs import saturation
from .part import FEW, PERCENT, Part, direction, mark
from .replies import BEHAVIOURS, missing_caution, roles_of
from .source import Source
from .words import between, counted, joined, percent, points, sentence

_SIDES = ("seeds", "release")
_WHO = {
    "held out": "On the held-out models, which took no part in selecting the items",
    "rotated": "With each model scored only on the items that it did not help to select",
    "in sample": "On the same models that were probed",
}
_METRICS = {
    "mean_accuracy": ("Mean accuracy", "of the models"),
    "difficulty": ("Difficulty", "100 less the best accuracy"),
    "separability": ("Separability", "mean distance from the mean"),
    "fairness": ("Fairness", "100 less the separability"),
    "separated_pairs": ("Separated pairs", "whose intervals do not overlap"),
    "alignment": ("Alignment", "judged to test the seed's ability"),
}
_MOVES = {
    "mean_accuracy": {-1: Tag("harder", "good"), 1: Tag("easier", "bad")},
    "difficulty": {1: Tag("harder at the top", "good"), -1: Tag("easier at the top", "bad")},
    "separability": {1: Tag("separates more", "good"), -1: Tag("separates less", "bad")},
}


def part(source: Source) -> Part:
    change = source.score("change", "mean_accuracy")
    if not change:
        return Part()
    lead = f"The seeds and their new items are scored alike, in {counted(change.n, 'pair')}."
    section = Section("Before and after", lead, [_changes(source), *_models(source), *_benchmark(source)])
    verdict = None if source.flow.continues else hardness(source)
    if change.value is None:
        return Part(verdict=verdict)
    return Part([section], verdict, _findings(source), _cautions(source, change))


def hardness(source: Source) -> Verdict:
    change = source.score("change", "mean_accuracy")
    if not change or change.value is None:
        text = "No model has a graded reply to both a seed and its new item."
        return Verdict("Whether the release is harder is unknown.", "warn", text)
    headline, tone = _headline(change, fresh=_all_fresh(source))
    if saturation(source) and direction(change) <= 0:
        harder = "is harder only for the weaker models" if direction(change) else "is no harder than its seeds"
        headline, tone = f"The release {harder}: the best model still solves nearly all of it.", "warn"
    moved = f"{'fell' if change.value < 0 else 'rose'} by {points(abs(change.value))} points"
    text = f"{_WHO[change.basis or 'in sample']}, mean accuracy {moved if change.value else 'did not move'}. "
    text += f"The 95% interval of the change runs from {between(change.low, change.high, signed=True)}"
    text += "." if direction(change) else ", so it may be none at all."
    if direction(change) < 0 and direction(source.score("change", "separability")) < 0:
        headline, tone = f"{headline[:-1]}. It tells the models apart less well.", "warn"
    return Verdict(headline, tone, text, _figures(source))


def _all_fresh(source: Source) -> bool:
    """Whether every item is a draw that no probe saw, so that no model's luck was selected."""
    return bool(source.released) and all(row.level for row in source.released)


def _headline(change: ScoreRow, *, fresh: bool) -> tuple[str, Tone]:
    seeds, small = counted(change.n, "item"), change.n < FEW
    if direction(change) > 0:
        return "The release is easier than its seeds.", "bad"
    if not direction(change):
        if small:
            return f"No gain is shown: {seeds} cannot settle whether the release is harder.", "warn"
        return "No gain is shown: the release is not measurably harder than its seeds.", "warn"
    if change.basis == "in sample" and not fresh:
        only = f", and on only {seeds}" if small else ""
        return f"The release looks harder, but only on the models that selected it{only}.", "warn"
    if small:
        return f"The release is harder than its seeds, in a small run of {seeds}.", "warn"
    return "The release is harder than its seeds.", "good"


def _figures(source: Source) -> list[Figure]:
    figures = []
    for metric in _MOVES:
        before, after, change = (source.score(item_set, metric) for item_set in (*_SIDES, "change"))
        if before and after and change and change.value is not None:
            note = f"change: {between(change.low, change.high, signed=True)}"
            figures.append(Figure(f"{_METRICS[metric][0]}, %", f"{points(before.value)} → {points(after.value)}", note))
    if (coverage := source.score("release", "coverage")) and coverage.value is not None:
        share = f"{round(coverage.value * coverage.n):,} of {coverage.n:,}"
        figures.append(Figure("Seeds with a new item", share, percent(coverage.value)))
    return figures


def _findings(source: Source) -> list[Note]:
    sentences = {
        "difficulty": ("The best model", "It does worse", "It does better", "It does not do measurably worse"),
        "separability": (
            "Telling models apart",
            "The models lie further apart",
            "The models lie closer together",
            "The models' scores are not measurably more or less spread out",
        ),
    }
    notes = []
    for metric, (label, up, down, neither) in sentences.items():
        if (change := source.score("change", metric)) and change.value is not None:
            said = {1: up, -1: down, 0: neither}[direction(change)]
            notes.append(Note(f"{said} on the release than on the seeds.", label))
    return notes


def _cautions(source: Source, change: ScoreRow) -> list[Note]:
    notes, roles, release = [], source.config.roles, source.release
    if change.basis == "in sample" and _all_fresh(source):
        text = "These models chose each item's level, but answered other draws to do so. Other models may differ."
        notes.append(Note(f"{text} Name three or more models in roles.holdout to test that.", "In sample"))
    elif change.basis == "in sample" and not saturation(source):
        text = "Items were kept because these models missed them, which flatters the release."
        notes.append(Note(f"{text} Name three or more models in roles.holdout for a fair test.", "In sample"))
    if change.n < FEW:
        text = f"One item moves a model's score by {100 / change.n:.0f} points or more."
        notes.append(Note(f"{text} Take this as a trial of the method, and not as a measurement.", "A small run"))
    if roles.generator in roles.judges:
        text = f"{roles.generator} judged its own candidates, so its verdicts on the keys are not independent."
        notes.append(Note(text, "Self-judged"))
    if release and release.status != "published" and not source.flow.continues:
        notes.append(Note(sentence(release.reason or "no reason was given"), f"Release {release.status}"))
    return [*notes, *missing_caution(source, "release")]


def _models(source: Source) -> list[Block]:
    def entry(metric: str, row: ScoreRow) -> Entry:
        model = row.model or ""
        sides = [source.score(item_set, "missing", model) for item_set in _SIDES]
        lacking = " and ".join(percent(side and side.value) for side in sides)
        notes = [
            row.basis,
            *roles_of(source, model),
            any(side and side.value for side in sides) and f"{lacking} missing",
        ]
        marks = [mark(source.score(item_set, metric, model)) for item_set in _SIDES]
        return Entry(model, marks, ", ".join(note for note in notes if note))

    charts: list[Block] = []
    for metric, (title, caption) in ({"accuracy": ("Accuracy of each model, %", "")} | BEHAVIOURS).items():
        if rows := sorted(source.scores("release", metric).values(), key=lambda row: row.basis != "held out"):
            entries = [entry(metric, row) for row in rows]
            charts.append(Intervals(title, entries, caption, _SIDES, PERCENT, paired=True))
    return charts


def _changes(source: Source) -> Block:
    changes = [
        Entry(_METRICS[metric][0], [mark(row)], tag=moves.get(direction(row), Tag("no change shown")))
        for metric, moves in _MOVES.items()
        if (row := source.score("change", metric)) and row.value is not None
    ]
    caption = "Release less seeds. An interval that crosses the line is no evidence of a change."
    return Intervals("The change, in points", changes, caption, signed=True)


def _benchmark(source: Source) -> list[Block]:
    levels = [
        Entry(label, [mark(source.score(item_set, metric)) for item_set in _SIDES], note)
        for metric, (label, note) in _METRICS.items()
        if (row := source.score("release", metric)) and row.value is not None
    ]
    caption = "Over the held-out models alone." if scoring_basis(source.config) == "held out" else ""
    chart = Intervals("The benchmark as a whole, %", levels, caption, _SIDES, PERCENT, paired=True)
    order, even = source.score("change", "rank_correlation"), source.score("change", "drop_evenness")
    facts = []
    if order and order.value is not None:
        value, low, high = (number(end, 2) for end in (order.value, order.low, order.high))
        facts.append(f"the two rankings correlate at {value} (Spearman, {low} to {high})")
    if even and even.value is not None:
        facts.append(f"a model's drop lies {points(1 - even.value)} points from the mean drop, on average")
    return [chart, *([Note(f"From seeds to release, {joined(facts)}.")] if facts else [])]
