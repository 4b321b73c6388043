"""`benchwright doctor`."""

import asyncio
import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..report.text import plain
from ..schemas.calls import Spend
from ..schemas.errors import BenchwrightError
from . import options
from .printing import cost, print_table

if TYPE_CHECKING:
    from ..formats.config import Setup
    from ..schemas.items import Item
    from ..tasks.doctor import Result

_EXAMPLE_SEEDS = Path(__file__).parents[1] / "examples" / "word_problems.jsonl"


def doctor(
    usd: Annotated[float, typer.Option(min=0, metavar="DOLLARS", help="The most to spend on each model.")] = 0.5,
    config: options.ConfigFile = None,
    settings: options.Settings = None,
) -> None:
    """Put each role's real prompts to its model, and say what works and what to set. It costs a few cents."""
    from ..formats.config import load_config
    from ..tasks.doctor import check_models

    setup = load_config(options.require_config(config), settings or [])
    seed, log = _first_seed(setup), logging.getLogger("benchwright.llm")
    level = log.level
    log.setLevel(logging.ERROR)  # Its warnings are among the findings.
    try:
        checkups = asyncio.run(check_models(setup.config, seed, usd))
    finally:
        log.setLevel(level)
    if rows := [[checkup.model, *_cells(result)] for checkup in checkups for result in checkup.results]:
        print_table(["model", "role", "prompt", "result", "seconds", "tokens out", "thinking"], rows)
    for checkup in checkups:
        lines = [*(f"Fault: {text}" for text in checkup.faults), *(f"Note: {text}" for text in checkup.notes)]
        print(plain("\n  ".join([f"\n{checkup.model}: {'needs a fix' if checkup.faults else 'works'}", *lines])))
    spent = sum((checkup.spent for checkup in checkups), Spend())
    print(f"\nCalls: {spent.calls:,} ({spent.tokens:,} tokens), {cost(spent.usd, spent.calls, spent.unpriced)}.")
    if faulty := [checkup.model for checkup in checkups if checkup.faults]:
        raise BenchwrightError(plain(f"Fix {', '.join(faulty)}, and run `benchwright doctor` again."))
    print("Harder items take more thinking. A pilot measures it: `benchwright evolve --limit 20`, then `--estimate`.")


def _first_seed(setup: "Setup") -> "Item":
    from ..formats.items import read_items
    from ..schemas.settings.reading import Reading
    from .estimating import ordered_items

    source = setup.config.seeds
    if source and ("://" in source or Path(source).exists()):
        return ordered_items(None, setup)[0]
    print(plain(f"{f'There is no {source}' if source else 'No seeds are named'}, so a word problem stands in."))
    return read_items(str(_EXAMPLE_SEEDS), Reading.model_validate({})).items[0]


def _cells(result: "Result") -> list[str]:
    call = result.call
    figures = [call.seconds, call.output_tokens, call.reasoning_tokens] if call else [None] * 3
    shown = ["" if figure is None else f"{figure:,.{int(isinstance(figure, float))}f}" for figure in figures]
    return [result.role, result.prompt, result.outcome, *shown]


def register(app: typer.Typer) -> None:
    app.command()(doctor)
