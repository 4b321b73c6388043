"""Seeds beside the items that they became, with the evidence for each key."""

import polars as pl

from ...report.document import Bar, Bars, Block, Card, Folded, Note, Section, Tag
from ...schemas.tables.releases import ReleasedItemRow
from ..evaluation import shuffled
from ..standing import Standing, standing_of
from .part import Part, by, quoted
from .source import Source
from .words import clipped, counted, sentence, spoken

_OPEN, _MOST = 3, 40
_ROUTES = {
    "executed": Tag("two programs agree", "good"),
    "computed": Tag("computed from its seeds", "good"),
    "probe_solve": Tag("solved blind by the pool", "good"),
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
    standing = standing_of(source.run.warehouse, source.config.name)
    cards = [_card(source, public[name], tallies, standing) for name in order]
    routes = sorted(by(source.released, _route).items(), key=lambda pair: -len(pair[1]))
    bars = [Bar(route.text.capitalize(), len(rows)) for route, rows in routes]
    blocks: list[Block] = [Bars("How the keys were established", bars, release.items), *cards[:_OPEN]]
    if rest := cards[_OPEN:]:
        blocks.append(Folded(counted(len(rest), "more pair"), rest))
    lead = "Each released item carries the evidence for its key."
    if len(cards) < len(public):
        lead += f" These {len(cards)} of {release.items:,} were drawn at random"
        lead += ", the newest first." if source.flow.continues else "."
    if hidden := len(source.released) - len(public):
        kept_in = "The private split" if release.status == "published" else "What is not published"
        lead += f" {kept_in}, of {counted(hidden, 'item')}, is not quoted."
    found = Part([Section("Seeds and new items", lead, blocks)])
    if broken := sum(bool(standing.broken(row)) for row in source.released):
        text = f"A review or an audit has since found {counted(broken, 'item')} broken. The scores here include them."
        found.cautions.append(Note(text, "Broken items"))
    if doubtful := sum(_in_doubt(row, standing) for row in source.released):
        text = f"The evidence leaves a doubt on {counted(doubtful, 'released item')}. Decide with:"
        found.cautions.append(Note(text, "Doubtful keys", source.run.command(f"review {source.run.id}")))
    return found


def _in_doubt(row: ReleasedItemRow, standing: Standing) -> bool:
    return bool(row.evidence.get("doubts")) and not standing.review(row)


def _route(row: ReleasedItemRow) -> Tag:
    route = row.evidence.get("route", "unknown")
    return _ROUTES.get(route, Tag(route.replace("_", " ")))


def _card(source: Source, row: ReleasedItemRow, tallies: dict[str, str], standing: Standing) -> Card:
    seed, new = source.items.get(row.seed_id), quoted("New item" + " (private)" * row.private, row.item)
    both = row.id in tallies and row.seed_id in tallies
    fault = standing.broken(row)
    notes = {
        "Since then": sentence(fault) if fault else "",
        "Ability": clipped(row.ability or "", 400),
        "Evidence": row.evidence.get("summary", ""),
        "Judges": ", ".join(row.evidence.get("confirmed_by", ())),
        "Right replies": f"{tallies[row.seed_id]} on the seed, {tallies[row.id]} on the new item" if both else "",
    }
    return Card(
        f"{row.seed_id} · {spoken(row.operator)}" + f", level {row.level}" * bool(row.level),
        [quoted("Seed", seed), new] if seed else [new],
        [Note(text, label) for label, text in notes.items() if text],
        Tag("found broken", "bad") if fault else Tag("in doubt", "warn") if _in_doubt(row, standing) else _route(row),
    )
