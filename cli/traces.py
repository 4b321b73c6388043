"""`benchwright import traces`."""

from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .launching import run_flow
from .printing import print_table

if TYPE_CHECKING:
    from ..tasks.runner.run import Run

_SHOWN_PERIODS = 8


def traces(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table with a row for each exchange, or a folder.")],
    period: Annotated[str | None, typer.Option(metavar="day|week|month", help="[default: week]")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
    column: options.Columns = None,
) -> None:
    """Rate production traces beside benchmark scores, and turn the failed ones into seeds to review."""
    pairs = options.with_reading(settings, column, None, None) + ([f"portfolio.period={period}"] if period else [])
    run_flow("traces.import_traces", file, config=options.find_config(config), settings=pairs, warehouse=warehouse)


def summarise(run: "Run") -> None:
    from ..schemas.tables.traces import SIGNALS, TraceRateRow, TraceScoreRow
    from ..tasks.traces.review import how_to_review
    from .portfolio import points

    rates = {(row.system, row.period, row.signal): row for row in run.read(TraceRateRow)}

    def rate(system: str, period: str, signal: str) -> str:
        return points(row.rate, row.low, row.high) if (row := rates.get((system, period, signal))) else "-"

    periods = sorted({period for _, period, _ in rates})
    rows = [
        [system, period, f"{row.n:,}", *(rate(system, period, name) for name in (*SIGNALS, "any"))]
        for (system, period, signal), row in rates.items()
        if signal == "any" and period in periods[-_SHOWN_PERIODS - 1 :]
    ]
    title = "In %, with 95% intervals. A dash is a signal that the traces do not record."
    print_table(["system", "period", "traces", *SIGNALS, "any"], rows, title)
    if len(periods) > _SHOWN_PERIODS + 1:
        print("The `trace_rates` table has the earlier periods too.")
    scores = run.read(TraceScoreRow)
    rows = [
        [
            score.system,
            rate(score.system, "all", "any"),
            f"{score.benchmark} ({score.item_set})",
            points(score.score, score.low, score.high),
            score.scored_in,
        ]
        for score in scores
    ]
    if rows:
        print_table(["system", "went wrong", "benchmark", "score", "run"], rows, "Production beside the benchmarks.")
    if unscored := sorted({system for system, _, _ in rates} - {score.system for score in scores}):
        names = ", ".join(map(repr, unscored[:10]))
        print(f"\nNo benchmark score for {names}. Evaluate a model of that name, or name one in portfolio.systems.")
    print(f"\n{how_to_review(run)}")


def register_import(group: typer.Typer) -> None:
    group.command()(traces)
