"""`benchwright import responses`."""

from typing import Annotated

import typer

from . import options
from .launching import run_flow


def responses(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A table, or lm-evaluation-harness or Inspect logs.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model, where the file names none.")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Grade and score replies that were made elsewhere."""
    pairs = options.with_reading(settings, column, kind, answer_base)
    config = options.find_config(config)
    run_flow("responses.import_responses", file, model=model, config=config, settings=pairs, warehouse=warehouse)


def register_import(group: typer.Typer) -> None:
    group.command()(responses)
