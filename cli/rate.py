"""`benchwright rate` and `benchwright import votes`."""

from pathlib import Path
from typing import Annotated

import typer

from . import options
from .launching import open_run, run_flow

Consensus = Annotated[
    bool, typer.Option("--consensus", help="Also rate the votes with judges weighted by their peers.")
]


def rate(
    run: options.RunName,
    consensus: Consensus = False,
    spread: Annotated[
        float | None,
        typer.Option(metavar="SD", help="Fix the Rasch fit's standard deviation; 1 is the textbook's slope of 1."),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="CSV", help="A leaderboard to correlate with: models, and scores or ranks.")
    ] = None,
    against_column: Annotated[str | None, typer.Option(metavar="NAME", help="The leaderboard's column to use.")] = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Fit ratings to a run's responses, votes or game. It calls no model."""
    from ..formats.leaderboard import read_leaderboard
    from ..schemas.errors import InputError

    if against_column and not against:
        raise InputError("--against-column names a column of the leaderboard, so it needs --against CSV.")
    if spread is not None and not 0.01 <= spread <= 10:
        raise InputError(f"--spread is a standard deviation in logits, from 0.01 to 10, not {spread:g}.")
    board = read_leaderboard(against, against_column) if against else None

    from ..report.text import render_text
    from ..tasks.audit.inputs import subject_of
    from ..tasks.rating.stage import RateOptions, rate_run
    from ..tasks.reporting.page import RATING_TOPICS, summary_of
    from ..tasks.runner.progress import say

    named = open_run(warehouse, run, config)
    found = open_run(warehouse, subject_of(named.warehouse, named.id))
    say(f"Rating run {found.id}: {found.row.flow} of {found.row.benchmark}")
    rate_run(found, RateOptions(consensus or found.arguments.get("consensus", False), spread, board))
    print(render_text(summary_of(found, "terminal", RATING_TOPICS)))


def votes(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Rows of model_a, model_b, winner and optionally judge.")],
    consensus: Consensus = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
    column: options.Columns = None,
) -> None:
    """Rate models from pairwise votes."""
    pairs, config = options.with_reading(settings, column, None, None), options.find_config(config)
    run_flow("rate.import_votes", file, consensus=consensus, config=config, settings=pairs, warehouse=warehouse)


def register(app: typer.Typer) -> None:
    app.command()(rate)


def register_import(group: typer.Typer) -> None:
    group.command()(votes)
