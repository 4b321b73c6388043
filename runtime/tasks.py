"""What every flow shares: a run tied to the Prefect flow run, and each stage as a named task."""

import importlib
import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any
from uuid import UUID

from prefect import get_client, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import State
from prefect.runtime import flow_run
from prefect.states import Completed

from ..formats.config import Setup
from ..formats.env_file import load_keys
from ..schemas.errors import BenchwrightError, BudgetSpent
from ..schemas.flows import Flow
from ..tasks.releases.redaction import redacted
from ..tasks.runner.execute import FINISHED, Shard, current_attempt, describe, run_stage, work_here
from ..tasks.runner.lifecycle import attempting, open_warehouse, start_run
from ..tasks.runner.progress import Progress, say, summary, title
from ..tasks.runner.resume import reopen
from ..tasks.runner.run import Run, RunResult
from ..tasks.runner.stage import Stage, Tally
from ..tasks.runner.team_suites import team_suites
from ..warehouse.access import protect
from ..warehouse.store import Warehouse
from .artifacts import post_summary
from .cluster import work_on_cluster
from .deadline import deadline_of
from .notifications import notify

DEFAULT_WAREHOUSE = "benchwright-data"


def run_task(run: Run, stage: Stage) -> None:
    """Run a stage as a Prefect task, unless it is finished already."""
    previous = current_attempt(run, stage)
    if previous and previous.status in FINISHED:
        return
    deadline, outside = deadline_of(run), copy_context()
    spent: list[BudgetSpent] = []

    def workers(run: Run, shards: Sequence[Shard], progress: Progress) -> list[Tally]:
        if not (run.config.execution.dask and shards[0].ids):
            return work_here(run, shards, progress)
        # Submitted from outside this stage's task, which would otherwise be pickled along with its run.
        return outside.run(work_on_cluster, deadline, run, shards, progress)

    # The task takes no arguments: Prefect would walk through each of them, and the run holds live connections.
    @task(name=stage.name, task_run_name=title(stage.label, stage.batch), cache_policy=NO_CACHE, persist_result=False)
    def stage_task() -> State | None:
        try:
            with redact_errors(run):
                row = run_stage(run, deadline.imposed_on(stage) if deadline else stage, workers)
        except BudgetSpent as error:  # A night is meant to end this way, so the task is not shown as failed.
            spent.append(error)
            return Completed(name="OutOfBudget", message=str(error))
        get_run_logger().info("%s", " ".join(summary(row).split()))

    stage_task()
    if spent:
        raise spent[0]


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
    _best_effort("name the flow run", _name_flow_run, run)
    ours = False
    try:
        with attempting(run):
            ours = True
            if access := run.config.warehouse.access:
                protect(run.warehouse.root, access)
            load_keys(run.row.config_path)
            deadline_of(run)
            team_suites(run)
            importlib.import_module(f"..flows.{run.flow.module}", __package__).stages(run)
    finally:
        if ours:
            _best_effort("update the copies for other tools; try `benchwright refresh`", _refresh, run)
        if ours and run.row.status != "interrupted":
            _best_effort("send the notification", notify, run)
            _best_effort("post the summary to Prefect", post_summary, run)
            if run.flow.continues and not run.warehouse.remote:  # It reads every night, and the disk will not last.
                _best_effort("write the report", _write_report, run)
    return RunResult(run.id, run.row.status, str(run.warehouse.root))


def _name_flow_run(run: Run) -> None:
    if flow_run.id:
        with get_client(sync_client=True) as client:
            client.set_flow_run_name(UUID(flow_run.id), f"{run.row.benchmark} {run.id}")


def _refresh(run: Run) -> None:
    run.warehouse.refresh()


def _write_report(run: Run) -> None:
    from ..tasks.reporting.page import write_report

    write_report(run.warehouse, run.id)


def _best_effort(doing: str, step: Callable[[Run], object], run: Run) -> None:
    """A failed report or notification must not change how the run ends."""
    try:
        step(run)
    except Exception as error:
        logging.getLogger(__name__).warning("Could not %s (%s).", doing, type(error).__name__)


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
