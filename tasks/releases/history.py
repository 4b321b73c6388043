"""A benchmark's releases with their current status, and the record of people's decisions on them."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import uuid4

from ...schemas.flows import FLOWS, NIGHTLY
from ...schemas.tables.releases import ReleaseRow
from ...schemas.tables.runs import StageRow, now
from ...warehouse.arrow import R
from ...warehouse.store import Warehouse
from ..runner.lifecycle import new_run_id
from ..runner.run import Run


class Release(ReleaseRow):
    """A row of the view `releases`."""

    run_id: str


def releases_of(warehouse: Warehouse, benchmark: str | None = None) -> list[Release]:
    """Oldest first, each with its status now. Without a name, those of every benchmark."""
    sql = "SELECT * FROM releases WHERE benchmark = coalesce(?, benchmark) ORDER BY benchmark, version"
    return [Release(**row) for row in warehouse.query(sql, [benchmark])]


def current_of(releases: Sequence[Release]) -> Release | None:
    return next((release for release in reversed(releases) if release.status == "published"), None)


def base_of(releases: Sequence[Release]) -> Release | None:
    """What a night carries on from. One that waits for review counts, or each night would pay for the same work."""
    return next((release for release in reversed(releases) if release.status in ("published", "waiting")), None)


def last_night(warehouse: Warehouse, releases: Sequence[Release]) -> Release | None:
    return next(
        (release for release in reversed(releases) if FLOWS[warehouse.run(release.run_id).flow].continues), None
    )


def next_version(releases: Sequence[Release]) -> int:
    return releases[-1].version + 1 if releases else 1


def release_lock(benchmark: str) -> str:
    return f"release-{benchmark}"


def later_night(run: Run) -> Release | None:
    """The release of a night that came after this run began. Finishing or redoing the run now would undo it."""
    later = last_night(run.warehouse, releases_of(run.warehouse, run.config.name))
    began = run.warehouse.run(run.lineage[-1]).started_at
    return later if later and later.run_id not in run.lineage and later.created_at > began else None


def record(warehouse: Warehouse, action: str, model: type[R], rows: Sequence[R]) -> None:
    """Store a person's decision. It gets an id and a commit but is no run, so it never becomes `latest`."""
    entry, token = new_run_id(), uuid4().hex
    warehouse.write(entry, token, 0, model, rows)
    stage = {"stage": action, "batch": 0, "position": 1, "attempt": 1, "status": "done", "rows": len(rows)}
    warehouse.commit(entry, token, StageRow(**stage, started_at=now()))
    warehouse.refresh()


def stale_releases(warehouse: Warehouse, benchmark: str | None = None, hours: float | None = None) -> list[str]:
    """A sentence for each benchmark whose current release is missing or too old; none if all is well.

    Without a name, it checks the benchmarks that have had a night or, if none has, those that have a release.
    Without `hours`, each has the `nightly.stale_hours` of its latest run.
    """
    sql = "SELECT benchmark, max(run_id) AS run_id FROM runs WHERE flow = ? GROUP BY benchmark"
    releases = releases_of(warehouse)
    nights = {row["benchmark"]: row["run_id"] for row in warehouse.query(sql, [NIGHTLY.name])}
    runs = {release.benchmark: release.run_id for release in releases} | nights
    problems = []
    for name in [benchmark] if benchmark else sorted(nights or runs):
        own = [release for release in releases if release.benchmark == name]
        current = current_of(own)
        later = f" Release {own[-1].version} is {own[-1].status}." if own and own[-1] is not current else ""
        if current is None:
            problems.append(f"{name} has no published release.{later}")
            continue
        limit = warehouse.run(runs[name]).config["nightly"]["stale_hours"] if hours is None else hours
        if (age := (now() - current.created_at) / timedelta(hours=1)) > limit:
            problems.append(
                f"Release {current.version} of {name} is {age:,.1f} hours old, past the limit of {limit:g}.{later}"
            )
    return problems if runs or benchmark else ["There is no release yet."]
