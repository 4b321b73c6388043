"""What Prefect's UI shows of a run: its name, tags and state, its summary and its tables. None quotes an item."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TypeVar
from urllib.parse import quote
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, State, StateType
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.client.schemas.filters import ArtifactFilter, FlowFilter, FlowRunFilter
from prefect.client.schemas.sorting import FlowRunSort
from prefect.runtime import flow_run as current
from prefect.settings import get_current_settings

from ..report.document import Intervals, Note, Report, Table
from ..report.flat import flat
from ..report.markdown import escaped, render_markdown
from ..schemas.tables.nightly import DriftRow
from ..schemas.tables.releases import ReleaseRow
from ..schemas.tables.runs import CheckRow, now
from ..tasks.nightly.preflight import OUTAGES
from ..tasks.releases.history import releases_of
from ..tasks.reporting.results import Results
from ..tasks.reporting.trust import price
from ..tasks.reporting.words import counted
from ..tasks.runner.lifecycle import status_now
from ..tasks.runner.run import Run
from ..warehouse.store import Warehouse
from .notifications import command_from_anywhere, portable

RELEASE_FLOW = "benchwright-release"
WAREHOUSE_LABEL = "benchwright.warehouse"
STATE_NAMES = {
    "held": "Held",
    "withdrawn": "Withdrawn",
    "waiting": "AwaitingReview",
    "outage": "Outage",
    "stopped-by-check": "StoppedByCheck",
    "degraded": "Degraded",
    "out-of-budget": "OutOfBudget",
    "model-changed": "ModelChanged",
    "published": "Published",
}
"""A flow run gets every tag that holds, and its state is named after the first."""
_OUR_TAGS = {*STATE_NAMES, "warnings", "redo"}
_MOST_OUTDATED = 7

N = TypeVar("N", bound=Note)


def spending(run: Run) -> str:
    spent = run.journal.spent()
    usd = price(spent.usd, spent.calls, spent.unpriced)
    cap = f" of {price(limit, 1, 0)}" if (limit := run.config.budget.usd) is not None else ""
    cost = "of unknown cost" if usd == "unknown" else usd + cap
    return f"{counted(spent.calls, 'call')}, {counted(spent.tokens, 'token')}, {cost}"


def post_start(run: Run) -> None:
    """Name the present flow run after `run`. Until it ends, its summary says how far it is."""
    with get_client(sync_client=True) as client:
        flow_run = client.read_flow_run(UUID(current.id))
        tags = [tag for tag in flow_run.tags if tag not in _OUR_TAGS] + ["redo"] * bool(run.row.parent_id)
        client.update_flow_run(flow_run.id, name=f"{run.row.benchmark} {run.id}", tags=tags)
        client.update_flow_run_labels(flow_run.id, {WAREHOUSE_LABEL: run.warehouse.address})
    post_working(run, "It has begun")


def post_working(run: Run, line: str, *, stopping: bool = False) -> None:
    """It must stay true if the machine dies now, and nothing is left to say so."""
    state = "was cancelled, or told to stop," if stopping else "was working"
    parts = [
        f"## This run {state} at {now():%Y-%m-%d %H:%M} UTC.",
        escaped(f"{line}. Up to then it had made {spending(run)}."),
        f"{'Its' if stopping else 'If it has crashed or was cancelled since, its'} finished stages and paid replies "
        "are kept. Choose **Retry** on the flow run's page, or carry on with:",
        f"    {command_from_anywhere(run, f'rerun {run.id}')}",
    ]
    with get_client(sync_client=True) as client:
        _put(client, UUID(current.id), _key(run), "markdown", "\n\n".join(parts), f"Run {run.id}")


def post_refusal(cause: str) -> None:
    """For a flow run that ended before a run began. An earlier try's summary is still true, and stays."""
    text = f"## This run did not start.\n\n{escaped(cause)}\n\nNothing was spent. Fix the cause, and choose **Retry**."
    with get_client(sync_client=True) as client:
        if not _artifact_id(client, own := UUID(current.id), "markdown", None):
            _put(client, own, "did-not-start", "markdown", text, "Did not start")


