"""Notifications through a Prefect block: one message for each attempt at a run that needs a person."""

import logging
import os
import shlex
from pathlib import Path
from typing import Any

from prefect import Flow
from prefect.blocks.abstract import NotificationBlock
from prefect.blocks.core import Block
from prefect.client.schemas import FlowRun, State
from prefect.runtime import flow_run as current_flow_run

from ..formats.config import load_config
from ..formats.env_file import load_keys
from ..schemas.config import Config
from ..schemas.errors import InputError, ReleaseHeld, StoreError
from ..schemas.settings.operations import Notify
from ..schemas.tables.releases import ReleaseRow
from ..schemas.tables.runs import CheckRow
from ..tasks.releases.redaction import redacted
from ..tasks.runner.lifecycle import next_step
from ..tasks.runner.progress import title
from ..tasks.runner.run import Run
from ..warehouse.linking import is_address
from ..warehouse.store import Warehouse
from .logs import is_watched

_LONGEST_CAUSE = 1200
"""Discord takes 2,000 characters, and the command at the end must survive."""
_notified: set[str] = set()
"""The Prefect flow runs whose attempt in this process has had its message."""


def blocks_of(settings: Notify) -> list[NotificationBlock]:
    from prefect.blocks.notifications import CustomWebhookNotificationBlock  # This also registers the other kinds.

    blocks: list[Any] = []
    if settings.block:
        try:
            blocks.append(Block.load(settings.block))
        except (ValueError, KeyError):
            raise InputError(f"notify.block is {settings.block}, which `prefect block ls` does not list.") from None
        if not isinstance(blocks[0], NotificationBlock):
            raise InputError(f"notify.block is {settings.block}, which is not a notification block.")
    if settings.webhook_env:
        if not (url := os.environ.get(settings.webhook_env, "").strip()):
            raise InputError(f"{settings.webhook_env} is not set. Put the webhook's URL in that environment variable.")
        fields: dict[str, Any] = {"name": "benchwright", "url": url, "json_data": {"text": "{{subject}}\n{{body}}"}}
        blocks.append(CustomWebhookNotificationBlock(**fields))
    return blocks


def send(settings: Notify, subject: str, body: str) -> bool:
    """A message that cannot be sent is only a warning, so that it never hides the failure that it tells of."""
    try:
        for block in blocks_of(settings):
            with block.raise_on_failure():
                block.notify(_inert(body), subject=_inert(subject))  # pyright: ignore[reportUnusedCoroutine]
    except Exception as error:
        # The text of an HTTP error holds the webhook's URL, which is a secret.
        status = getattr(getattr(error, "response", None), "status_code", None)
        why = error if isinstance(error, InputError) else f"HTTP {status}." if status else f"{type(error).__name__}."
        logging.getLogger(__name__).warning("The notification was not sent: %s", why)
        return False
    return True


def _inert(text: str) -> str:
    """A provider's words must not page a channel, nor name one of a custom webhook's `{{secrets}}`."""
    for live in ("{{", "<!", "<@", "@everyone", "@here", "@channel", "@all"):
        while live in text:
            text = text.replace(live, f"{live[0]} {live[1:]}")
    return text


def last_stage(run: Run) -> str:
    """Where the run ended."""
    reached = [stage for stage in run.warehouse.stages(run.id) if stage.status != "pending"]
    if not reached:
        return "before the first"
    name = title(reached[-1].stage, reached[-1].batch)
    return f"after {name}" if reached[-1].status in ("done", "degraded") else name


