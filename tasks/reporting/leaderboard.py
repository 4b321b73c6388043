"""The models' scores on a set of items or scenarios, and which of the gaps between them are real."""

from dataclasses import dataclass, replace

from ...report.document import Block, Entry, Figure, Intervals, Note, Section, Step, Table, Verdict
from ...schemas.tables.audit import SuspectRow
from ...schemas.tables.evaluation import ComparisonRow
from ...schemas.tables.items import ImportedResponseRow, ScoreRow
from ..importing import disagreements
from .exposure import flagged
from .part import FEW, PERCENT, REAL, Part, finding, in_percent, mark
from .replies import BEHAVIOURS, missing_caution
from .source import Source
from .words import between, counted, joined, label_of, percent, points

_MOST_PAIRS = 15
_FAULTS = ("unparsed", "refused", "filtered", "cut_off", "empty", "failed")


@dataclass(frozen=True)
class _Scale:
    item_set: str
    metric: str
    title: str
    who: str
    unit: str


_SCALES = (
    _Scale("items", "accuracy", "Accuracy, %", "model", "item"),
    _Scale("scenarios", "passed", "Scenarios passed, %", "system", "scenario"),
)


def part(source: Source) -> Part:
    scale = next((scale for scale in _SCALES if source.scores(scale.item_set, scale.metric)), None)
    if not scale:
        return Part()
    scores, pairs = source.scores(scale.item_set, scale.metric), source.read(ComparisonRow)
    graded = {model: row for model, row in scores.items() if row.value is not None}
    blocks = [*_charts(source, scale), *_gaps(scale, list(scores), pairs), *_faults(source, scores)]
    found = Part([Section("Scores", "", blocks)], _verdict(source, scale, graded, pairs))
    found.brief = [] if source.has(SuspectRow) else blocks  # An audit is about the items.
    if source.has(ImportedResponseRow) and (count := disagreements(source.run)):
        joins = "imported_responses i join responses r using (run_id, item_id, model, sample)"
        command = source.run.command(
            f"sql \"from {joins} where run_id = '{source.run.id}' and i.correct <> r.correct\""
        )
        found.steps.append(Step(f"{count:,} grades differ from the file's own. See them:", command=command))
    if 0 < (most := max(row.n for row in scores.values())) < FEW:
        text = f"With {counted(most, scale.unit)}, each one moves a score by about {100 / most:.0f} points."
        found.cautions.append(Note(text, "A small run"))
    found.cautions += missing_caution(source, scale.item_set)
    unread = [
        f"{model} ({percent(r.value)})"
        for model, r in source.scores("items", "unparsed").items()
        if (r.value or 0) >= 0.1
    ]
    if unread:
        text = f"No answer could be found in many replies of {joined(unread)}. Those count as wrong."
        found.cautions.append(Note(text, "Unparsed replies"))
    undecided = source.scores("items", "undecided")
    if open_ := [f"{model} ({percent(row.value)})" for model, row in undecided.items() if (row.value or 0) >= 0.02]:
        text = f"The rules could not decide some replies of {joined(open_)}, so those scores may be low."
        found.cautions.append(Note(f"{text} A model in roles.judges settles such replies.", "Undecided replies"))
    return found


