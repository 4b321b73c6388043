"""Keeping the private split private, and recording what has left the warehouse."""

from collections.abc import Collection, Iterable
from typing import Literal

from ...schemas.errors import InputError
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import NightRow, QueueRow
from ...schemas.tables.releases import DisclosureRow, ReleasedItemRow, ReleaseRow
from ...schemas.tables.runs import now
from ...warehouse.store import Warehouse
from ..runner.run import Run
from ..sharing import private_among
from .history import record


def private_before(warehouse: Warehouse, night: NightRow) -> list[ReleasedItemRow]:
    """The items that were private when the night began."""
    runs = filter(None, {night.base_run, night.current_run})
    return [row for run_id in runs for row in warehouse.read(run_id, ReleasedItemRow, private=[True])]


def private_seeds(warehouse: Warehouse, run_id: str) -> set[str]:
    """The seeds of a night whose items, candidates, replies and verdicts must not be shown unless asked for."""
    nights = warehouse.read(run_id, NightRow)
    if not nights:
        return set()
    private = [*warehouse.read(run_id, ReleasedItemRow, private=[True]), *private_before(warehouse, nights[0])]
    seeds = {row.seed_id for row in private}
    if not warehouse.read(run_id, ReleaseRow) and warehouse.run(run_id).config["nightly"]["private"]:
        seeds |= {row.seed_id for row in warehouse.read(run_id, QueueRow)}  # Any of them may yet become private.
    return seeds


def refuse_barred(run: Run, models: Collection[str]) -> None:
    """Stop a run that would send private items to a barred model. A night and a placing leave them out instead."""
    barred = [name for name in models if name in run.config.nightly.barred]
    if barred and not run.flow.sees_private and (ids := private_among(run.warehouse, run.read(ItemRow))):
        raise InputError(
            f"{len(ids):,} of these items are private, and nightly.barred names {', '.join(barred)}. "
            "Use the public items, or leave the barred models out of the roles."
        )


def disclose(
    warehouse: Warehouse, benchmark: str, ids: Iterable[str], how: Literal["exported", "flagged"], detail: str | None
) -> None:
    """Mark released items as exposed, so that the next night replaces them."""
    at = now()
    rows = [DisclosureRow(benchmark=benchmark, item_id=id_, how=how, detail=detail, disclosed_at=at) for id_ in ids]
    record(warehouse, "export" if how == "exported" else "flag", DisclosureRow, rows)
