"""The run's quality checks, stages and cost."""

import polars as pl

from ...report.document import Block, Folded, Note, Section, Table, Tag
from ...schemas.tables.runs import CheckRow, SetAsideRow, StageRow
from ..runner.reuse import CARRIES_ON
from .figures import rows_of_view
from .part import Part, by
from .source import Source
from .trust import price
from .words import clipped, counted, duration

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
    rates = _passed_rates(checks)
    if rates:
        caption = "The last result of each. The other checks are of each table's schema, ids and lineage."
        table = Table("", _CHECK_HEADERS, list(map(_check, rates)), caption, (2, 3))
        blocks.append(Folded("Checks that passed", [table]))
    if source.stages:
        blocks.append(Folded("Stages", [_stages(source, calls)]))
    lead = f"Of {counted(len(checks), 'quality check')}, {len(failed) or 'none'} failed. " if checks else ""
    found.sections.append(Section("Checks and cost", lead + _spending(source, calls), blocks))
    # Other topics tell of a changed model, a held release and a saturated one.
    warnings = {row.name: row for row in failed if not row.blocking and row.stage not in ("drift", "release")}
    found.cautions += [
        Note(source.message(row.meaning or "It did not pass."), f"Check {name}")
        for name, row in warnings.items()
        if name != "saturated"
    ]
    found.findings += _replays(source)
    if unread := source.frame(SetAsideRow, ["stage"], stage=["ingest"]).height:
        found.cautions.append(Note(f"{counted(unread, 'row')} of the input could not be read.", "Rows set aside"))
    return found


def _passed_rates(checks: list[CheckRow]) -> list[CheckRow]:
    """A rate's last check covers the most of the run."""
    rates = (row for row in checks if not any(f".{word}" in row.name for word in _STRUCTURAL))
    return list({row.name: row for row in rates if row.passed is not False}.values())


def checks_table(source: Source) -> Table:
    """Every check that did not pass, with what that means, and then the last result of each rate."""
    checks = source.read(CheckRow)
    shown = [*(row for row in checks if row.passed is False), *_passed_rates(checks)]
    meanings = {text: source.message(text) for text in {row.meaning for row in shown} if text}
    rows = [[*_check(row), meanings.get(row.meaning or "", "")] for row in shown]
    return Table("Checks", [*_CHECK_HEADERS, "Meaning"], rows)


def _replays(source: Source) -> list[Note]:
    spent, notes = source.run.journal.spent(), []
    if spent.no_reply:
        cost = f", at {price(spent.no_reply_usd, 1, 0)}" if spent.no_reply_usd else ""
        text = f"The cost counts {counted(spent.no_reply, 'try', 'tries')} that gave no reply{cost}."
        notes.append(Note(f"{text} The provider may bill less for them.", "No reply"))
    if replayed := sum(stage.replayed for stage in _own_stages(source)):
        text = f"The journal gave {counted(replayed, 'reply', 'replies')} at no cost."
        if source.config.reuse_replies:
            text += " Earlier runs' replies were reused, so the scores may not show the models as they are now."
        elif earlier := source.run.arguments.get(CARRIES_ON):
            text += f" It carries on run {earlier[0]}, whose replies were reused."
        notes.append(Note(text, "Replayed"))
    return notes


def _own_stages(source: Source) -> list[StageRow]:
    """Without those that a redo kept of its parent."""
    return [stage for stage in source.stages if not source.row.parent_id or stage.started_at >= source.row.started_at]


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
    if calls.is_empty():
        return "No model was called."
    paid = _price(calls, calls)
    cost = "of unknown cost" if paid == "unknown" else f"costing {paid}"
    return f"The run made {counted(int(calls['calls'].sum()), 'call')}, {cost}."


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


def _stages(source: Source, calls: pl.DataFrame) -> Table:
    """Calls come from the ledger, as everywhere on the page: a stage's own count leaves out its earlier attempts."""
    rows, paid = [], dict(calls.group_by("step").agg(pl.col("calls").sum()).iter_rows())
    redone = _own_stages(source)
    for name, every in by(source.stages, lambda stage: stage.stage.rstrip("0123456789").rstrip("-")).items():
        if not (own := [stage for stage in every if stage in redone]):
            rows.append([name, Tag("kept"), *"––––"])
            continue
        status = next((stage.status for stage in own if stage.status != "done"), "done")
        counts = [len(own), paid.pop(name, 0), sum(stage.replayed for stage in own)]
        tag = Tag(status, "good" if status == "done" else "bad" if status in ("failed", "stopped") else "warn")
        rows.append([name, tag, duration(sum(stage.seconds for stage in own)), *(f"{count:,}" for count in counts)])
    rows += [[name, Tag("unfinished", "warn"), "–", "–", f"{count:,}", "–"] for name, count in sorted(paid.items())]
    return Table("", ["Stage", "Status", "Time", "Times run", "Calls", "Replayed"], rows, numeric=range(2, 6))
