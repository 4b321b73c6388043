"""Whether a release is harder than its seeds, and what that cost."""

from ...report.axes import number
from ...report.document import Block, Entry, Intervals, Note, Section, Tag
from ...schemas.tables.items import ScoreRow
from ..evolution.panels import scoring_basis
from .climbs import saturation
from .hardness import hardness
from .part import FEW, PERCENT, Part, direction, mark
from .replies import BEHAVIOURS, missing_caution, roles_of
from .source import Source
from .words import counted, joined, percent, points, sentence

_SIDES = ("seeds", "release")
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
    models = _models(source)
    section = Section("Before and after", lead, [_changes(source), *models, *_benchmark(source)])
    verdict = None if source.flow.continues else hardness(source)
    if change.value is None:
        return Part(verdict=verdict)
    findings = _findings(source) if source.audience == "page" else []  # They put the figures into words.
    return Part([section], verdict, findings, _cautions(source, change), brief=models)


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
    if change.basis == "in sample" and source.all_fresh:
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
