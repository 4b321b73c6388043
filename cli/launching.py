"""Running a flow from the command line: a Prefect server, a quiet stderr, and then the run's summary."""

import gc
import importlib
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Any

import typer

from ..schemas.errors import InputError, ReleaseHeld, Stopped

if TYPE_CHECKING:
    from ..tasks.runner.run import Run

_INTERRUPTED = 130


@contextmanager
def prefect_server(flows: str | None = None) -> Iterator[None]:
    """Use the user's Prefect server if one is set, and otherwise a temporary one. `flows` loads while it starts."""
    from ..runtime.temporary_server import temporary_server, user_has_server

    # We report progress and errors ourselves. The server's UI still gets every log line.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if user_has_server():
        _load(flows, spare_core=True)
        _require_answer()
        yield
        return
    os.environ["PREFECT_LOGGING_TO_API_ENABLED"] = "false"  # A temporary server has no UI.
    with temporary_server(meanwhile=lambda: _load(flows, spare_core=(os.cpu_count() or 1) > 2)):
        from prefect.settings import PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

        with temporary_settings({PREFECT_LOGGING_TO_API_ENABLED: False}):
            yield


def _load(flows: str | None, *, spare_core: bool) -> None:
    """Imports are most of a short command's time, and the collector only slows them down."""
    from ..warehouse.validator import start_process

    if flows and spare_core:  # Without one, it would delay the server, which is needed first.
        start_process()
    gc.disable()
    # Arrow and Prefect would import the last two later, when there is no server to wait for.
    for name in ("prefect.flow_engine", "prefect.task_engine", *((flows, "pandas", "fastapi") if flows else ())):
        importlib.import_module(name, __package__)
    if flows:
        start_process()
    gc.freeze()
    gc.set_threshold(1_000_000)  # More than a shard's calls make, and those leave no garbage.
    gc.enable()


def _require_answer() -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if fault := client.api_healthcheck():
            raise InputError(
                f"The Prefect server at {client.api_url} does not answer ({type(fault).__name__}). "
                "Start it, or unset PREFECT_API_URL to run without one."
            )


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """After Ctrl-C, exit 130 whatever comes out: DuckDB and half-done imports turn it into errors of their own."""
    pressed = []

    def interrupt(number: int, frame: FrameType | None) -> None:
        pressed.append(number)
        raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException as error:
        if not pressed:
            raise
        print(" ".join(["Interrupted.", *getattr(error, "__notes__", [])]), file=sys.stderr)
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGINT, before)


def run_flow(name: str, /, *arguments: Any, **options: Any) -> "Run":
    """Call the flow `module.function` of `flows`, and print its run's summary. Exits 3 if the budget cut it short."""
    module, _, function = name.partition(".")
    with _ending_on_interrupt(), prefect_server(f"..flows.{module}"):
        flow = getattr(importlib.import_module(f"..flows.{module}", __package__), function)
        try:
            result = flow(*arguments, **options)
        except ReleaseHeld as held:
            print_summary(open_run(held.warehouse, held.run_id))
            raise
    run = open_run(result.warehouse, result.run_id)
    print_summary(run)
    if result.status == "partial" and not run.flow.continues:  # A night is meant to stop at its budget.
        raise Stopped("The budget ran out before the work did.")
    return run


def open_run(warehouse: str, name: str, config: str | None = None) -> "Run":
    """`latest` is that of the benchmark in `config`, or else in the present folder's config."""
    from ..formats.config import benchmark_of
    from ..tasks.runner.run import Run
    from ..warehouse.store import Warehouse

    store = Warehouse(warehouse)
    return Run(store, store.find_run(name, benchmark_of(config)))


def print_summary(run: "Run") -> None:
    from ..report.text import render_text
    from ..tasks.reporting.page import summary_of

    print(f"\n{render_text(summary_of(run, 'terminal'))}\nRun {run.id}: {run.row.status}.")
