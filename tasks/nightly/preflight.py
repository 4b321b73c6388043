"""What must hold before a night starts: its lock and its draws."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

from filelock import Timeout

from ...schemas.errors import BenchwrightError, InputError
from ...schemas.flows import FLOWS
from ...schemas.tables.runs import CheckRow
from ...warehouse.store import Warehouse
from ..releases.history import later_night, next_version, releases_of
from ..runner.progress import say
from ..runner.run import Run
from ..scores import PURPOSE

OUTAGES = ("failed_calls", "min_judges", "min_pool")
"""The checks that fail when providers do, whatever the items are like."""


@contextmanager
def only_night(warehouse: Warehouse, benchmark: str) -> Iterator[None]:
    """Lock the benchmark against other nights. The system frees the lock if its holder dies."""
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


def draws_for(warehouse: Warehouse, benchmark: str, suffix: str | None = None) -> dict[str, Any]:
    """The labels that keep tonight's generations and replies from being replays.

    An unfinished night's generations were paid for and never released, so tonight takes them over, unless a quality
    check stopped it. Anchors are always asked afresh. A night whose id ends in `suffix` is this one, in a Retry.
    """
    releases = releases_of(warehouse, benchmark)
    last = releases[-1].run_id if releases else ""
    since = {run_id: warehouse.run(run_id) for run_id in takewhile(last.__lt__, reversed(warehouse.run_ids()))}
    unfinished = [run_id for run_id, row in since.items() if FLOWS[row.flow].continues and row.benchmark == benchmark]
    faulty = [run_id for run_id in unfinished if _failed_a_check(warehouse, run_id)]
    if unfinished and not unfinished[0].endswith(f"-{suffix}"):
        plan = "generates afresh, as a check stopped it" if unfinished[0] in faulty else "reuses what it paid for"
        say(f"Night {unfinished[0]} made no release. Tonight takes its place, and {plan}.")
    night = f"{benchmark}:{next_version(releases)}"
    # As a rule the anchors have the label of tonight's scores, so an item that serves as both is paid for once.
    return {"draw": f"{night}.{len(faulty)}", "anchor_draw": f"{PURPOSE}:{night}.{len(unfinished)}"}


def _failed_a_check(warehouse: Warehouse, run_id: str) -> bool:
    return any(row.name not in OUTAGES for row in warehouse.read(run_id, CheckRow, passed=[False], blocking=[True]))


def require_latest(run: Run) -> None:
    """Refuse to finish or redo an old night, which would undo the later ones."""
    if later := later_night(run):
        raise InputError(
            f"Night {run.id} cannot be carried on: a later night has made release {later.version}. "
            f"Start a new one with: {run.command('nightly')}"
        )
