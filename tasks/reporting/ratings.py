"""Ratings from responses, votes or a game, and whether to believe their order."""

from ...report.axes import number
from ...report.document import Block, Entry, Figure, Intervals, Mark, Note, Section, Tag, Verdict
from ...schemas.tables.nightly import NightRow
from ...schemas.tables.ratings import DiagnosticRow, RatingRow
from ..nightly.night import Night
from .part import FEW, Part, by
from .source import Source
from .words import counted, estimated, joined, label_of, percent, sentence

_METHODS = {
    "rasch": ("Rasch ratings", "item"),
    "bradley_terry": ("Bradley-Terry ratings", "vote"),
    "bradley_terry_consensus": ("Bradley-Terry ratings, with judges weighted by consensus", "vote"),
    "separation": ("Overall", "challenge"),
    "solver": ("As solvers", "challenge"),
    "proposer": ("As proposers", "challenge"),
    "peer_review": ("By peer review", "task"),
    "single_judge": ("By the single judge", "task"),
    "author": ("As authors", "problem"),
    "linked": ("On the linked scale", "anchor"),
    "placed": ("Placed on the linked scale", "question"),
}
_CHANGES = {
    "stability_without_player": "Without one player (the worst case)",
    "stability_half_the_rounds": "After half of the rounds",
    "stability_reworded": "One wording against the other",
    "rank_correlation": "Against",
}
_SHAKY = 0.7


def part(source: Source) -> Part:
    methods = by(source.read(RatingRow), lambda row: row.method)
    if not methods:
        return Part()
    found, main = Part(), next(iter(methods.values()))
    blocks = [_chart(rows, _asides(source, method, rows)) for method, rows in methods.items()]
    if source.flow.rates_from == "release":
        night = source.run.warehouse.read(source.run.arguments["night"], RatingRow)
        blocks, found.verdict = [_chart([*main, *night], {}, ranked=False)], _placing(source, main[0], night)
    elif not source.flow.continues:
        found.verdict, found.cautions = _verdict(main), _cautions(main)
    lowest: dict[tuple[str, str | None], DiagnosticRow] = {}
    for row in sorted(source.read(DiagnosticRow, metric=_CHANGES), key=lambda row: row.value or 0):
        lowest.setdefault((row.metric, row.other), row)
    if entries := [_agreement(row) for metric in _CHANGES for row in lowest.values() if row.metric == metric]:
        caption = "Spearman's correlation of the ranking with another. 1 is the same order, and 0 is no relation."
        blocks.append(Intervals("Whether to believe the order", entries, caption, covers=(0, 1), digits=2))
    if shaky := [_agreement(row) for row in lowest.values() if not row.other and (row.value or 0) < _SHAKY]:
        text = "; ".join(f"{entry.label.lower()}, {number(entry.marks[0].value, 2)}" for entry in shaky)
        found.cautions.append(Note(f"Ranked again, it correlates poorly with itself: {text}.", "An unsteady order"))
    lead = "On the Elo scale, where 400 points are odds of ten to one. A rank counts only those who are surely higher."
    found.sections.append(Section("Ratings", lead, blocks))
    found.brief = blocks
    return found


def _named(method: str) -> tuple[str, str]:
    return _METHODS.get(method, (label_of(method), "observation"))


def _asides(source: Source, method: str, rows: list[RatingRow]) -> dict[str, str]:
    """For each model, its move since the last night, or its share of wins."""
    if nights := source.read(NightRow):
        before = {row.model: row.rating for row in Night(source.run).previous(RatingRow, pool=[nights[0].scale])}
        moves = {row.model: round(row.rating - before[row.model]) for row in rows if row.model in before}
        return {model: f"since last night {move:+}" for model, move in moves.items()}
    wins = source.scores("votes", method.replace("bradley_terry", "win_rate"))
    return {model: f"wins {percent(row.value)}" for model, row in wins.items()}


