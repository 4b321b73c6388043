"""A benchmark's runs, one run's progress, and its report."""

from contextlib import suppress
from typing import Any

from starlette.responses import Response

from ...schemas.tables.runs import now
from ...warehouse.manifest import read_manifest
from .. import slow
from ..site import RunEntry, Site
from ..visit import PAGE_ROWS, Visit, leading_run


def listing(visit: Visit) -> Response:
    runs, page = visit.runs, visit.number("page", 1)
    shown = runs[PAGE_ROWS * (page - 1) : PAGE_ROWS * page]
    statuses = {run.id: visit.site.status_of(run) for run in shown}
    return visit.page("runs", leading_run(runs), shown=shown, statuses=statuses, page=page, total=len(runs))


def stages(visit: Visit) -> Response:
    from ...tasks.releases.redaction import redacted
    from ...tasks.runner.lifecycle import next_step
    from ...tasks.runner.run import Run

    site, entry = visit.site, visit.run
    run, state = Run(site.warehouse, entry.id), _state(site, entry)
    errors = dict.fromkeys(filter(None, [*(stage.error for stage in state["stages"]), run.row.error]))
    # A provider's error may echo its prompt.
    text = "\n\n".join(errors) if site.private or not errors else redacted(run, "\n\n".join(errors))
    advice = "" if state["status"] in ("done", "running") or entry.release_status == "held" else next_step(run)
    return visit.page("run", entry, errors=text, advice=advice, **state)


def progress(visit: Visit) -> Response:
    """The part of a page that follows a working run."""
    run = visit.run
    return visit.fragment("progress", run=run, **_state(visit.site, run))


def report(visit: Visit) -> Response:
    run = visit.run
    made = slow.report(visit.site, run.id)
    visit.site.ready("Writing the report…", made)
    return visit.page("run_report", run, report=made.result())


def _state(site: Site, run: RunEntry) -> dict[str, Any]:
    root = site.warehouse.root
    manifest = read_manifest(root, run.id)
    calls = sum(manifest.entry("calls", name).rows for name in manifest.current("calls"))
    for segment in (root / "journal" / run.id).glob("*.jsonl"):
        with suppress(FileNotFoundError):  # It has just been moved into `calls`.
            calls += segment.read_bytes().count(b"}\n")
    seconds = (now() - run.started_at).total_seconds()
    return {"status": site.status_of(run), "stages": site.warehouse.stages(run.id), "calls": calls, "seconds": seconds}
