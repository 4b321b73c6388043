"""What every flow shares: a run tied to the Prefect flow run, and each stage as a named task."""

import importlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State
from prefect.runtime import flow_run
from prefect.states import Completed, Failed

from ..formats.config import Setup
from ..formats.env_file import load_keys
from ..schemas.errors import BenchwrightError, BudgetSpent, GateFailed, ReleaseHeld
from ..schemas.flows import Flow
from ..tasks.releases.publish import announce
from ..tasks.releases.redaction import redacted
from ..tasks.reporting.results import Results
from ..tasks.runner.execute import FINISHED, Shard, current_attempt, describe, run_stage, work_here
from ..tasks.runner.lifecycle import attempting, open_warehouse, start_run
from ..tasks.runner.progress import Progress, say, title
from ..tasks.runner.resume import reopen
from ..tasks.runner.run import Run, RunResult
from ..tasks.runner.stage import Stage, Tally
from ..tasks.runner.team_suites import team_suites
from ..warehouse.access import protect
from ..warehouse.store import Warehouse
from .artifacts import STATE_NAMES
from .cluster import work_on_cluster
from .deadline import deadline_of
from .endings import best_effort, show_ending, show_start
from .logs import CURRENT_RUN, is_watched, log
from .notifications import notify
from .progress import log_stage, showing_progress

DEFAULT_WAREHOUSE = "benchwright-data"


def run_task(run: Run, stage: Stage) -> None:
    """Run a stage as a Prefect task, unless it is finished already."""
    previous = current_attempt(run, stage)
    if previous and previous.status in FINISHED:
        return
    deadline, outside = deadline_of(run), copy_context()

    def workers(run: Run, shards: Sequence[Shard], progress: Progress) -> list[Tally]:
        with showing_progress(run, progress, len(shards)):
            if not (run.config.execution.dask and shards[0].ids):
                return work_here(run, shards, progress)
            # Submitted from outside this stage's task, which would otherwise be pickled along with its run.
            return outside.run(work_on_cluster, deadline, run, shards, progress)

    def work() -> State:
        row = run_stage(run, deadline.imposed_on(stage) if deadline else stage, workers)
        log_stage(run, row)
        return Completed(name="Degraded") if row.status == "degraded" else Completed()

    _next_task(run, stage.name, title(stage.label, stage.batch), work)


def _show_kept(run: Run) -> None:
    """The stages that an earlier attempt finished, as cached tasks."""
    for row in run.warehouse.stages(run.id) if is_watched() else ():
        if row.status in FINISHED:
            _next_task(run, row.stage.partition("-")[0], title(row.stage, row.batch), lambda: Completed(name="Cached"))


def publish_task(run: Run) -> None:
    """The last task of a run that makes a release. It fails if that is held."""

    def work() -> State:
        announce(run)
        release = Results(run.warehouse, run.id).release
        return Completed(name=STATE_NAMES[release.status if release else "published"])

    if is_watched():
        _next_task(run, "publish", "publish", work)
    else:
        announce(run)


def _next_task(run: Run, name: str, run_name: str, work: Callable[[], State]) -> None:
    """Do `work` in a task that follows the run's last one. An error is raised outside it, so that it is logged once."""
    errors: list[Exception] = []

    # The task takes no arguments: Prefect would walk through each of them, and the run holds live connections.
    @task(name=name, task_run_name=run_name, cache_policy=NO_CACHE, persist_result=False)
    def stage_task() -> State:
        try:
            with redact_errors(run):
                return work()
        except Exception as error:
            errors.append(error)
            if isinstance(error, BudgetSpent):  # A night is meant to end this way, so it is not shown as failed.
                log.warning("%s", error)
                return Completed(name=STATE_NAMES["out-of-budget"])
            ending = "held" if isinstance(error, ReleaseHeld) else "stopped-by-check" * isinstance(error, GateFailed)
            return Failed(name=STATE_NAMES.get(ending, "Failed"), message="The flow run's log has the cause.")

    state = stage_task(return_state=True, wait_for=run.memo.get(_next_task))
    if state.is_completed():
        run.memo[_next_task] = [state]
    if errors:
        raise errors[0]
    if not state.is_completed():
        raise BenchwrightError(f"Prefect did not run the task {run_name}: it is {state.name}. {state.message}")


def own_suffix() -> str | None:
    """Ends the id of a run that this Prefect flow run starts, so that Prefect's Retry finds it again."""
    return str(flow_run.id)[-8:] if flow_run.id else None


def retried_run(warehouse: Warehouse) -> Run | None:
    suffix = own_suffix()
    begun = [run_id for run_id in warehouse.run_ids() if run_id.endswith(f"-{suffix}")]
    return reopen(warehouse, begun[-1], suffix=suffix) if begun else None


def launch(flow: Flow, setup: Setup, warehouse: str, arguments: Mapping[str, Any]) -> RunResult:
    """Start a run of `flow` and see it through. `arguments` are stored, and must hold absolute paths."""
    store = open_warehouse(warehouse, setup)
    return execute_run(retried_run(store) or start_run(store, flow.name, setup, arguments, suffix=own_suffix()))


def execute_run(run: Run) -> RunResult:
    """Call the `stages(run)` of the run's flow, and tell how it ended."""
    say(f"Run {run.id}")
    ours = False
    try:
        with attempting(run):
            ours = True
            CURRENT_RUN.set(run)
            with best_effort("show the run in Prefect"):
                show_start(run)
                _show_kept(run)
            if access := run.config.warehouse.access:
                protect(run.warehouse.root, access)
            load_keys(run.row.config_path)
            deadline_of(run)
            team_suites(run)
            importlib.import_module(f"..flows.{run.flow.module}", __package__).stages(run)
    finally:
        if ours:
            _tell_ending(run)
    return RunResult(run.id, run.row.status, str(run.warehouse.root))


def _tell_ending(run: Run) -> None:
    # A cancelled process has only seconds left, so what people read comes first.
    if run.row.status != "interrupted":
        with best_effort("send the notification"):
            notify(run)
    with best_effort("post the summary to Prefect"):
        show_ending(run)
    with best_effort("update the copies for other tools; try `benchwright refresh`"):
        run.warehouse.refresh()
    # The report reads every night, and a remote warehouse's disk will not last.
    if run.flow.continues and run.row.status != "interrupted" and not run.warehouse.remote:
        from ..tasks.reporting.page import write_report

        with best_effort("write the report"):
            write_report(run.warehouse, run.id)


@contextmanager
def redact_errors(run: Run) -> Iterator[None]:
    """An error that quotes an item leaves the block reworded, and without the chain that Prefect would log."""
    try:
        yield
    except BudgetSpent:
        raise
    except Exception as error:
        said = describe(error)
        if (safe := redacted(run, said)) == said:
            raise error from None
        kind = type(error) if isinstance(error, BenchwrightError) else BenchwrightError
        raise kind(safe).with_traceback(error.__traceback__) from None
