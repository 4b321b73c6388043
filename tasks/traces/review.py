"""From the failed traces of a run, through a person's review, to seeds."""

from pathlib import Path

from ...formats.trace_sheet import read_sheet
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.tables.traces import TraceSeedRow
from ..runner.run import Run


def sheet_path(run: Run) -> Path:
    return run.warehouse.root / "to-review" / f"{run.id}.csv"


def how_to_review(run: Run) -> str:
    count = run.warehouse.arrow(run.id, TraceSeedRow, columns=["id"]).num_rows
    if not count:
        return f"Run {run.id} has no failed trace with a question, so there is no seed to review."
    if not sheet_path(run).exists():
        return f"The sheet of seeds is gone. Write it again with: {run.command(f'rerun {run.id} --from seeds')}"
    return (
        f"Seeds awaiting review: {count:,}, in {sheet_path(run)}\n"
        "Give each that you want an `answer` or a `rubric`, and take out anything personal. Then collect them with:\n"
        f"  {run.command(f'export {run.id} --format jsonl --out trace-seeds')}"
    )


def reviewed_seeds(run: Run) -> list[Item]:
    """The rows of the run's sheet that a person has given a key."""
    if sheet_path(run).exists() and (seeds := read_sheet(sheet_path(run))):
        return seeds
    raise InputError(f"No seed has been given a key. {how_to_review(run)}")
