"""`benchwright runs` and `benchwright rerun`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ..report.text import plain
from . import options
from .launching import run_flow
from .printing import print_table

if TYPE_CHECKING:
    from ..warehouse.store import Warehouse

_LISTED = 40


def runs(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="Show this run's stages.")] = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    config: options.ConfigFile = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 on a stale release or a damaged file.")] = False,
    max_age: Annotated[
        float | None, typer.Option(min=0, metavar="HOURS", help="For --check.  [default: nightly.stale_hours]")
    ] = None,
) -> None:
    """List the runs, or show one run's stages, its error and what to do next."""
    from ..warehouse.store import Warehouse

    if check or max_age is not None:
        _check(Warehouse(warehouse), config, max_age)
        return
    if run:
        _print_run(Warehouse(warehouse), run, config)
        return
    store = Warehouse(warehouse)
    ids = store.run_ids()
    records = {run_id: store.run(run_id) for run_id in ids[-_LISTED:]}
    rows = [
        [run_id, row.flow, row.benchmark, _status(store, run_id), f"{row.started_at:%Y-%m-%d %H:%M}"]
        for run_id, row in records.items()
    ]
    print_table(["run", "flow", "benchmark", "status", "started (UTC)"], rows)
    if len(ids) > _LISTED:
        print(f"{len(ids) - _LISTED:,} earlier runs are in the `runs` view.")


def _check(store: "Warehouse", config: str | None, hours: float | None) -> None:
    from ..tasks.releases.history import stale_releases
    from ..warehouse.manifest import damaged
    from ..warehouse.verify import check_release_files, check_store

    if faults := check_store(store.root).faults or check_release_files(store.root).faults:
        raise damaged(store.root, faults)
    problems = stale_releases(store, options.benchmark_here(config), hours)
    print("\n".join(problems) or "The current release is fresh.")
    if problems:
        raise typer.Exit(1)


def _status(store: "Warehouse", run_id: str) -> str:
    status = store.run(run_id).status
    return "interrupted" if status == "running" and not store.is_working(run_id) else status


def _print_run(store: "Warehouse", name: str, config: str | None) -> None:
    from ..tasks.reporting.outcome import next_steps
    from ..tasks.reporting.results import Results
    from ..tasks.runner.progress import title
    from ..tasks.runner.run import Run

    run = Run(store, store.find_run(name, options.benchmark_here(config)))
    status, stages = _status(run.warehouse, run.id), run.warehouse.stages(run.id)
    parent = f", redoing {run.row.parent_id}" if run.row.parent_id else ""
    print(f"Run {run.id}: {run.row.flow} of {run.row.benchmark}{parent}, {status}\n")
    rows = [
        [title(s.stage, s.batch), s.status, s.attempt, f"{s.seconds:.1f}", s.rows, s.calls, s.replayed, s.failed_calls]
        for s in stages
    ]
    print_table(["stage", "status", "attempt", "seconds", "rows", "calls", "replayed", "failed calls"], rows)
    errors = {f"{title(stage.stage, stage.batch)}: {stage.error}": stage.error for stage in stages if stage.error}
    for error in [*errors, *([run.row.error] if run.row.error not in (None, *errors.values()) else [])]:
        print(f"\n{plain(error)}")
    if status != run.row.status:
        print("\nIts process was killed, so the stage that it was in is not listed.")
    for step in next_steps(run, Results(store, run.id).release):
        print(f"\n{step.text} {step.command}".rstrip())


def rerun(
    run: options.RunName,
    from_stage: Annotated[
        str | None, typer.Option("--from", metavar="STAGE", help="Redo this stage and those after it.")
    ] = None,
    fresh: Annotated[bool, typer.Option("--fresh", help="With --from, pay for those stages' replies again.")] = False,
    config: Annotated[
        str | None,
        typer.Option(metavar="FILE", is_eager=True, help="Take corrections from this file, not the run's own."),
    ] = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    settings: options.Settings = None,
) -> None:
    """Carry a run on from what is stored, with any corrected thresholds, endpoints or budget."""
    from ..warehouse.store import Warehouse

    run_id = Warehouse(warehouse).find_run(run, options.benchmark_here(config))
    run_flow(
        "rerun.rerun", run_id, from_stage=from_stage, fresh=fresh, config=config, settings=settings, warehouse=warehouse
    )


def register(app: typer.Typer) -> None:
    app.command()(runs)
    app.command()(rerun)
