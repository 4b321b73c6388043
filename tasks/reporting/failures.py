"""Where the wrong replies gather, with some of them as they were given."""

import polars as pl

from ...report.document import Block, Card, Entry, Folded, Intervals, Quote, Section, Tag
from ...schemas.tables.evolution import AbilityRow
from ...schemas.tables.items import ResponseRow
from ...scoring.grading import split_reasoning
from ..past_calls import runs_that_paid_for
from ..prompting import keyed
from ..runner.reuse import CARRIES_ON
from ..scores import seed_mean, shuffled
from .part import PERCENT, Part, mark, quoted
from .source import Source
from .words import clipped, counted

_GROUPS, _QUOTED = 12, 3
_FIELDS = ("ability", "skill", "category", "subject", "topic", "domain", "task", "type")
_OTHERS, _PRIVATE = "Other items", "Private items"


def part(source: Source) -> Part:
    graded = source.responses.filter(pl.col("item_set") != "seeds").drop_nulls("correct")
    if graded["correct"].all():
        return Part()
    field, labels = _labels(source, dict(graded.select("item_id", "seed_id").unique().sort("item_id").iter_rows()))
    families = {name: str(seed) for name, item in source.items.items() if (seed := item.metadata.get("seed_id"))}
    graded = graded.with_columns(
        group=pl.col("item_id").replace_strict(labels),
        cluster=pl.col("seed_id").replace(families),
        wrong=~pl.col("correct"),
    )
    sizes = graded.group_by("group").agg(pl.col("wrong").sum()).sort("wrong", "group", descending=[True, False])
    kept = pl.col("group").is_in(sizes["group"].head(_GROUPS).to_list())
    graded = graded.with_columns(group=pl.when(kept).then("group").otherwise(pl.lit(_OTHERS)))
    groups = {str(name): own for (name,), own in graded.sort("group").group_by("group", maintain_order=True)}
    rates = {name: seed_mean(own, pl.col("wrong")) for name, own in groups.items()}
    order = sorted(groups, key=lambda name: (name in (_OTHERS, _PRIVATE), -(rates[name].value or 0)))
    cards = _cards(source, {name: groups[name].filter("wrong") for name in order})
    blocks: list[Block] = []
    if len(groups) > 1:
        entries = [Entry(name, [mark(rates[name])], counted(rates[name].n, "item")) for name in order]
        caption = "Over all models. The worst of many small groups looks worse than it is."
        blocks.append(Intervals(f"Wrong replies by {field}, %", entries, caption, covers=PERCENT))
    blocks += (leading := _leading(source, graded))
    for place, (name, own) in enumerate(cards.items()):
        title = counted(len(own), "example")
        blocks.append(Folded(f"{name}: {title}" if len(groups) > 1 else title, own, opened=not (place or leading)))
    items = "the released items" if source.release else "the items"
    lead = (
        f"Of {counted(graded.height, 'graded reply', 'graded replies')} to {items}, {graded['wrong'].sum():,} missed."
    )
    lead += " Those quoted were drawn at random." if cards else ""
    return Part([Section("Failures", lead, blocks)])


def _leading(source: Source, graded: pl.DataFrame) -> list[Block]:
    """What the best model still gets wrong. Drawn with all the others, its few failures would seldom be seen."""
    scores = source.scores("release", "accuracy") or source.scores("items", "accuracy")
    if len(scores) < 2:
        return []
    leader = next(iter(scores))
    own = graded.filter(model=leader)
    cards = _cards(source, {leader: own.filter("wrong")}, model=[leader]).get(leader, [])
    title = f"{leader}, which scores highest, missed {own['wrong'].sum():,} of {own.height:,}"
    return [Folded(f"{title}: {counted(len(cards), 'example')}", cards, opened=True)] if cards else []


def _labels(source: Source, seeds: dict[str, str]) -> tuple[str, dict[str, str]]:
    """What the items are grouped by, and each one's group: its ability, or else some metadata, or else its kind."""
    items = {name: source.items[name] for name in seeds if name in source.items}
    categories = _categories(source, {seeds[name] for name in items})
    ways = {"ability": {name: categories.get(seeds[name]) for name in items}}
    metadata = {name: {key.lower(): value for key, value in item.metadata.items()} for name, item in items.items()}
    for field in _FIELDS if not categories else _FIELDS[1:]:
        ways[field] = {name: own.get(field) for name, own in metadata.items()}
    ways["kind of item"] = {name: item.kind.capitalize() for name, item in items.items()}
    tidy = {
        field: {name: " ".join(value.split())[:80] for name, value in found.items() if isinstance(value, str)}
        for field, found in ways.items()
    }
    field = next((field for field, found in tidy.items() if len(set(found.values())) > 1), "kind of item")
    return field, {name: _PRIVATE if name in source.withheld else tidy[field].get(name) or _OTHERS for name in seeds}


def _categories(source: Source, seeds: set[str]) -> dict[str, str]:
    """A night carries on items whose abilities earlier runs inferred."""
    if source.flow.continues:
        sql = "SELECT seed_id, arg_max(category, run_id) AS category FROM abilities JOIN runs USING (run_id) "
        sql += "WHERE benchmark = ? AND run_id <= ? GROUP BY seed_id"
        rows = source.run.warehouse.query(sql, [source.config.name, source.run.id])
    else:
        rows = source.frame(AbilityRow, ["seed_id", "category"]).to_dicts()
    return {row["seed_id"]: row["category"].capitalize() for row in rows if row["category"] and row["seed_id"] in seeds}


def _cards(source: Source, wrong: dict[str, pl.DataFrame], **where: list[str]) -> dict[str, list[Card]]:
    picked = {
        name: shuffled(source.items.keys() & set(own["item_id"]), source.config)[:_QUOTED]
        for name, own in wrong.items()
    }
    ids = [item_id for own in picked.values() for item_id in own]
    purposes = source.responses["purpose"].unique().to_list()
    rows = {
        f"{row.item_id} {row.model} {row.sample}": row
        for row in source.read(ResponseRow, item_id=ids, purpose=purposes, correct=[False], **where)
    }
    chosen = {rows[key].item_id: rows[key] for key in shuffled(rows, source.config)}
    journal = _journalled(source, [row.call_key for row in chosen.values() if row.reply is None and row.call_key])

    def card(row: ResponseRow) -> Card:
        item, text = source.items[row.item_id], row.reply or journal.get(row.call_key or "")
        read = f"Read as: {clipped(keyed(item, row.answer), 200)}" if row.answer else ""
        reply = Quote(f"Reply of {row.model}", clipped(text) if text else "(The reply's text is not stored.)", read)
        fault = {"no_answer": "no answer found", "refused": "refused"}.get(row.status, "wrong")
        return Card(row.item_id, [quoted("Item", item), reply], tag=Tag(fault, "bad"))

    return {name: [card(chosen[item_id]) for item_id in own] for name, own in picked.items() if own}


def _journalled(source: Source, keys: list[str]) -> dict[str, str]:
    """A night stores a reply only once, with the call that bought it."""
    sql = "SELECT key, reply FROM calls WHERE key IN ? AND finish <> 'error' AND reply IS NOT NULL ORDER BY called_at"
    run = source.run
    any_run = run.config.reuse_replies or CARRIES_ON not in run.arguments
    runs = None if any_run else runs_that_paid_for(run.warehouse, run.id)
    rows = run.warehouse.query(sql, [keys], runs=runs) if keys else []
    return {row["key"]: split_reasoning(row["reply"]).text for row in rows}
