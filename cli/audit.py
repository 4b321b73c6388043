"""`benchwright audit`."""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from . import options
from .launching import run_flow
from .wrapping import print_wrapped

if TYPE_CHECKING:
    from ..schemas.items import Item
    from ..schemas.tables.audit import SuspectRow
    from ..tasks.runner.run import Run

_FEW_MODELS = 5


def audit(
    target: Annotated[
        str, typer.Argument(metavar="RUN|ITEMS", help="A run, a file of responses, or a file of items for the pool.")
    ],
    judges: Annotated[bool, typer.Option("--judges", help="Put the top suspects to the config's judges.")] = False,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many suspects to print, and to judge.")] = 30,
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="Fit each value of this metadata apart.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model, where responses name none.")] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    limit: options.Limit = None,
    settings: options.Settings = None,
    column: options.Columns = None,
    kind: options.KindName = None,
    answer_base: options.AnswerBase = None,
) -> None:
    """Rank items by how likely they are to be broken, with a reason and a suggested key."""
    pairs = options.with_reading(settings, column, kind, answer_base)
    asking = {"judges": judges, "top": top, "by": by, "model": model, "limit": limit}
    run_flow("audit.audit", target, config=options.find_config(config), settings=pairs, warehouse=warehouse, **asking)


def summarise(run: "Run") -> None:
    from ..schemas.tables.audit import FindingRow, SuspectRow
    from ..tasks.audit.inputs import item_sets, items_of, subject_of
    from ..tasks.overrides import overrides_of
    from ..tasks.releases.sharing import private_among

    subject = subject_of(run.warehouse, run.id)
    suspects, items = run.read(SuspectRow), items_of(run.warehouse, subject)
    overrides = overrides_of(run.warehouse, run.config.name)
    waiting = [row for row in suspects if not (row.item_id in items and overrides.review(items[row.item_id]))]
    private = private_among(run.warehouse, list(items.values()))
    heard = {row.item_id for row in run.read(FindingRow)}
    for row in [row for row in waiting if row.item_id in heard] or waiting[: run.arguments["top"]]:
        if row.item_id in private:
            print(f"\n{row.rank:>3}. a private item (suspicion {min(row.suspicion, 0.99):.2f}); `review` shows it")
        else:
            _print_suspect(row, items.get(row.item_id))
    likely = sum(row.suspicion >= 0.5 for row in suspects)
    print(f"\nAudited {len(suspects):,} items: {likely:,} have a suspicion of 0.5 or more.")
    if decided := len(suspects) - len(waiting):
        print(f"A reviewer has decided {decided:,} of them, which are not shown.")
    if run.arguments["judges"]:
        broken, sound = (sum(row.confirmed is value for row in suspects) for value in (True, False))
        print(f"The judges heard {len(heard):,}: they confirmed {broken:,} as broken and cleared {sound:,}.")
        if broken:
            print("Later releases leave the confirmed items out, unless a reviewer accepts or re-keys them.")
    _print_caution(run, subject)
    query = f"sql \"from suspects where run_id = '{run.id}' order by rank\""
    print(f"All of them: {run.command(query)}")
    if items:
        print(f"Decide them: {run.command(f'review {subject}')}")
    if {"release", "seeds"} <= item_sets(run.warehouse, subject).keys():
        print("That reviews the release; add --seeds for the seeds.")


def _print_suspect(row: "SuspectRow", item: "Item | None") -> None:
    from ..tasks.prompting import keyed

    state = {True: ", confirmed", False: ", cleared", None: ""}[row.confirmed]
    print()
    print_wrapped(f"{row.rank:>3}. ", f"{row.item_id} (suspicion {min(row.suspicion, 0.99):.2f}{state})")
    if item:
        if item.context:
            print_wrapped("     context:   ", textwrap.shorten(item.context, 100, placeholder=" …"))
        print_wrapped("     item:      ", textwrap.shorten(item.question, 280, placeholder=" …"))
        print_wrapped("     key:       ", keyed(item))
        if row.suggested_answer:
            print_wrapped("     suggested: ", keyed(item, row.suggested_answer))
    print_wrapped("     why:       ", row.reason)


def _print_caution(run: "Run", subject: str) -> None:
    from ..schemas.tables.items import ResponseRow
    from ..tasks.audit.inputs import SCORED

    where = {"purpose": SCORED, "status": ["ok"]}
    models = len(run.warehouse.arrow(subject, ResponseRow, where=where, columns=["model"])[0].unique())
    if models < _FEW_MODELS:
        print(f"With answers from {models} model{'s' * (models != 1)}, a hard item and a broken one look much alike.")


def register(app: typer.Typer) -> None:
    app.command()(audit)
