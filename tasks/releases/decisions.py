"""What a person can do to a release: publish it, withdraw it, or flag its items as leaked."""

from collections.abc import Sequence
from typing import Literal

from ...schemas.errors import InputError
from ...schemas.tables.releases import ReleaseDecisionRow, ReleasedItemRow
from ...schemas.tables.runs import now
from ...warehouse.store import Warehouse
from ..overrides import overrides_of
from .files import write_files
from .history import Release, current_of, record, release_lock, releases_of
from .privacy import disclose


def chosen_benchmark(warehouse: Warehouse, name: str | None) -> str:
    """The one that is named, or else the only one with a release."""
    known = sorted({release.benchmark for release in releases_of(warehouse)})
    if not known:
        raise InputError(f"There is no release in {warehouse.address}. `benchwright nightly` makes one.")
    if name in known or (name is None and len(known) == 1):
        return name or known[0]
    problem = f"{name!r} has no release" if name else "Several benchmarks have releases"
    raise InputError(f"{problem}. Name one with --benchmark: {', '.join(known)}.")


def decide(
    warehouse: Warehouse,
    benchmark: str,
    version: int,
    status: Literal["published", "withdrawn"],
    reason: str | None,
    *,
    anyway: bool = False,
) -> Release | None:
    """Give a release a new status, and return the release that is current afterwards."""
    with warehouse.lock(release_lock(benchmark)):
        releases = {release.version: release for release in releases_of(warehouse, benchmark)}
        if version not in releases:
            raise InputError(f"{benchmark} has no release {version}; its latest is {max(releases)}.")
        if releases[version].status != status:
            if status == "published" and not anyway:
                _require_sound(warehouse, releases[version])
            row = ReleaseDecisionRow(
                benchmark=benchmark, version=version, status=status, reason=reason, decided_at=now()
            )
            record(warehouse, "publish" if status == "published" else "withdraw", ReleaseDecisionRow, [row])
        write_files(warehouse, benchmark)
        return current_of(releases_of(warehouse, benchmark))


def _require_sound(warehouse: Warehouse, release: Release) -> None:
    overrides = overrides_of(warehouse, release.benchmark)
    if broken := sum(bool(overrides.broken(row.item)) for row in warehouse.read(release.run_id, ReleasedItemRow)):
        raise InputError(
            f"Review or audit has rejected or re-keyed {broken:,} of the items in release {release.version}, and a "
            "release never changes.\nRun `benchwright nightly` for one that fixes them, or add --anyway."
        )


def flag(warehouse: Warehouse, benchmark: str, ids: Sequence[str], reason: str | None) -> None:
    sql = "SELECT DISTINCT id FROM released_items WHERE benchmark = ? AND id IN (SELECT unnest(?::VARCHAR[]))"
    known = {row["id"] for row in warehouse.query(sql, [benchmark, list(ids)], brief=True)}
    if unknown := [item_id for item_id in ids if item_id not in known]:
        raise InputError(
            f"No release of {benchmark} has an item {unknown[0]!r}, so nothing was flagged. "
            "The ids are in the view `current_items`."
        )
    disclose(warehouse, benchmark, sorted(known), "flagged", reason)
