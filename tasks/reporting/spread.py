"""How the scores are spread over the items, and how much they move when the same items are asked again."""

import polars as pl

from ...report.document import Block, Histogram, Section, Table
from ...schemas.tables.items import ItemRow, ScoreRow
from .part import Part
from .source import Source
from .words import percent, points

_MOST_BARS = 10
_BANDS = ["none", "to 20", "to 40", "to 60", "to 80", "to 99", "all"]
_EARLIER_RUNS = 8
_EVALUATIONS = """
SELECT run_id FROM runs
WHERE benchmark = ? AND flow = ? AND status IN ('done', 'degraded') AND run_id < ? ORDER BY run_id DESC LIMIT ?
"""


def part(source: Source) -> Part:
    graded = source.responses.drop_nulls("correct")
    if graded.is_empty():
        return Part()
    blocks = [*_distribution(graded), *_between_samples(graded), *_between_runs(source)]
    return Part([Section("Spread and variation", "", blocks)] if blocks else [])


def _distribution(graded: pl.DataFrame) -> list[Block]:
    items = graded.group_by("item_set", "item_id").agg(share=pl.col("correct").mean(), replies=pl.len())
    most, share = max(items["replies"]), pl.col("share")
    if most < 2:
        return []
    if most <= _MOST_BARS and items["replies"].n_unique() == 1:
        bins, place = [str(right) for right in range(most + 1)], (share * most).round()
        across = f"Right replies to the item, out of {most}"
    else:
        bins, place = _BANDS, pl.when(share == 1).then(len(_BANDS) - 1).otherwise((share * 5).round(9).ceil())
        across = "Right replies to the item, %"
    sets = [name for name in ("seeds", "release", "items") if name in items["item_set"]]
    counts = [[items.filter(place == at, item_set=name).height for at in range(len(bins))] for name in sets]
    caption = "An item at either end tells no models apart, and wrong keys gather at the left."
    return [Histogram("Items by their right replies", bins, counts, across, caption, sets if sets[1:] else ())]


def _between_samples(graded: pl.DataFrame) -> list[Block]:
    samples, rows = graded["sample"].n_unique(), []
    for (model,), own in graded.sort("model").group_by("model", maintain_order=True) if samples > 1 else ():
        whole = own.filter(pl.len().over("item_id") == own["sample"].n_unique())
        if whole["sample"].n_unique() > 1:
            scores = whole.group_by("sample").agg(pl.col("correct").mean())["correct"].to_list()
            mixed = whole.group_by("item_id").agg(pl.col("correct").n_unique() > 1)["correct"].to_list()
            rows.append([model, f"{len(scores):,}", *_range(scores), percent(sum(mixed) / len(mixed))])
    headers = ["Model", "Samples", "Lowest", "Highest", "Range, points", "Items both right and wrong"]
    caption = "The accuracy that each sample would have given alone, on the items that were graded in all of them."
    return [Table("Between samples", headers, rows, caption, range(1, 6))] if rows else []


def earlier_runs(source: Source) -> list[str]:
    """The latest evaluations that asked just these items, and bought replies rather than replaying them."""
    if not source.flow.scores_as_given:
        return []
    warehouse, run = source.run.warehouse, source.run

    def asked(run_id: str) -> object:
        row = warehouse.run(run_id)
        items = warehouse.arrow(run_id, ItemRow, columns=["id", "context", "question", "choices", "answer"])
        return items.sort_by("id"), row.arguments.get("limit") and (row.arguments["limit"], row.random_seed)

    def bought(run_id: str) -> bool:
        return any(stage.calls for stage in warehouse.stages(run_id) if stage.stage == "probe")

    found = [
        row["run_id"] for row in warehouse.query(_EVALUATIONS, [run.row.benchmark, run.row.flow, run.id, _EARLIER_RUNS])
    ]
    ours = found and bought(run.id) and asked(run.id)
    return [run_id for run_id in found if ours and bought(run_id) and asked(run_id) == ours]


def _between_runs(source: Source) -> list[Block]:
    where = {"item_set": ["items"], "metric": ["accuracy"]}
    earlier = [row for run_id in earlier_runs(source) for row in source.run.warehouse.read(run_id, ScoreRow, **where)]
    rows = []
    for model, now in source.scores("items", "accuracy").items():
        scores = [row.value for row in (*earlier, now) if row.model == model and row.value is not None]
        if len(scores) > 1:
            rows.append([model, f"{len(scores):,}", *_range(scores), percent(now.value)])
    headers = ["Model", "Runs", "Lowest", "Highest", "Range, points", "This run"]
    caption = "Recent evaluations of the same items. Their settings may differ, and a replayed reply never varies."
    return [Table("Between runs", headers, rows, caption, range(1, 6))] if rows else []


def _range(scores: list[float]) -> list[str]:
    return [percent(min(scores)), percent(max(scores)), points(max(scores) - min(scores))]