def _chart(rows: list[RatingRow], asides: dict[str, str], *, ranked: bool = True) -> Block:
    pooled = len({row.pool for row in rows}) > 1

    def entry(row: RatingRow) -> Entry:
        rank = f"rank {row.rank}" if ranked and row.rank else None
        notes = [f"pool {row.pool}" if pooled else None, rank, counted(row.n, _named(row.method)[1]), row.note]
        notes.append(asides.get(row.model))
        tag = None if row.rank else Tag("placed", "good") if row.method == "placed" else Tag("set aside", "bad")
        return Entry(row.model, [Mark(row.rating, row.low, row.high)], ", ".join(filter(None, notes)), tag)

    ordered = sorted(rows, key=lambda row: (row.pool, ranked and row.rank is None, -row.rating))
    return Intervals(_named(rows[0].method)[0], [entry(row) for row in ordered], digits=0)


def _verdict(rows: list[RatingRow]) -> Verdict:
    ranked = sorted((row for row in rows if row.pool == 1 and row.rank), key=lambda row: -row.rating)
    if len(ranked) < 2:
        return Verdict("Too few models are left to rank.", "warn")
    best, second = ranked[:2]
    top, unit = [row.model for row in ranked if row.rank == 1], _named(best.method)[1]
    among = " of its pool" if any(row.pool > 1 for row in rows) else ""
    text = f"{best.model} has the highest rating{among}, {_rated(best)}. Next is {second.model}, at {_rated(second)}."
    figures = [
        Figure("Models ranked", f"{len(ranked):,}", f"of {len(rows):,}" if len(rows) > len(ranked) else ""),
        Figure("Could be first", f"{len(top):,}", "nobody is surely above them"),
        Figure(f"{unit.capitalize()}s behind a rating", f"{_typical(rows):,}", "for the median model"),
    ]
    if len(top) == len(ranked):
        return Verdict("The ratings do not tell any two models apart.", "warn", text, figures)
    if len(top) > 1:
        names = joined(top) if len(top) <= 3 else f"{len(top)} models"
        return Verdict(f"There is no clear first place: {names} share it.", "warn", text, figures)
    if _typical(rows) < FEW:
        return Verdict(f"{top[0]} ranks first{among}, in a small run.", "warn", text, figures)
    return Verdict(f"{top[0]} ranks first{among}.", "good", text, figures)


def _cautions(rows: list[RatingRow]) -> list[Note]:
    notes = [Note(sentence(row.note), row.model) for row in rows if row.note and not row.rank]
    if (pools := max(row.pool for row in rows)) > 1:
        notes.append(Note(f"The data do not link these {pools} pools, so compare only within one.", "Separate pools"))
    if _typical(rows) < FEW:
        notes.append(
            Note(f"A rating rests on about {counted(_typical(rows), _named(rows[0].method)[1])}.", "A small run")
        )
    return notes


def _placing(source: Source, placed: RatingRow, night: list[RatingRow]) -> Verdict:
    above, below = sum(placed.low > row.high for row in night), sum(placed.high < row.low for row in night)
    text = f"From {counted(placed.n, 'question')}, its rating is {_rated(placed)}. Of the {len(night)} models of the "
    text += f"release's night, it is surely above {above} and surely below {below}."
    if score := source.score("release", "accuracy", placed.model):
        text += f" On the whole release it would score about {estimated(score.value, score.low, score.high)}."
    return Verdict(
        f"{placed.model} is placed at about {round(placed.rating, -1):,.0f} on the linked scale.", "plain", text
    )


def _agreement(row: DiagnosticRow) -> Entry:
    note = ", ".join(filter(None, [row.model and f"without {row.model}", counted(row.n, "model") if row.n else None]))
    return Entry(f"{_CHANGES[row.metric]} {row.other or ''}".strip(), [Mark(row.value, row.low, row.high)], note)


def _rated(row: RatingRow) -> str:
    return f"{row.rating:,.0f} ({row.low:,.0f} to {row.high:,.0f})"


def _typical(rows: list[RatingRow]) -> int:
    return sorted(row.n for row in rows)[len(rows) // 2]
