"""Seeds beside the items that they became, with the evidence for each key."""

import polars as pl

from ...report.document import Bar, Bars, Block, Card, Folded, Note, Section, Tag
from ...schemas.tables.releases import ReleasedItemRow
from ..evaluation import shuffled
from .part import Part, by, quoted
from .source import Source
from .words import clipped, counted, spoken

_OPEN, _MOST = 3, 40
_ROUTES = {
    "blind_solve": Tag("solved blind by judges", "good"),
    "worked_solution": Tag("solution checked", "good"),
    "key_check": Tag("key accepted"),
    "one_review": Tag("one review only", "warn"),
    "reviewer": Tag("accepted by a reviewer", "good"),
}


def part(source: Source) -> Part:
    if not (release := source.release) or not source.released:
        return Part()
    public = {row.id: row for row in source.released if row.id in source.items}
    # Tonight's items first, and otherwise at random: hand-picked examples would flatter.
    order = sorted(shuffled(public, source.config), key=lambda name: -public[name].first_version)[:_MOST]
    graded = source.responses.drop_nulls("correct").group_by("item_id").agg(pl.col("correct").sum(), pl.len())
    tallies = {name: f"{right:,} of {count:,}" for name, right, count in graded.iter_rows()}
    cards = [_card(source, public[name], tallies) for name in order]
    routes = sorted(by(source.released, _route).items(), key=lambda pair: -len(pair[1]))
    bars = [Bar(route.text.capitalize(), len(rows)) for route, rows in routes]
    blocks: list[Block] = [Bars("How the keys were established", bars, release.items), *cards[:_OPEN]]
    if rest := cards[_OPEN:]:
        blocks.append(Folded(counted(len(rest), "more pair"), rest))
    lead = "Each released item carries the evidence for its key."
    if len(cards) < len(public):
        lead += f" These {len(cards)} of {release.items:,} were drawn at random"
        lead += ", the newest first." if source.flow == "nightly" else "."
    if hidden := len(source.released) - len(public):
        lead += f" The private split, of {counted(hidden, 'item')}, is not quoted."
    found = Part([Section("Seeds and new items", lead, blocks)])
    if doubtful := sum(bool(row.evidence.get("doubts")) for row in source.released):
        text = f"The evidence leaves a doubt on {counted(doubtful, 'released item')}. Decide with:"
        found.cautions.append(Note(text, "Doubtful keys", f"benchwright review {source.run.id}"))
    return found


def _route(row: ReleasedItemRow) -> Tag:
    route = row.evidence.get("route", "unknown")
    return _ROUTES.get(route, Tag(route.replace("_", " ")))


def _card(source: Source, row: ReleasedItemRow, tallies: dict[str, str]) -> Card:
    seed, new = source.items.get(row.seed_id), quoted("New item" + " (private)" * row.private, row.item)
    both = row.id in tallies and row.seed_id in tallies
    notes = {
        "Ability": clipped(row.ability or "", 400),
        "Evidence": row.evidence.get("summary", ""),
        "Judges": ", ".join(row.evidence.get("confirmed_by", ())),
        "Right replies": f"{tallies[row.seed_id]} on the seed, {tallies[row.id]} on the new item" if both else "",
    }
    return Card(
        f"{row.seed_id} · {spoken(row.operator)}",
        [quoted("Seed", seed), new] if seed else [new],
        [Note(text, label) for label, text in notes.items() if text],
        Tag("in doubt", "warn") if row.evidence.get("doubts") else _route(row),
    )
