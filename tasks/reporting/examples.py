"""Seeds beside the items that they became, with the evidence for each key."""

import polars as pl

from ...report.document import Bar, Bars, Block, Card, Folded, Note, Section, Step, Tag
from ...schemas.tables.releases import ReleasedItemRow
from ..audit.withheld import withheld_in
from ..overrides import Overrides, overrides_of
from ..scores import shuffled
from .part import Part, quoted, shortened
from .source import Source
from .trust import IN_DOUBT, route_tag, routes_of
from .words import clipped, counted, label_of, sentence

_BRIEF, _OPEN, _MOST = 2, 3, 40


def part(source: Source) -> Part:
    if not (release := source.release) or not source.released:
        return Part()
    public = {row.id: row for row in source.released if row.id in source.items}
    # Tonight's items first, and otherwise at random: hand-picked examples would flatter.
    order = sorted(shuffled(public, source.config), key=lambda name: -public[name].first_version)[:_MOST]
    graded = source.responses.drop_nulls("correct").group_by("item_id").agg(pl.col("correct").sum(), pl.len())
    tallies = {name: f"{right:,} of {count:,}" for name, right, count in graded.iter_rows()}
    overrides = overrides_of(source.run.warehouse, source.config.name)
    doubted = source.doubts
    open_doubts = {
        row.id: doubted[row.id].reason for row in source.released if row.id in doubted and not overrides.review(row)
    }
    cards = [_card(source, public[name], tallies, overrides, open_doubts.get(name)) for name in order]
    routes = sorted(routes_of(source).items(), key=lambda pair: (-pair[1], pair[0].text))
    bars = [Bar(route.text.capitalize(), count) for route, count in routes]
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
    if not source.flow.continues:
        found.brief = [Card(card.title, list(map(shortened, card.quotes)), tag=card.tag) for card in cards[:_BRIEF]]
    if withheld := withheld_in(source.warehouse, source.run.id):
        text = f"Withheld, with a key in doubt: {len(withheld):,}. Decide with:"
        found.steps.append(Step(text, command=source.run.command(f"review {source.run.id}")))
    if broken := sum(bool(overrides.broken(row)) for row in source.released):
        text = f"A review or an audit has since found {counted(broken, 'item')} broken. The scores here include them."
        found.cautions.append(Note(text, "Broken items"))
    if open_doubts:
        text = (
            f"The evidence or the replies leave a doubt on {counted(len(open_doubts), 'released item')}. Decide with:"
        )
        found.cautions.append(Note(text, "Doubtful keys", source.run.command(f"review {source.run.id}")))
    return found


def _card(
    source: Source, row: ReleasedItemRow, tallies: dict[str, str], overrides: Overrides, doubt: str | None
) -> Card:
    seed, new = source.items.get(row.seed_id), quoted("New item" + " (private)" * row.private, row.item)
    both = row.id in tallies and row.seed_id in tallies
    fault = overrides.broken(row)
    notes = {
        "Since then": sentence(fault) if fault else "",
        "In doubt": sentence(doubt) if doubt else "",
        "Ability": clipped(row.ability or "", 400),
        "Evidence": row.evidence.get("summary", ""),
        "Judges": ", ".join(row.evidence.get("confirmed_by", ())),
        "Right replies": f"{tallies[row.seed_id]} on the seed, {tallies[row.id]} on the new item" if both else "",
    }
    return Card(
        f"{row.id} · {label_of(row.operator)}" + f", level {row.level}" * bool(row.level),
        [quoted(f"Seed {seed.id}", seed), new] if seed else [new],
        [Note(text, label) for label, text in notes.items() if text],
        Tag("found broken", "bad") if fault else IN_DOUBT if doubt else route_tag(row.evidence.get("route")),
    )