def post_decision(name: str, text: str) -> None:
    with get_client(sync_client=True) as client:
        client.update_flow_run(own := UUID(current.id), name=name)
        _put(client, own, "release-decisions", "markdown", escaped(text), escaped(name))


def post_ending(run: Run, flow_run_id: UUID) -> str | None:
    """Show how the run ended on its flow run, and return the name for that one's state."""
    from ..tasks.reporting.ledger import checks_table
    from ..tasks.reporting.source import Source

    with get_client(sync_client=True) as client:
        report, name = _show(client, run, flow_run_id)
        scores = next((block for block in report.brief if isinstance(block, Intervals)), None)
        tables = {"checks": checks_table(Source(run, audience="prefect")), "scores": scores}
        for what, block in tables.items():
            for table in flat([block] if block else [], most_rows=None):
                if isinstance(table, Table) and table.rows:
                    rows = [dict(zip(table.headers, map(escaped, row), strict=True)) for row in table.rows]
                    _put(client, flow_run_id, _key(run, what), "table", json.dumps(rows), escaped(table.title))
    for run_id in _outdated_by(run):
        refresh(run.warehouse, run_id)
    return name


def refresh(warehouse: Warehouse, run_id: str) -> None:
    """Bring an earlier run's flow runs up to date, as after its release was published."""
    with get_client(sync_client=True) as client:
        if flow_runs := flow_runs_of(client, run_id):
            run, last = Run(warehouse, run_id), flow_runs[0]
            if last.state and last.state.is_final() and (name := _show(client, run, last.id)[1]):
                rename_state(client, last.id, last.state, name)


def refresh_release(warehouse: Warehouse, benchmark: str, version: int) -> None:
    if get_current_settings().logging.to_api.enabled:
        refresh(warehouse, next(row.run_id for row in releases_of(warehouse, benchmark) if row.version == version))


def rename_state(client: SyncPrefectClient, flow_run_id: UUID, state: State, name: str) -> None:
    """The plain state comes first, so that automations which wait for `Failed` or `Completed` still fire."""
    if state.name != name and (state.is_completed() or state.is_failed()):
        decided = state.name in (STATE_NAMES["held"], STATE_NAMES["waiting"], STATE_NAMES["withdrawn"])
        kind, message = (StateType.COMPLETED, None) if decided else (state.type, state.message)
        named = State(type=kind, name=name, message=message, data=state.data, state_details=state.state_details)
        client.set_flow_run_state(flow_run_id, named, force=True)


def _outdated_by(run: Run) -> list[str]:
    """The runs whose advice this one changes: those that it redoes, and the nights since the last published one."""
    store, earlier = run.warehouse, []
    if run.flow.continues:
        rows = ((run_id, store.run(run_id)) for run_id in reversed(store.run_ids()) if run_id < run.id)
        nights = (
            (run_id, row) for run_id, row in rows if (row.flow, row.benchmark) == (run.row.flow, run.row.benchmark)
        )
        for run_id, row in takewhile(lambda night: night[1].status != "done", nights):
            earlier.append(run_id)
            if row.status in ("degraded", "partial"):  # It made a release, and so has told those before it.
                break
    return list(dict.fromkeys([*run.lineage[1:2], *earlier[:_MOST_OUTDATED]]))


def flow_runs_of(client: SyncPrefectClient, run_id: str) -> list[FlowRun]:
    """Newest first: a run that was carried on has several."""
    wanted = FlowRunFilter.model_validate({"name": {"like_": run_id}})
    return client.read_flow_runs(flow_run_filter=wanted, sort=FlowRunSort.START_TIME_DESC)


