"""Starting a run, and recording how each attempt at it ends."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any
from uuid import uuid4

from filelock import Timeout

from ...formats.config import Setup
from ...formats.env_file import load_keys
from ...schemas.errors import BenchwrightError, InputError, ReleaseHeld
from ...schemas.plugins import load_plugins, plugin_hashes
from ...schemas.tables.runs import RunRow, RunStatus, now
from ...warehouse.store import Warehouse
from ..grading_judges import grader_digest
from ..prompting import prompt_hashes
from .execute import describe, status_of
from .reuse import CARRIES_ON, runs_to_carry_on
from .run import Run

_KEPT = "Finished stages and paid replies are kept."


def new_run_id(suffix: str | None = None) -> str:
    """Sorts by time, to the millisecond."""
    moment = now()
    return f"{moment:%Y%m%d-%H%M%S}{moment.microsecond // 1000:03}-{suffix or uuid4().hex[:8]}"


def open_warehouse(warehouse: str, setup: Setup) -> Warehouse:
    """For a run of this config. The store's credentials may be in the `.env` beside it."""
    load_keys(setup.path)
    return Warehouse.create(warehouse, setup.config.remote)


def start_run(
    warehouse: Warehouse, flow: str, setup: Setup, arguments: Mapping[str, Any], *, suffix: str | None = None
) -> Run:
    run_id = new_run_id(suffix)
    load_plugins(setup.config.plugins, setup.path)
    row = RunRow(
        benchmark=setup.config.name,
        flow=flow,
        status="running",
        started_at=now(),
        config=setup.config.model_dump(mode="json"),
        config_path=setup.path,
        config_file=setup.file,
        arguments={**arguments, CARRIES_ON: runs_to_carry_on(warehouse, flow, setup.config.name, arguments)},
        former_models={},
        fresh={},
        random_seed=setup.config.random_seed,
        prompt_hashes=prompt_hashes() | plugin_hashes(setup.config.plugins) | {"grader": grader_digest(setup.config)},
        package_version=version("benchwright"),
    )
    warehouse.save_run(run_id, row)
    return Run(warehouse, run_id)


@contextmanager
def holding(warehouse: Warehouse, run_id: str) -> Iterator[None]:
    """Lock the run against other processes."""
    lock = warehouse.run_lock(run_id)
    try:
        lock.acquire(timeout=1)  # `runs` takes the lock for an instant to see whether the run is alive.
    except Timeout:
        raise InputError(f"Run {run_id} is still running in another process.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def attempting(run: Run) -> Iterator[None]:
    """Record how the block ends. An error leaves with the stage, the cause and the command that carries on."""
    with holding(run.warehouse, run.id):
        try:
            if run.row.status != "running":
                _save(run, "running")
            load_plugins(run.config.plugins, run.row.config_path)
            run.journal.seal()  # What a killed attempt bought joins `calls`, and counts against the budget.
            if run.warehouse.remote:
                run.warehouse.settle_calls()  # So does what dead workers left in the store.
            yield
        except BaseException as error:
            with suppress(OSError):
                _save(run, status_of(error), describe(error))
            if isinstance(error, ReleaseHeld):  # It says what to do itself.
                raise
            if not isinstance(error, BenchwrightError | OSError):
                error.add_note(f"{_KEPT} {next_step(run)}")
                raise
            kind = type(error) if isinstance(error, BenchwrightError) else BenchwrightError
            raise kind(_explain(run, error)) from error
        else:
            statuses = {stage.status for stage in run.warehouse.stages(run.id)}
            _save(run, "partial" if "waiting" in statuses else "degraded" if "degraded" in statuses else "done")
        finally:
            run.close()


def _explain(run: Run, error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    last = [stage for stage in run.warehouse.stages(run.id) if stage.status != "pending"][-1:]
    where = f" at stage {last[0].stage}" if last and last[0].status in ("failed", "stopped", "waiting") else ""
    return f"Run {run.id} {status_of(error)}{where}. {describe(error)}\n{_KEPT} {next_step(run)}"


def next_step(run: Run) -> str:
    """What the user can do about a run that is not done, ending in the command."""
    statuses = {stage.status for stage in run.warehouse.stages(run.id)}
    caps = run.config.budget.model_dump(exclude_none=True)
    if run.row.status in ("partial", "stopped") and "waiting" in statuses and "stopped" not in statuses and caps:
        left = run.budget_left()
        tightest = min(caps, key=lambda name: getattr(left, name) / (caps[name] or 1))
        return f"Raise the budget and carry on with: {run.command(f'rerun {run.id} --set budget.{tightest}=MORE')}"
    lead = {
        "degraded": "Fill the gaps with",
        "stopped": "Fix the cause, or change the limit in the config, and carry on with",
    }
    return f"{lead.get(run.row.status, 'Carry on with')}: {run.command(f'rerun {run.id}')}"


def held_advice(run: Run) -> str:
    rerun = run.command(f"rerun {run.id}")
    return f"If the limit is too strict, change nightly.hold in the config and judge the same items again with: {rerun}"


def status_now(run: Run) -> RunStatus:
    """A killed run cannot record its end."""
    killed = run.row.status == "running" and not run.warehouse.is_working(run.id)
    return "interrupted" if killed else run.row.status


def _save(run: Run, status: RunStatus, error: str | None = None) -> None:
    ending = {"status": status, "error": error, "finished_at": None if status == "running" else now()}
    run.row = run.row.model_copy(update=ending)
    run.warehouse.save_run(run.id, run.row)
