"""Reading back what Prefect's UI shows of a run."""

from dataclasses import dataclass

from prefect import get_client
from prefect.client.schemas import FlowRun
from prefect.client.schemas.filters import FlowRunFilter

from benchwright.runtime.artifacts import flow_runs_of


@dataclass
class Shown:
    run_id: str
    flow_run: FlowRun
    summary: str
    artifacts: dict
    """Their data, by key or else by type."""


def shown(run_id):
    """Of the run's latest flow run."""
    with get_client(sync_client=True) as client:
        flow_run = flow_runs_of(client, run_id)[0]
        found = client.read_artifacts(flow_run_filter=FlowRunFilter(id={"any_": [flow_run.id]}))
    (summary,) = [one.data for one in found if one.type == "markdown"]
    return Shown(run_id, flow_run, summary, {one.key or one.type: one.data for one in found})