def _show(client: SyncPrefectClient, run: Run, flow_run_id: UUID) -> tuple[Report, str | None]:
    from ..tasks.reporting.page import summary_of

    report, release = summary_of(run, "prefect"), Results(run.warehouse, run.id).release
    report = replace(
        report,
        steps=[_from_anywhere(run, step) for step in report.steps],
        cautions=[_from_anywhere(run, note) for note in report.cautions],
        footer=[*report.footer, f"Written at {now():%Y-%m-%d %H:%M} UTC."],
    )
    tags = [tag for tag, holds in _outcomes(run, release).items() if holds]
    for flow_run in flow_runs_of(client, run.id):
        text = render_markdown(report, _buttons(client, run, flow_run, report, release))
        _put(client, flow_run.id, _key(run), "markdown", text, escaped(report.verdict.headline))
        if flow_run.id == flow_run_id:
            name = " ".join([run.row.benchmark, *([f"v{release.version}"] if release else []), run.id])
            client.update_flow_run(flow_run.id, name=name, tags=[*(set(flow_run.tags) - _OUR_TAGS), *tags])
    failed = status_now(run) in ("failed", "interrupted")
    return report, None if failed else next((name for tag, name in STATE_NAMES.items() if tag in tags), None)


def _from_anywhere(run: Run, note: N) -> N:
    return replace(note, command=portable(run, f": {note.command}")[2:])


def _outcomes(run: Run, release: ReleaseRow | None) -> dict[str, bool]:
    stages = {stage.status for stage in run.warehouse.stages(run.id)}
    tripped = {check.name for check in run.read(CheckRow, passed=[False], blocking=[True])}
    return {
        **({release.status: True} if release else {}),
        "outage": bool(tripped.intersection(OUTAGES)),
        "stopped-by-check": bool(tripped.difference(OUTAGES)),
        "degraded": "degraded" in stages and (bool(release) or run.row.status in ("degraded", "partial")),
        "out-of-budget": "waiting" in stages,
        "model-changed": bool(run.read(DriftRow, changed=[True])),
        "warnings": bool(run.read(CheckRow, passed=[False], blocking=[False])),
        "redo": bool(run.row.parent_id),
    }


def _buttons(
    client: SyncPrefectClient, run: Run, flow_run: FlowRun, report: Report, release: ReleaseRow | None
) -> Iterator[str]:
    """The UI's ways to do what the commands do. They need deployments."""
    actions = {step.action for step in report.steps}
    if "rerun" in actions and flow_run.deployment_id:
        yield "In this UI, the flow run's **Retry** button does what `rerun` does, and reads the config afresh."
    if not release or not (deployment := _release_deployment(client, run)):
        return
    action = "withdraw" if release.status == "published" else "publish"
    parameters = deployment[1] | {"benchmark": release.benchmark, "version": release.version, "action": action}
    form = f"/deployments/deployment/{deployment[0]}/run?parameters={quote(json.dumps(parameters))}"
    root = (get_current_settings().ui_url or "").rstrip("/")
    yield f"In this UI, you can [{action} release {release.version}]({root}{form})."


def _release_deployment(client: SyncPrefectClient, run: Run) -> tuple[UUID, dict[str, object]] | None:
    found = client.read_deployments(flow_filter=FlowFilter.model_validate({"name": {"any_": [RELEASE_FLOW]}}))
    own = (one for one in found if one.parameters.get("benchmark") in (None, run.row.benchmark))
    here = run.warehouse.address
    return next(((one.id, one.parameters) for one in own if one.parameters.get("warehouse") == here), None)


def _key(run: Run, what: str = "") -> str:
    """The runs of one benchmark and flow share a key, under which the UI keeps their history."""
    return "-".join(re.findall(r"[a-z0-9]+", f"{run.row.benchmark} {run.row.flow} {what}".lower()))


def _artifact_id(client: SyncPrefectClient, flow_run_id: UUID, kind: str, key: str | None) -> UUID | None:
    wanted = {"flow_run_id": {"any_": [flow_run_id]}, "type": {"any_": [kind]}}
    found = client.read_artifacts(artifact_filter=ArtifactFilter.model_validate(wanted))
    return next((one.id for one in found if key in (None, one.key)), None)


def _put(client: SyncPrefectClient, flow_run_id: UUID, key: str, kind: str, data: str, description: str) -> None:
    """A flow run has one summary and one of each table, so that none is ever out of date."""
    if known := _artifact_id(client, flow_run_id, kind, key if kind == "table" else None):
        client.update_artifact(known, ArtifactUpdate(data=data, description=description))
    else:
        made = ArtifactCreate(key=key, type=kind, data=data, description=description, flow_run_id=flow_run_id)
        client.create_artifact(made)
