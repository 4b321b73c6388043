"""The run's quality checks, stages and cost."""

import polars as pl

from ...report.document import Block, Folded, Note, Section, Table, Tag
from ...schemas.tables.runs import CheckRow, SetAsideRow, StageRow
from .figures import rows_of_view
from .part import Part, by
from .source import Source
from .trust import price
from .words import clipped, counted, duration, joined

_CHECK_HEADERS = ["Check", "Stage", "Found", "Limit", "Result"]
_COUNTS = ["calls", "failed_calls", "input_tokens", "output_tokens"]
_COSTS = {"model": pl.String, "step": pl.String, "usd": pl.Float64} | dict.fromkeys(
    [*_COUNTS, "unpriced_calls"], pl.Int64
)
_STRUCTURAL = ("schema", "unique_ids", "lineage")


def part(source: Source) -> Part:
    checks, found = source.read(CheckRow), Part()
    failed = [row for row in checks if row.passed is False]
    calls = pl.DataFrame(rows_of_view(source.run, "stage_costs", list(_COSTS)), _COSTS)
    blocks = [*_cost(source, calls), *_set_aside(source)]
    if failed:
        blocks.insert(0, Table("Checks that did not pass", _CHECK_HEADERS, list(map(_check, failed)), numeric=(2, 3)))
    # A rate's last check covers the most of the run.
    rates = {
        row.name: row
        for row in checks
        if row.passed is not False and not any(f".{word}" in row.name for word in _STRUCTURAL)
    }
    if rates:
        caption = "The last result of each. The other checks are of each table's schema, ids and lineage."
        table = Table("", _CHECK_HEADERS, [_check(row) for row in rates.values()], caption, (2, 3))
        blocks.append(Folded("Checks that passed", [table]))
    if source.stages:
        blocks.append(Folded("Stages", [_stages(source.stages, calls)]))
    lead = f"Of {counted(len(checks), 'quality check')}, {len(failed) or 'none'} failed. " if checks else ""
    found.sections.append(Section("Checks and cost", lead + _spending(source, calls), blocks))
    if warnings := list(dict.fromkeys(row.name for row in failed if not row.blocking and row.stage != "drift")):
        found.cautions.append(Note(f"These checks did not pass: {joined(warnings)}.", "Warnings"))
    if unread := source.frame(SetAsideRow, ["stage"], stage=["ingest"]).height:
        found.cautions.append(Note(f"{counted(unread, 'row')} of the input could not be read.", "Rows set aside"))
    return found


def _check(row: CheckRow) -> list[str | Tag]:
    if row.passed is not False:
        result = Tag("not measured") if row.observed is None else Tag("passed", "good")
    else:
        result = Tag("failed", "bad") if row.blocking else Tag("warning", "warn")
    observed = "–" if row.observed is None else f"{round(row.observed, 3):z,g}"
    return [row.name, row.stage, observed, f"{row.threshold:,g}", result]


def _price(calls: pl.DataFrame, whole: pl.DataFrame) -> str:
    """The whole run's cost sets the decimals, so that a column lines up."""
    usd, count, unpriced = calls.select("usd", "calls", "unpriced_calls").sum().row(0)
    return price(usd, count, unpriced, 4 if 0 < whole["usd"].sum() < 1 else 2)


def _spending(source: Source, calls: pl.DataFrame) -> str:
    replayed = sum(stage.replayed for stage in source.stages)
    free = f" The journal gave {counted(replayed, 'reply', 'replies')} at no cost." if replayed else ""
    if calls.is_empty():
        return f"No model was called.{free}"
    paid = _price(calls, calls)
    cost = "of unknown cost" if paid == "unknown" else f"costing {paid}"
    return f"The run made {counted(int(calls['calls'].sum()), 'call')}, {cost}.{free}"


def _cost(source: Source, calls: pl.DataFrame) -> list[Block]:
    rows = []
    for (model,), own in calls.sort("model").group_by("model", maintain_order=True):
        spec = source.config.models.get(model)
        counts = [own[name].sum() for name in _COUNTS]
        name = f"{model} ({spec.model})" if spec and spec.model != model else model
        rows.append([name, *(f"{count:,}" for count in counts), _price(own, calls)])
    headers = ["Model", "Calls", "Failed", "Tokens in", "Tokens out", "Cost"]
    return [Table("Calls", headers, rows, numeric=range(1, 6))] if rows else []


def _set_aside(source: Source) -> list[Block]:
    rows = source.frame(SetAsideRow, ["stage", "place", "reason"])
    shown = [[stage, clipped(place, 100), source.bad_row(reason)] for stage, place, reason in rows.head(50).iter_rows()]
    table = Table("", ["Stage", "Place", "Reason"], shown, "The set_aside table has them all, with their content.")
    return [Folded(f"{counted(rows.height, 'row')} set aside", [table])] if shown else []


def _stages(stages: list[StageRow], calls: pl.DataFrame) -> Table:
    """Calls come from the ledger, as everywhere on the page: a stage's own count leaves out its earlier attempts."""
    rows, paid = [], dict(calls.group_by("step").agg(pl.col("calls").sum()).iter_rows())
    for name, own in by(stages, lambda stage: stage.stage.rstrip("0123456789").rstrip("-")).items():
        status = next((stage.status for stage in own if stage.status != "done"), "done")
        counts = [len(own), paid.pop(name, 0), sum(stage.replayed for stage in own)]
        tag = Tag(status, "good" if status == "done" else "bad" if status in ("failed", "stopped") else "warn")
        rows.append([name, tag, duration(sum(stage.seconds for stage in own)), *(f"{count:,}" for count in counts)])
    rows += [[name, Tag("unfinished", "warn"), "–", "–", f"{count:,}", "–"] for name, count in sorted(paid.items())]
    return Table("", ["Stage", "Status", "Time", "Times run", "Calls", "Replayed"], rows, numeric=range(2, 6))
