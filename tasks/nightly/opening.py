"""What must hold before a night starts: its roles, its lock and its draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from typing import Any

from filelock import Timeout

from ...formats.config import Setup
from ...schemas.errors import BenchwrightError, InputError
from ...schemas.flows import FLOWS
from ...schemas.tables.releases import ReleaseRow
from ...schemas.tables.runs import CheckRow
from ...warehouse.store import Warehouse
from ..release import next_version
from ..runner.progress import say
from ..runner.run import Run
from .history import last_night, releases_of

_OUTAGES = ("failed_calls", "min_judges", "min_pool")


def without_barred(setup: Setup) -> Setup:
    """Any candidate may become private, so a barred model takes no part in evolving; the night scores it itself."""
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


@contextmanager
def only_night(warehouse: Warehouse, benchmark: str) -> Iterator[None]:
    """Keep every other night off the benchmark. The system frees the lock if its holder dies."""
    lock = warehouse.lock(f"night-{benchmark}")
    try:
        lock.acquire(timeout=1)
    except Timeout:
        raise BenchwrightError(
            f"Another night of {benchmark} is still running, so this one did nothing. `benchwright runs` shows it."
        ) from None
    try:
        yield
    finally:
        lock.release()


def draws_for(warehouse: Warehouse, benchmark: str) -> dict[str, Any]:
    """The labels that keep tonight's generations and anchor replies from being replays.

    An unfinished night's generations were paid for and never released, so tonight takes them over, unless a quality
    check stopped it. Anchors are always asked afresh.
    """
    releases = releases_of(warehouse, benchmark)
    last = releases[-1].run_id if releases else ""
    since = {run_id: warehouse.run(run_id) for run_id in takewhile(last.__lt__, reversed(warehouse.run_ids()))}
    unfinished = [run_id for run_id, row in since.items() if FLOWS[row.flow].continues and row.benchmark == benchmark]
    faulty = [run_id for run_id in unfinished if _failed_a_check(warehouse, run_id)]
    if unfinished:
        plan = "generates afresh, as a check stopped it" if unfinished[0] in faulty else "reuses what it paid for"
        say(f"Night {unfinished[0]} made no release. Tonight takes its place, and {plan}.")
    night = f"{benchmark}:{next_version(releases)}"
    return {"draw": f"{night}.{len(faulty)}", "anchor_draw": f"anchor:{night}.{len(unfinished)}"}


def _failed_a_check(warehouse: Warehouse, run_id: str) -> bool:
    return any(row.name not in _OUTAGES for row in warehouse.read(run_id, CheckRow, passed=[False], blocking=[True]))


def refuse_overtaken(run: Run) -> None:
    """An old night that was finished now would undo the later ones."""
    if run.read(ReleaseRow):
        return
    later = last_night(run.warehouse, releases_of(run.warehouse, run.config.name))
    if later and later.run_id not in run.lineage and later.created_at > run.warehouse.run(run.lineage[-1]).started_at:
        raise InputError(
            f"Night {run.id} cannot be carried on: a later night has made release {later.version}. "
            f"Start a new one with: {run.command('nightly')}"
        )
