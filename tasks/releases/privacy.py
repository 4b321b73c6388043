"""Keeping the private split private, and recording what has left the warehouse."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Literal

from ...formats.config import Setup
from ...schemas.config import Config
from ...schemas.errors import InputError
from ...schemas.flows import FLOWS
from ...schemas.tables.calls import CallRow
from ...schemas.tables.evolution import PlanRow
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import NightRow
from ...schemas.tables.releases import DisclosureRow, ReleasedItemRow, ReleaseRow
from ...schemas.tables.runs import RunRow, now
from ...warehouse.store import Warehouse
from ..edits import before_edits
from ..runner.run import Run
from ..scores import shuffled
from .history import current_of, record, releases_of
from .sharing import private_among, released_among


def without_barred(setup: Setup) -> Setup:
    """The config without the barred models: any candidate may become private. They are scored afterwards."""
    config = setup.config
    barred, roles = config.nightly.barred, config.roles
    for name in barred:
        if name not in config.models:
            raise InputError(f"nightly.barred names {name!r}, which is not in models ({', '.join(config.models)}).")
        if name == roles.generator or name in roles.judges:
            raise InputError(f"nightly.barred names {name!r}, but the generator and the judges see every item.")
    cast = {"pool": config.pool, "holdout": roles.holdout}
    allowed = {role: [name for name in names if name not in barred] for role, names in cast.items()}
    if config.pool and not allowed["pool"]:
        raise InputError("nightly.barred names the whole pool, so no model can probe the candidates.")
    return replace(setup, config=config.model_copy(update={"roles": roles.model_copy(update=allowed)}))


def share_for_evolve(warehouse: Warehouse, config: Config) -> float:
    """`evolve` keeps a private split if the config asks for one or bars a model, or the benchmark has had one."""
    settings = config.nightly
    asked = "private" in settings.model_fields_set or settings.barred
    return settings.private if asked or any(row.private_items for row in releases_of(warehouse, config.name)) else 0


def private_share(run: RunRow) -> float:
    return run.config["nightly"]["private"] if FLOWS[run.flow].continues else run.arguments.get("private", 0)


def with_split(
    run: Run,
    kept: Sequence[ReleasedItemRow],
    new: Sequence[ReleasedItemRow],
    size: int,
    overdue: Sequence[str] = (),
) -> list[ReleasedItemRow]:
    """The items, with new ones made private until `size` are. The `overdue` stay private only to fill a gap."""
    private = {row.id for row in kept if row.private} - set(overdue)
    if size:
        # A rerun, or a run that replays another, can come to an item that is already private, public or shown.
        asked = before_edits(run.warehouse, run.config.name, new)
        private |= private_among(run.warehouse, asked)
        known = released_among(run.warehouse, asked)
        out = {name for name, matches in known.items() if any(match.status == "public" for match in matches)}
        free = {row.id for row in new} - private - out - _sent_to_barred(run)
        private.update([*shuffled(free, run.config), *overdue][: max(0, size - len(private))])
    rows = sorted([*kept, *new], key=lambda row: (row.seed_id, row.id))
    return [row.model_copy(update={"private": row.id in private}) for row in rows]


def _sent_to_barred(run: Run) -> set[str]:
    """The ids that a barred model was asked since the current release, which can no longer become private."""
    if not (barred := run.config.nightly.barred):
        return set()
    warehouse, current = run.warehouse, current_of(releases_of(run.warehouse, run.config.name))
    runs = [run_id for run_id in warehouse.run_ids() if run_id >= min(run.id, current.run_id if current else "")]
    tables = (warehouse.arrow(run_id, CallRow, where={"model": barred}, columns=["subject"]) for run_id in runs)
    return {subject for table in tables for subject in table["subject"].to_pylist()}


def private_seeds(warehouse: Warehouse, run_id: str) -> set[str]:
    """The seeds of a run whose items, candidates, replies and verdicts must not be shown unless asked for."""
    runs = [run_id, *(other for row in warehouse.read(run_id, NightRow) for other in (row.base_run, row.current_run))]
    where = {"private": [True]}
    private = (
        warehouse.arrow(other, ReleasedItemRow, where=where, columns=["seed_id"]) for other in filter(None, runs)
    )
    seeds = {seed_id for table in private for seed_id in table["seed_id"].to_pylist()}
    if private_share(warehouse.run(run_id)) and not warehouse.read(run_id, ReleaseRow):
        seeds |= {row.seed_id for row in warehouse.read(run_id, PlanRow)}  # Any of them may yet become private.
    return seeds


def hidden_ids(warehouse: Warehouse, run_id: str, withheld: set[str]) -> set[str]:
    """`withheld` and the run's private items, with the seeds and sibling items that would say what they ask."""
    ids = private_seeds(warehouse, run_id) | withheld
    released = warehouse.arrow(run_id, ReleasedItemRow, columns=["id", "seed_id", "parts"]).to_pylist()
    related = ({row["id"], *(row["parts"] or [row["seed_id"]])} for row in released)
    return ids.union(*(names for names in related if names & ids))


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
    """Mark released items as exposed, so that the next nights replace them."""
    at = now()
    rows = [DisclosureRow(benchmark=benchmark, item_id=id_, how=how, detail=detail, disclosed_at=at) for id_ in ids]
    record(warehouse, "export" if how == "exported" else "flag", DisclosureRow, rows)