def notify(run: Run) -> None:
    """Tell of a run that failed or was stopped, and of a night that finished with gaps or warnings."""
    row = run.row
    if row.status == "interrupted" or row.config["notify"] == Notify.model_validate({}).model_dump():
        return
    if row.error:
        _notified.add(str(current_flow_run.id))
        held = row.status == "stopped" and run.read(ReleaseRow, status=["held"])
        _tell_cause(run, "is held" if held else row.status, last_stage(run), row.error)
    elif run.flow.continues:
        gaps = [stage for stage in run.warehouse.stages(run.id) if stage.status == "degraded"]
        if gaps:
            _tell_cause(run, "finished with gaps", title(gaps[0].stage, gaps[0].batch), gaps[0].error or "")
        elif names := sorted({check.name for check in run.read(CheckRow, passed=[False])}):
            body = f"Run: {run.id}\nChecks: {', '.join(names)}\nSee: {command_from_anywhere(run, f'runs {run.id}')}"
            send(run.config.notify, f"Benchwright: nightly of {row.benchmark} finished with warnings", body)


def command_from_anywhere(run: Run, words: str) -> str:
    """Its reader is not in the worker's folder."""
    return f"benchwright {words} --warehouse {shlex.quote(run.warehouse.address)}"


def portable(run: Run, text: str) -> str:
    """`text`, with the warehouse added to each command that ends a line and left it out."""
    if "--warehouse" in run.command(""):
        return text
    ending = f" --warehouse {shlex.quote(run.warehouse.address)}"
    return "\n".join(line + ending if ": benchwright " in line else line for line in text.splitlines())


def _tell_cause(run: Run, outcome: str, stage: str, cause: str) -> None:
    cause = portable(run, redacted(run, cause))[:_LONGEST_CAUSE]
    link = f"In Prefect: {url}\n" if is_watched() and (url := current_flow_run.ui_url) else ""
    body = f"Run: {run.id}\n{link}Stage: {stage}\nCause: {cause}"
    if outcome != "is held":  # Its cause says what to do.
        body += f"\n{portable(run, next_step(run))}"
    send(run.config.notify, f"Benchwright: {run.row.flow} of {run.row.benchmark} {outcome}", body)


def on_failure(flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    """Prefect's hook for a night that failed before its run began, as with a broken config."""
    if str(flow_run.id) in _notified:
        _notified.remove(str(flow_run.id))
    elif not isinstance(state.result(raise_on_failure=False), ReleaseHeld):  # A Retry that had nothing to do.
        _tell_unbegun(flow_run, (state.message or "").removeprefix("Flow run encountered an exception: "))


def on_crashed(flow: Flow[..., Any], flow_run: FlowRun, state: State) -> None:
    """Prefect's hook for a scheduled night whose process died. The worker calls it, in another process."""
    if not flow_run.deployment_id:
        return
    cause = state.message or "Its process ended."
    try:
        store = Warehouse(flow_run.parameters["warehouse"])
        run = Run(store, store.find_run(f"-{str(flow_run.id)[-8:]}"))
    except (InputError, StoreError, KeyError):
        _tell_unbegun(flow_run, cause)
        return
    load_keys(run.row.config_path)
    _tell_cause(run, "crashed", last_stage(run), cause)


def _tell_unbegun(flow_run: FlowRun, cause: str) -> None:
    given = flow_run.parameters
    source, warehouse = given.get("config", "benchwright.yaml"), given.get("warehouse", "benchwright-data")
    path = str(Path(source).resolve()) if isinstance(source, str) else None
    try:
        config = load_config(path or Config.model_validate(source), given.get("settings") or []).config
    except InputError:
        config = _last_config(warehouse, path)
    if config:
        load_keys(path)
        words = [
            "benchwright",
            "nightly",
            *(["--config", path] if path else []),
            "--warehouse",
            warehouse if is_address(warehouse) else str(Path(warehouse).resolve()),
        ]
        body = f"Stage: before the first\nCause: {cause[:_LONGEST_CAUSE]}\nStart it again with: {shlex.join(words)}"
        send(config.notify, f"Benchwright: nightly of {config.name} did not start", body)


def _last_config(warehouse: str, path: str | None) -> Config | None:
    """A config that no longer reads cannot say whom to tell, but the last run made from it can."""
    try:
        store = Warehouse(warehouse)
    except (InputError, StoreError):
        return None
    rows = (store.run(run_id) for run_id in reversed(store.run_ids()))
    return next((Config.model_validate(row.config) for row in rows if row.config_path == path), None)
