"""Reading a run's items, and making sure of its models before anything is paid for."""

from collections.abc import Sequence
from functools import partial

from ..formats.items import BadRow, read_items
from ..schemas.errors import InputError
from ..schemas.items import Item
from ..schemas.kinds import KINDS
from ..schemas.tables.base import Row
from ..schemas.tables.items import ItemRow
from ..schemas.tables.runs import SetAsideRow
from ..warehouse.suites import Gate
from .overrides import Overrides, reviews_of
from .releases.privacy import refuse_barred
from .releases.sharing import corrected
from .runner.progress import say
from .runner.stage import Context, Stage
from .solving import solver_messages

_SHOWN_BAD_ROWS = 5


def item_rows(items: Sequence[Item], item_set: str) -> list[Row]:
    return [ItemRow(**vars(item), item_set=item_set) for item in items]


def set_aside(context: Context, bad_rows: Sequence[BadRow], notes: Sequence[str] = ()) -> list[Row]:
    """Report what a reader could not use, and return the rows that record it."""
    for line in (*notes, *(f"Set aside {row}" for row in bad_rows[:_SHOWN_BAD_ROWS])):
        say(line)
    if len(bad_rows) > _SHOWN_BAD_ROWS:
        say(f"… and {len(bad_rows) - _SHOWN_BAD_ROWS:,} more; the `set_aside` table has them all.")
    return [SetAsideRow(stage=context.stage.label, place=r.place, reason=r.reason, content=r.raw) for r in bad_rows]


def bad_rows_gate(context: Context, good: type[Row] = ItemRow) -> list[Gate]:
    bad = len(context.column(SetAsideRow, "stage", stage=[context.stage.label]))
    flags = [True] * bad + [False] * context.arrow(good, list(good.model_fields)[:1]).num_rows
    query = "select place, reason from set_aside where run_id = '{run}'"
    return [
        Gate("bad_rows", flags, context.config.gates.bad_rows, "Too many rows cannot be read.", "gates.bad_rows", query)
    ]


def _as_reviewed(context: Context, items: list[Item]) -> list[Item]:
    """No model is marked against a key that a reviewer of this benchmark found wrong."""
    kept, changes = corrected(items, Overrides(reviews_of(context.run.warehouse, context.config.name)), {})
    if not kept:
        raise InputError("Reviewers have rejected every one of these items, so there is nothing to ask.")
    if changes.rekeyed or changes.left_out:
        say(f"Reviewers have re-keyed {len(changes.rekeyed):,} of these items and rejected {len(changes.left_out):,}.")
    return kept


async def _ingest(item_set: str, context: Context) -> list[Row]:
    found = read_items(context.run.arguments["source"], context.config.read)
    for name in {item.kind for item in found.items}:
        if fault := KINDS[name].fault():
            raise InputError(f"This machine cannot grade items of the kind {name}: {fault}")
    solver_messages(found.items[0], context.config.solver)  # A faulty template should fail before any call.
    items = _as_reviewed(context, found.items) if context.run.flow.scores_as_given else found.items
    return [*item_rows(items, item_set), *set_aside(context, found.bad_rows, found.notes)]


def ingest(item_set: str) -> Stage:
    """Reads the run's `source` argument into `items`."""
    return Stage("ingest", (ItemRow, SetAsideRow), partial(_ingest, item_set), gates=bad_rows_gate)


async def _connect(names: Sequence[str], context: Context) -> list[Row]:
    refuse_barred(context.run, names)
    await context.run.client.preflight(names)
    return []


def connect(*names: str | None) -> Stage:
    """Checks the models' keys and endpoints, and starts the local ones."""
    return Stage("connect", (), partial(_connect, list(dict.fromkeys(filter(None, names)))))
