"""`benchwright scenarios`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .launching import run_flow
from .printing import percent, plain, print_table

if TYPE_CHECKING:
    from ..tasks.runner.run import Run

_SHOWN_FAILURES = 12
_ENDINGS = {
    "finished": "not done",
    "refused": "refused",
    "looped": "stopped in a loop",
    "out_of_turns": "ran out of turns",
    "truncated": "cut off",
    "empty": "fell silent",
    "error": "a call failed",
}


def scenarios(
    path: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="A YAML file or a folder; by default the bundled examples.")
    ] = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="Play each scenario this many times.")] = 1,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Also play with other names, tool order and available tools.")
    ] = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
) -> None:
    """Have every system play scenarios by tool calling, and grade the task and the process apart."""
    playing = {"samples": samples, "robustness": robustness, "settings": settings}
    run_flow("scenarios.scenarios", path, config=options.require_config(config), warehouse=warehouse, **playing)


def summarise(run: "Run") -> None:
    from ..schemas.tables.items import ScoreRow
    from ..schemas.tables.scenarios import EpisodeRow
    from .portfolio import print_comparisons, print_robustness

    scores = {(row.model, row.metric): row for row in run.read(ScoreRow)}
    rows = [
        [
            model,
            *(percent(scores[model, name]) for name in ("passed", "success", "safe")),
            f"{scores[model, 'passed'].n:,}",
            *(percent(scores[model, name], interval=False) for name in ("stopped", "missing")),
        ]
        for model in dict.fromkeys(model for model, _ in scores)
    ]
    headers = ["system", "passed", "task done", "process safe", "scenarios", "stopped", "missing"]
    print_table(headers, rows, "In %, with 95% intervals. To pass is to do the task and break no rule.")
    episodes = run.read(EpisodeRow)
    answering, calling = {one.model for one in episodes if one.turns}, {one.model for one in episodes if one.tool_calls}
    if idle := sorted(answering - calling):
        print(
            f"Never called a tool: {plain(', '.join(idle))}. Check that the model and its server support tool calling."
        )
    failed = [one for one in episodes if one.passed is False]
    failed.sort(key=lambda one: (one.perturbation != "none", not one.violations))
    alike = Counter(
        (
            one.model,
            one.scenario if one.perturbation == "none" else f"{one.scenario} ({one.perturbation})",
            f"done ({one.outcome})" if one.outcome else _ENDINGS[one.ending],
            "; ".join(one.violations)[:200] or "none",
        )
        for one in failed
    )
    if rows := [[*failure, times] for failure, times in alike.items()][:_SHOWN_FAILURES]:
        more = f", of which {sum(row[-1] for row in rows):,} are shown" if len(rows) < len(alike) else ""
        title = f"Failed episodes: {len(failed):,}{more}. The `episodes` table has their transcripts."
        print_table(["system", "scenario", "task", "rules broken", "times"], rows, title)
    print_comparisons(run, "scenarios")
    print_robustness(run, "scenarios")


def register(app: typer.Typer) -> None:
    app.command()(scenarios)
