"""How a flow ends in Prefect: a short state, a name for it, and a summary even after a crash."""

import inspect
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast
from uuid import UUID

from prefect import Flow, flow, get_client
from prefect.client.schemas import FlowRun, State
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.runtime import deployment
from prefect.runtime import flow_run as current
from prefect.states import Cancelled, Crashed, Failed

from ..schemas.errors import BenchwrightError, InputError, ReleaseHeld
from ..tasks.runner.lifecycle import holding
from ..tasks.runner.run import Run
from ..warehouse.store import Warehouse
from .artifacts import STATE_NAMES, WAREHOUSE_LABEL, flow_runs_of, post_ending, post_refusal, post_start, rename_state
from .logs import CURRENT_RUN, is_watched, log
from .notifications import last_stage, portable

P = ParamSpec("P")
R = TypeVar("R")
Hook = Callable[[Flow[..., Any], FlowRun, State], None]

_FIELDS = {
    "config": "The path of the config file, on the worker. It is read afresh each time.",
    "settings": "Changes to the config for this run alone, such as `budget.usd=40`.",
    "warehouse": "Where all runs are kept: a folder on the worker, or an address such as `s3://bucket/prefix`.",
    "limit": "Take only so many items, as a pilot. The full run reuses its replies.",
}
"""Help for the parameters that most flows have. A flow's docstring describes its own, under `Args:`."""
_state_names: dict[str, str] = {}
"""By flow run, for the hook that follows its end."""


def benchwright_flow(
    name: str, *, on_failure: Sequence[Hook] = (), on_crashed: Sequence[Hook] = ()
) -> Callable[[Callable[P, R]], Flow[P, R]]:
    """Prefect's `flow`, with help for each field of its form, and the endings that this module gives."""

    def make(function: Callable[P, R]) -> Flow[P, R]:
        @wraps(function)
        def ending_plainly(*arguments: P.args, **options: P.kwargs) -> R:
            # Dask pickles this closure by value, so it must name nothing that cannot be pickled.
            return _run_flow(function, *arguments, **options)

        description, _, own = (inspect.getdoc(function) or "").partition("\n\nArgs:")
        fields = [field for field in inspect.signature(function).parameters if f"\n    {field}:" not in own]
        shared = "".join(f"\n    {field}: {_FIELDS[field]}" for field in fields if field in _FIELDS)
        ending_plainly.__doc__ = f"{description}\n\nArgs:{own}{shared}"
        return flow(
            name=name,
            description=description,
            on_completion=[name_state],
            on_failure=[name_state, *on_failure],
            on_crashed=[close_run, *on_crashed],
            on_cancellation=[close_run],
        )(ending_plainly)

    return make


def _run_flow(function: Callable[P, R], /, *arguments: P.args, **options: P.kwargs) -> R:
    before = CURRENT_RUN.set(None)
    try:
        return function(*arguments, **options)
    except BenchwrightError as error:
        if not is_watched():
            raise
        return cast(R, _failed(error))  # The caller still gets the error, and the log no traceback.
    finally:
        CURRENT_RUN.reset(before)


def _failed(error: BenchwrightError) -> State:
    """The UI cuts a state's message short, so that is one sentence, and the log has it all."""
    run = CURRENT_RUN.get()
    retry = "\nThe flow run's Retry button does what `rerun` does." * bool(run and deployment.id)
    if isinstance(error, ReleaseHeld):
        _state_names[current.id] = STATE_NAMES["held"]
    if not (run and run.row.error):
        with best_effort("post the summary to Prefect"):
            post_refusal(str(error))
        return Failed(message=str(error), data=error)
    log.error("%s", portable(run, str(error)) + retry)
    cause = re.sub(r"^Run \S+ [^.]*\. ", "", str(error))
    first = re.split(r"(?<=\.)\s", cause, maxsplit=1)[0]
    return Failed(message=first if isinstance(error, ReleaseHeld) else f"{last_stage(run)}: {first}", data=error)


@contextmanager
def best_effort(doing: str) -> Iterator[None]:
    """A failed report or notification must not change how the run ends."""
    try:
        yield
    except Exception as error:
        logging.getLogger(__name__).warning("Could not %s (%s).", doing, type(error).__name__)


def show_ending(run: Run) -> None:
    if is_watched() and (name := post_ending(run, UUID(current.id))):
        _state_names[current.id] = name


def name_state(flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    if name := _state_names.pop(str(flow_run.id), None):
        with get_client(sync_client=True) as client:
            rename_state(client, flow_run.id, state, name)


def close_run(flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    """Prefect's hook for a crash or a cancel. If the process is dead, the worker calls it in another."""
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(flow_run.id)
    # The errors mean that no run began, its disk is gone, or another process has taken it up.
    with best_effort("post the summary to Prefect"), suppress(InputError, KeyError):
        store = Warehouse(str((flow_run.labels or {})[WAREHOUSE_LABEL]))
        run = Run(store, store.find_run(flow_run.name))
        if run.row.status == "running":
            with holding(store, run.id):
                run.journal.seal()  # Its last replies count in the cost.
            post_ending(run, flow_run.id)
    # Last, since a busy server is late in recording that a task has begun.
    end_tasks([flow_run.id], Crashed() if state.is_crashed() else Cancelled())


def end_tasks(flow_run_ids: Sequence[UUID], state: State) -> None:
    """A killed process leaves its task running for ever."""
    with get_client(sync_client=True) as client:
        for task_run in client.read_task_runs(
            flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": flow_run_ids}}),
            task_run_filter=TaskRunFilter.model_validate({"state": {"type": {"any_": ["PENDING", "RUNNING"]}}}),
        ):
            client.set_task_run_state(task_run.id, state.fresh_copy(), force=True)


def show_start(run: Run) -> None:
    """Also ends the tasks of earlier attempts whose machine died, so that no hook ran."""
    if not is_watched():
        return
    post_start(run)
    with get_client(sync_client=True) as client:
        end_tasks([flow_run.id for flow_run in flow_runs_of(client, run.id)], Crashed())
