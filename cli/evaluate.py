"""`benchwright evaluate`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


def evaluate(
    items: Annotated[str | None, typer.Argument(metavar="[ITEMS]", help="By default the config's `seeds`.")] = None,
    samples: Annotated[int, typer.Option(min=1, metavar="N", help="Ask each item this many times.")] = 1,
    confidence: Annotated[bool, typer.Option("--confidence", help="Have each answer state its confidence.")] = False,
    robustness: Annotated[
        bool, typer.Option("--robustness", help="Also ask perturbed items and reworded prompts.")
    ] = False,
    exposure: Annotated[
        bool, typer.Option("--exposure", help="Also look for signs that the models have seen the items.")
    ] = False,
    corpus: Annotated[
        str | None, typer.Option(metavar="PATH", help="Training text to search for the items; implies --exposure.")
    ] = None,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="Replay earlier runs' replies, for models that have not changed.")
    ] = False,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    limit: options.Limit = None,
    estimate: options.Estimate = False,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Have every model answer every item, and print accuracies with intervals."""
    from ..formats.config import load_config

    config, pairs = options.require_config(config), options.with_reading(settings, column, kind, answer_base)
    pairs += ["reuse_replies=true"] if reuse else []
    setup = load_config(config, pairs)
    wanted = {"robustness": robustness, "exposure": exposure or bool(corpus)}
    if estimate:
        from .estimating import estimate_evaluation

        estimate_evaluation(setup, warehouse, items, limit, samples, wanted)
        return
    asking = {"samples": samples, "confidence": confidence, "limit": limit, "corpus": corpus, **wanted}
    run_flow("evaluate.evaluate", items, config=config, settings=pairs, warehouse=warehouse, **asking)


def register(app: typer.Typer) -> None:
    app.command()(evaluate)
