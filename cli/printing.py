"""Printing results. Items' and models' text is shown as it is, never as markup or terminal codes."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..schemas.tables.items import ScoreRow
    from ..tasks.runner.run import Run

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_UNWRAPPED = 100_000


def plain(text: object) -> str:
    return _CONTROL.sub("\ufffd", str(text).replace("\r\n", "\n"))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(
        *(Column(Text(plain(name)), overflow="fold") for name in headers), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in rows:
        table.add_row(*(Text("" if cell is None else plain(cell)) for cell in row))
    if title:
        print(f"\n{title}")
    console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED, highlight=False)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def percent(score: "ScoreRow | None", *, interval: bool = True, sign: str = "") -> str:
    if score is None or score.value is None:
        return "-"
    ends = (
        f" [{100 * score.low:.1f}, {100 * score.high:.1f}]" if score.low is not None and score.high is not None else ""
    )
    return f"{100 * score.value:{sign}.1f}{ends if interval else ''}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 or not usd else f"${usd:.4f}"


def cost(usd: float, calls: int, unpriced: int) -> str:
    if unpriced and unpriced == calls:
        return "cost unknown (no prices)"
    return dollars(usd) + (f" and {unpriced:,} calls of unknown price" if unpriced else "")


def print_ledger(run: "Run") -> None:
    """The calls and cost of a run, and its gaps."""
    spent, stages = run.journal.spent(), run.warehouse.stages(run.id)
    replayed = sum(stage.replayed for stage in stages)
    if spent.calls or replayed:
        free = f"; {replayed:,} replies came from the journal" if replayed else ""
        print(
            f"\nCalls: {spent.calls:,} ({spent.tokens:,} tokens), {cost(spent.usd, spent.calls, spent.unpriced)}{free}."
        )
    if spent.no_reply:
        price = f", at {dollars(spent.no_reply_usd)}" if spent.no_reply_usd else ""
        print(f"That counts {spent.no_reply:,} tries that gave no reply{price}. The provider may bill less for them.")
    if replayed and run.config.reuse_replies:
        print("Replies of earlier runs were reused, so the scores may not show the models as they are now.")
    elif replayed and (earlier := run.arguments.get("carries_on")):
        print(f"It carries on run {earlier[0]}, whose replies were reused.")
    if gaps := [stage for stage in stages if stage.status == "degraded"]:
        others = f" (the first of {len(gaps)} stages)" if len(gaps) > 1 else ""
        print(f"\nDegraded in {gaps[0].stage}{others}: {plain(gaps[0].error)}")
        print(f"Fill the gaps with: {run.command(f'rerun {run.id}')}")
    print(f"Run {run.id}: {run.row.status}.")
