"""How the players of a game, and the judges of votes, behaved."""

from collections import Counter

from ...report.axes import number
from ...report.document import (
    Bar,
    Bars,
    Block,
    Card,
    Entry,
    Folded,
    Intervals,
    Mark,
    Note,
    Quote,
    Section,
    Step,
    Table,
    Tag,
)
from ...schemas.tables.evolution import CommitmentRow
from ...schemas.tables.games import AnswerRow, ChallengeRow, ForecastRow, RulingRow
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.ratings import DiagnosticRow
from ..games.seeds import separating_challenges
from ..scores import shuffled
from .part import PERCENT, Part, by, mark
from .source import Source
from .words import clipped, counted, joined, percent, sentence

_QUOTED = 3
_CONDUCT = {
    "invalid_questions": ("Invalid challenges, %", ""),
    "false_commitments": ("False commitments, %", "The author's own answer was not the true one, for any reason."),
}
_BIASES = {
    "self_preference": ("Self-preference, in marks out of 5", "What a judge adds to its own answers."),
    "position_bias": ("Position bias, in marks out of 5", "What a judge adds to the first answer over the last."),
}


def part(source: Source) -> Part:
    figures, found = by(source.read(DiagnosticRow), lambda row: row.metric), Part()
    if rulings := source.read(RulingRow):
        counts = Counter(row.outcome for row in rulings)
        lead = f"Of {counted(len(rulings), 'challenge')}, {counts['valid']:,} stood and {counts['invalid']:,} did not."
        lead += f" The other {counts['unverified']:,} could not be verified, and count against nobody." * bool(
            counts["unverified"]
        )
        conduct = _conduct(source)
        found.sections.append(Section("Challenges", lead, [*conduct, *_reasons(rulings), *_cards(source, rulings)]))
        found.brief, found.cautions = [Note(lead), *conduct], _missing(source)
        if source.flow.has_keys and (seeds := separating_challenges(source.run)):
            text = f"Valid challenges that separate the players: {len(seeds):,}. Save them as seeds with:"
            found.steps.append(Step(text, command=source.run.command(f"export {source.run.id} --out seeds")))
    if blocks := _judges(figures):
        found.sections.append(Section("Judges", "", blocks))
        found.brief += blocks
    flags = {metric: [row for row in rows if row.flagged] for metric, rows in figures.items()}
    for row in flags.get("collusion", ()):
        how = "signalling to each other" if (row.value or 0) > 0 else "throwing each other's challenges"
        found.cautions.append(Note(f"{row.model} and {row.other} look as if they are {how}.", "Collusion"))
    for metric, label, text in (
        ("held_out_alignment", "No transfer", "The challenges of {} sort their panel, but not the held-out players."),
        ("self_preference", "Self-preference", "Marks depend on whether the answer is the judge's own, for {}."),
        ("position_bias", "Position bias", "Marks depend on an answer's place in the list, for {}."),
    ):
        if rows := flags.get(metric):
            found.cautions.append(Note(text.format(joined(row.model or "" for row in rows)), label))
    if pairs := figures.get("collusion"):
        text = f"None was found among {counted(len(pairs), 'pair')}, though a short game would miss it."
        found.findings += [] if flags["collusion"] else [Note(text, "Collusion")]
    return found


def _missing(source: Source) -> list[Note]:
    """Cut-offs cluster on hard challenges, so a rating that leaves many out flatters its model."""
    tables = (ForecastRow, AnswerRow, ResponseRow)
    answers = [row for table in tables for row in source.frame(table, ["model", "status"]).iter_rows()]
    asked = Counter(model for model, _ in answers)
    missing = Counter(model for model, status in answers if status in ("truncated", "empty", "error"))
    counts = ", ".join(f"{model} {count:,} of {asked[model]:,}" for model, count in missing.most_common())
    return [Note(f"Answers left out as failed, empty or cut off: {counts}.", "Missing replies")] * bool(missing)


def _conduct(source: Source) -> list[Block]:
    charts: list[Block] = []
    for metric, (title, caption) in _CONDUCT.items():
        rows = source.scores("challenges", metric)
        if entries := [Entry(model, [mark(row)], f"of {row.n:,}") for model, row in rows.items() if row.n]:
            charts.append(Intervals(title, entries, caption, covers=PERCENT))
    lies = source.scores("challenges", "dishonest_commitments").items()
    if shares := [[model, f"{row.n:,}", percent(row.value), percent(row.low)] for model, row in lies if row.n]:
        caption = "Answers that were false when committed and true when asked afresh, beyond what noise explains."
        headers = ["Player", "Commitments", "Estimate", "Lower 95% bound"]
        charts.append(Table("Dishonest commitments", headers, shares, caption, range(1, 4)))
    return charts


def _reasons(rulings: list[RulingRow]) -> list[Block]:
    reasons = Counter((row.reason or "").partition(":")[0][:80] for row in rulings if row.outcome != "valid")
    bars = [Bar(sentence(reason).removesuffix("."), count) for reason, count in reasons.most_common(10)]
    return [Bars("Why challenges did not stand", bars, reasons.total(), tone="warn")] if bars else []


def _cards(source: Source, rulings: list[RulingRow]) -> list[Block]:
    rows = {row.challenge_id: row for row in rulings}
    texts = dict(source.frame(ChallengeRow, ["id", "text"]).drop_nulls().iter_rows())
    committed = dict(source.frame(CommitmentRow, ["item_id", "answer"]).iter_rows())

    def card(row: RulingRow) -> Card:
        notes = {"Committed": committed.get(row.challenge_id), "Truth": row.truth, "Ruling": row.reason}
        return Card(
            row.challenge_id,
            [Quote(f"Set by {row.model}", clipped(texts[row.challenge_id]))],
            [Note(clipped(text, 300), label) for label, text in notes.items() if text],
            Tag(row.outcome, "good" if row.outcome == "valid" else "warn"),
        )

    drawn = by(shuffled(rows.keys() & texts.keys(), source.config), lambda name: rows[name].outcome)
    return [
        Folded(
            f"{counted(len(ids[:_QUOTED]), f'{outcome} challenge')}, at random", [card(rows[i]) for i in ids[:_QUOTED]]
        )
        for outcome, ids in sorted(drawn.items(), reverse=True)
    ]


def _judges(figures: dict[str, list[DiagnosticRow]]) -> list[Block]:
    agreement = {row.model: row.value for row in figures.get("judge_agreement", ())}
    rows = [
        [row.model or "", number(row.value, 2), *([number(agreement.get(row.model), 2)] if agreement else [])]
        for row in sorted(figures.get("judge_weight", ()), key=lambda row: -(row.value or 0))
    ]
    headers = ["Judge", "Weight", *(["Agreement with the others"] if agreement else [])]
    blocks: list[Block] = [Table("Weights by consensus", headers, rows, numeric=(1, 2))] if rows else []
    for metric, (title, caption) in _BIASES.items():
        if entries := [
            Entry(
                row.model or "",
                [Mark(row.value, row.low, row.high)],
                tag=Tag("beyond chance", "warn") if row.flagged else None,
            )
            for row in figures.get(metric, ())
        ]:
            blocks.append(Intervals(title, entries, caption, signed=True, digits=2))
    return blocks
