"""What every flow shares: a run tied to the Prefect flow run, and each stage as a named task."""

import importlib
from collections.abc import Mapping
from typing import Any

from prefect import get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.runtime import flow_run

from ..formats.config import Setup
from ..tasks.runner.execute import FINISHED, current_attempt, run_stage
from ..tasks.runner.lifecycle import attempting, start_run
from ..tasks.runner.progress import say, summary, title
from ..tasks.runner.resume import reopen
from ..tasks.runner.run import Run, RunResult
from ..tasks.runner.stage import Stage
from ..warehouse.store import Warehouse
from . import module_of

DEFAULT_WAREHOUSE = "benchwright-data"


def do(run: Run, stage: Stage) -> None:
    """Run a stage as a Prefect task, unless it is finished already."""
    previous = current_attempt(run, stage)
    if previous and previous.status in FINISHED:
        return

    # The task takes no arguments: Prefect would walk through each of them, and the run holds live connections.
    @task(name=stage.name, task_run_name=title(stage.label, stage.batch), cache_policy=NO_CACHE, persist_result=False)
    def stage_task() -> None:
        get_run_logger().info("%s", summary(run_stage(run, stage)))

    stage_task()


def own_suffix() -> str | None:
    """Ends the id of a run that this Prefect flow run starts, so that Prefect's Retry finds it again."""
    return str(flow_run.id)[-8:] if flow_run.id else None


def retried_run(warehouse: Warehouse) -> Run | None:
    suffix = own_suffix()
    begun = [run_id for run_id in warehouse.run_ids() if run_id.endswith(f"-{suffix}")]
    return reopen(warehouse, begun[-1], suffix=suffix) if begun else None


def launch(flow: str, setup: Setup, warehouse: str, arguments: Mapping[str, Any]) -> RunResult:
    """Start a run of `flow` and see it through. `arguments` are stored, and must hold absolute paths."""
    store = Warehouse.create(warehouse)
    return carry_out(retried_run(store) or start_run(store, flow, setup, arguments, suffix=own_suffix()))


def carry_out(run: Run) -> RunResult:
    """Call the `stages(run)` of the run's flow."""
    say(f"Run {run.id}")
    with attempting(run):
        importlib.import_module(f".{module_of(run.row.flow)}", __package__).stages(run)
    return RunResult(run.id, run.row.status, str(run.warehouse.root))
