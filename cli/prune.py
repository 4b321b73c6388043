"""`benchwright prune`."""

import re
from typing import Annotated

import typer

from ..schemas.errors import InputError
from . import options, verify


def prune(
    older_than: Annotated[str, typer.Option(metavar="TIME", help="Prune the runs that ended this long ago.")] = "90d",
    unfinished: Annotated[
        bool, typer.Option("--unfinished", help="Also failed and stopped runs, whose rerun then pays again.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")] = False,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
) -> None:
    """Drop the text of old prompts, replies and traces for good. Costs, grades, scores, items and evidence stay."""
    from ..schemas.settings.operations import duration
    from ..schemas.tables.runs import now
    from ..warehouse import pruning
    from ..warehouse.store import Warehouse

    if re.search(r"\d ?m\b", older_than, re.IGNORECASE):  # Read as minutes, `6m` for six months would prune it all.
        raise InputError(f"--older-than {older_than} could mean minutes or months. Give days, such as 180d.")
    try:
        before = now() - duration(older_than)
    except ValueError as error:
        raise InputError(f"--older-than {error}.") from None
    pruned = pruning.prune(Warehouse(warehouse), before, unfinished=unfinished, dry_run=dry_run)
    when = f"ended before {before:%Y-%m-%d %H:%M} UTC"
    if pruned.runs:
        size = f"{pruned.size / 1e6:,.1f} MB" if pruned.size >= 1e5 else f"{pruned.size / 1e3:.0f} kB"
        verb = "Would drop" if dry_run else "Dropped"
        print(f"{verb} {size} of text from {_runs(pruned.runs)} that {when}.")
        print("A later run that asks the same questions pays for them again.")
    else:
        print(f"No finished run that {when} has text left to drop.")
    if pruned.unfinished:
        print(f"Left {_runs(pruned.unfinished)} whole for a rerun to finish; --unfinished prunes those too.")
    for path in pruned.kept:
        print(
            f"{path} still holds some of that text, and may hold someone's work. Delete it when you are done with it."
        )


def _runs(count: int) -> str:
    return f"{count:,} run{'s' * (count != 1)}"


def register(app: typer.Typer) -> None:
    app.command()(prune)
    verify.register(app)
