"""The `rerun` flow."""

from contextlib import ExitStack
from typing import Annotated, Literal
from uuid import UUID

from prefect import get_client
from prefect.runtime import flow_run
from pydantic import Field

from ..formats.config import benchmark_of, parse_settings
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, execute_run, own_suffix
from ..tasks.nightly.preflight import only_night, require_latest
from ..tasks.runner.progress import say
from ..tasks.runner.resume import latest_successor, reopen
from ..tasks.runner.run import Run, RunResult
from ..warehouse.linking import locate
from ..warehouse.store import Warehouse

# Labels on the Prefect flow run, by which its Retry knows what the earlier tries did.
_RUN, _REOPENED = "benchwright.run", "benchwright.reopened"
StageName = Literal[
    "ingest", "connect", "carry", "ask_anchors", "ask_again", "drift", "ask_pool", "ask_carried", "retire", "hold_back",
    "plan", "ability", "baseline", "generate", "verify", "probe", "judge", "select", "choose", "measure", "replace",
    "ask_new", "score", "link", "release",
]  # fmt: skip
"""A night's stages, which the form offers."""


@benchwright_flow("benchwright-rerun")
def rerun(
    run: str = "latest",
    *,
    from_stage: Annotated[StageName, Field(title="Choose")] | Annotated[str, Field(title="Type")] | None = None,
    fresh: bool = False,
    benchmark: str | None = None,
    config: str | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Carry a run on from what is stored, or redo it from a stage.

    Args:
        run: The run's name as the UI shows it, a unique part of its id, or `latest`.
        from_stage: Redo this stage and those after it. Leave it empty to carry on. For a later round, or a stage of
            another flow, type its name as the graph shows it, such as `verify-2`.
        fresh: With `from_stage`, pay for new replies. Otherwise the stored ones are used.
        benchmark: Whose `latest` is meant. By default the config's.
        config: Take corrected limits, budget and endpoints from this file. By default from the run's own.
    """
    locate(warehouse, config)
    with ExitStack() as locks, get_client(sync_client=True) as client:
        own = UUID(flow_run.id)
        labels = client.read_flow_run(own).labels or {}
        run_id = str(labels.get(_RUN) or Warehouse(warehouse).find_run(run, benchmark or benchmark_of(config)))
        client.update_flow_run_labels(own, {_RUN: run_id})
        if labels.get(_REOPENED):  # It must not start over, or pay afresh once more.
            from_stage, fresh = None, False
        store = Warehouse.create(warehouse)
        _refuse_early(Run(store, latest_successor(store, run_id)), locks, redo=bool(from_stage))
        reopened = reopen(
            store,
            run_id,
            from_stage=from_stage,
            fresh=fresh,
            config=config,
            settings=parse_settings(settings or []),
            suffix=own_suffix(),
        )
        client.update_flow_run_labels(own, {_REOPENED: True})
        return execute_run(reopened)


def _refuse_early(run: Run, locks: ExitStack, *, redo: bool) -> None:
    """Before anything is recorded, so that a refusal leaves no failed night behind and alerts nobody."""
    say(f"Taking up {run.row.flow} of {run.row.benchmark}, which is {run.row.status}.")
    if run.flow.continues:
        locks.enter_context(only_night(run.warehouse, run.row.benchmark))
        if redo or run.row.status != "done":
            require_latest(run)
