"""The evidence that a model has seen the items."""

from ...report.document import Block, Card, Entry, Folded, Intervals, Note, Quote, Section, Table, Tag, Tone
from ...schemas.tables.evaluation import ExposureRow, SightingRow
from .part import PERCENT, Part, by, mark, quoted
from .source import Source
from .words import between, clipped, counted, joined, percent

_QUOTED = 4
_TONES: dict[str | None, Tone] = {"weak": "warn", "moderate": "bad", "strong": "bad"}
_SIGNALS = {
    "variant_gap": ("Lead on the items over their variants", "A brittle model, or harder variants, give this too."),
    "verbatim": ("Items completed word for word", "A famous or formulaic wording gives this too."),
    "corpus_advantage": ("Lead on the items that are in the corpus", "Easy items are also the ones that get copied."),
}


def flagged(source: Source) -> dict[str, str]:
    rows = source.read(ExposureRow, signal=["overall"], strength=["moderate", "strong"])
    return {row.model or "": row.strength or "" for row in rows}


def part(source: Source) -> Part:
    signals = by(source.read(ExposureRow), lambda row: row.signal)
    if not signals:
        return Part()
    found, tested = Part(), [name for name in _SIGNALS if any(row.n for row in signals.get(name, ()))]
    if untested := [_SIGNALS[name][0].lower() for name in _SIGNALS if name in signals and name not in tested]:
        found.untested.append(Note(f"No item allowed these tests: {'; '.join(untested)}.", "Some signs of exposure"))
        found.brief += found.untested
    if "corpus_overlap" not in signals:
        command = "benchwright evaluate --corpus PATH"
        found.untested.append(Note("No training text was searched for the items.", "A corpus", command))
    if not tested:
        return found
    rows = [[row.model or "", _tag(row)] for row in signals["overall"]]
    blocks: list[Block] = [Table("The evidence overall", ["Model", "Evidence of exposure"], rows)]
    for name in tested:
        (title, caption), share = _SIGNALS[name], name == "verbatim"
        entries = [Entry(row.model or "", [mark(row)], counted(row.n, "item"), _tag(row)) for row in signals[name]]
        title += ", %" if share else ", in points"
        blocks.append(Intervals(title, entries, caption, covers=PERCENT if share else None, signed=not share))
    for row in (row for row in signals.get("corpus_overlap", ()) if row.n):
        text = f"It holds {percent(row.value)} of the {counted(row.n, 'item')} ({between(row.low, row.high)})."
        blocks.append(Note(text, "The corpus"))
    lead = "No test proves that a model has seen an item, or that it has not. These signs fail in different ways."
    found.sections.append(Section("Exposure", lead, [*blocks, *_recitals(source)]))
    found.brief[:0] = blocks
    if models := flagged(source):
        names = joined(f"{model} ({strength})" for model, strength in models.items())
        found.cautions.append(Note(f"There is evidence that {names} saw the items before.", "Exposure"))
    else:
        weak = joined(row.model or "" for row in signals["overall"] if row.strength == "weak")
        text = f"There is only weak evidence, against {weak}." if weak else "No sign was found, which is no proof."
        found.findings.append(Note(text, "Exposure"))
    return found


def _tag(row: ExposureRow) -> Tag:
    return Tag({"none": "none found"}.get(row.strength or "", row.strength or ""), _TONES.get(row.strength, "plain"))


def _recitals(source: Source) -> list[Block]:
    rows = [row for row in source.read(SightingRow, seen=[True]) if row.model and row.item_id in source.items]
    cards = [
        Card(
            row.item_id, [quoted("Item", source.items[row.item_id]), Quote(f"{row.model}, shown the first half", text)]
        )
        for row in rows[:_QUOTED]
        if (text := clipped(row.evidence or ""))
    ]
    return [Folded(f"{counted(len(cards), 'completion')} as given", cards)] if cards else []