def _verdict(source: Source, scale: _Scale, scores: dict[str, ScoreRow], pairs: list[ComparisonRow]) -> Verdict:
    if not scores:
        return Verdict("No reply could be graded, so there is no score.", "bad")
    # Where replies are missing, the highest score may still lose on the items that both sides answered.
    beaten = {row.model_b for row in pairs if row.finding in REAL}
    leader = next((model for model in scores if model not in beaten), next(iter(scores)))
    best = scores[leader]
    if len(scores) == 1:
        text = f"The 95% interval runs from {between(best.low, best.high)}%."
        verdict = Verdict(f"{leader} scores {percent(best.value)} on {counted(best.n, scale.unit)}.", "plain", text)
    elif pairs:
        verdict = _race(scale, leader, [model for model in scores if model != leader], pairs)
    else:
        text = "This run has no paired comparison of the scores."
        verdict = Verdict(f"{leader} has the highest score, but the gaps were not tested.", "warn", text)
    if len(scores) > 1 and verdict.tone == "good" and best.n < FEW:
        verdict = replace(verdict, headline=f"{verdict.headline[:-1]}, in a small run.", tone="warn")
    if leader in flagged(source):
        verdict = replace(verdict, headline=f"{verdict.headline} But {leader} may have seen the items.", tone="warn")
    figures = [Figure(leader, percent(best.value), f"{between(best.low, best.high)}, on {counted(best.n, scale.unit)}")]
    if tested := [row for row in pairs if row.n]:
        real, gaps = sum(row.finding in REAL for row in tested), sorted(row.detectable or 1 for row in tested)
        figures.append(Figure("Pairs told apart", f"{real:,} of {len(tested):,}", "corrected for their number"))
        if (gap := gaps[len(gaps) // 2]) < 1:
            figures.append(Figure("Smallest detectable gap", f"{points(gap)} points", "for the median pair"))
    return replace(verdict, figures=figures)


def _race(scale: _Scale, leader: str, others: list[str], pairs: list[ComparisonRow]) -> Verdict:
    own = {
        row.model_b if row.model_a == leader else row.model_a: row
        for row in pairs
        if leader in (row.model_a, row.model_b)
    }
    rivals = [model for model in others if own[model].finding not in REAL or own[model].model_a != leader]
    near = own[rivals[0]] if rivals else min((own[model] for model in others), key=lambda row: row.gap or 0)
    text = f"{near.model_a} and {near.model_b} have no graded {scale.unit} in common."
    if near.n:
        lead = f"is {points(near.gap)} points ahead of" if near.gap else "ties with"
        text = f"{near.model_a} {lead} {near.model_b} on the {counted(near.n, scale.unit)} that both answered. "
        text += f"The 95% interval of that gap runs from {between(near.low, near.high, signed=True)}."
    if not rivals:
        if near.finding == "noticeable":
            return Verdict(f"{leader} leads, by enough to notice.", "good", text)
        text += f" A noticeable one is {100 * near.threshold:g} or more."
        return Verdict(f"{leader} leads measurably, but by too little to notice.", "plain", text)
    level = joined([leader, *rivals], 3)
    if all(own[model].finding == "negligible" for model in rivals):
        return Verdict(f"{level} are level: no gap at the top is large enough to matter.", "plain", text)
    if near.n and (near.low or 0) > 0:
        text += f" Among {len(pairs):,} pairs, one such gap could still be chance."
    if not any(row.finding in REAL for row in pairs):
        return Verdict(f"No {scale.who} was shown to be better than another.", "warn", text)
    return Verdict(f"There is no clear leader: {leader} was not shown to beat {joined(rivals, 3)}.", "warn", text)


def _charts(source: Source, scale: _Scale) -> list[Block]:
    def entry(model: str, row: ScoreRow) -> Entry:
        notes = [counted(row.n, scale.unit)]
        for metric in ("missing", "reused"):
            if (share := source.score(scale.item_set, metric, model)) and share.value:
                notes.append(f"{percent(share.value)} {metric}")
        least, most = (source.score(scale.item_set, f"{row.metric}_{end}", model) for end in ("min", "max"))
        if least and most:
            notes.append(f"{between(least.value, most.value)} if the missing are all wrong or all right")
        return Entry(model, [mark(row)], ", ".join(notes))

    return [
        Intervals(title, [entry(*pair) for pair in rows.items()], caption, covers=PERCENT)
        for metric, (title, caption) in ({scale.metric: (scale.title, "")} | BEHAVIOURS | _pass_at_k(source)).items()
        if (rows := source.scores(scale.item_set, metric))
    ]


def _pass_at_k(source: Source) -> dict[str, tuple[str, str]]:
    """The title and caption of each such metric that the run has."""
    sizes = {int(row.metric.removeprefix("pass@")) for row in source.read(ScoreRow) if row.metric.startswith("pass@")}
    caption = "The chance of a right reply to a code or SQL item within {}."
    return {f"pass@{k}": (f"pass@{k}, %", caption.format(counted(k, "sample"))) for k in sorted(sizes)}


def _gaps(scale: _Scale, ranking: list[str], pairs: list[ComparisonRow]) -> list[Block]:
    if not pairs:
        return []
    place = {model: index for index, model in enumerate(ranking)}
    shown = sorted(pairs, key=lambda row: (place[row.model_a], place[row.model_b]))
    caption = (
        f"Paired on the {scale.unit}s that both answered. Shaded gaps, under {100 * pairs[0].threshold:g} points, "
    )
    caption += "are too small to notice. The findings allow for the number of pairs; the intervals do not."
    if len(shown) > _MOST_PAIRS:
        shown = [row for row in shown if abs(place[row.model_a] - place[row.model_b]) == 1]
        caption += f" These are neighbours in the ranking; the comparisons table has all {len(pairs):,} pairs."
    entries = [
        Entry(
            f"{row.model_a} over {row.model_b}",
            [in_percent(row.gap, row.low, row.high)],
            f"could detect a gap of {points(row.detectable)}" if (row.detectable or 1) < 1 else "too few to test",
            finding(row),
        )
        for row in shown
    ]
    return [Intervals("Gaps, in points", entries, caption, signed=True, band=100 * pairs[0].threshold)]


def _faults(source: Source, scores: dict[str, ScoreRow]) -> list[Block]:
    shares = {model: [source.score("items", fault, model) for fault in _FAULTS] for model in scores}
    rows = [
        [model, *(percent(row and row.value) for row in own)]
        for model, own in shares.items()
        if any(row and row.value for row in own)
    ]
    caption = "Unparsed and refused replies count as wrong. The others are missing, and count neither way."
    headers = ["Model", *map(label_of, _FAULTS)]
    return [Table("Replies without an answer", headers, rows, caption, range(1, len(headers)))] if rows else []
