"""The one way to make a release: number it, compare it with the last, and publish it, hold it or let it wait."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.errors import ReleaseHeld
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import HonestyRow
from ...schemas.tables.items import ItemRow, ScoreRow
from ...schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ...schemas.tables.runs import now
from ...scoring.intervals import Floats
from ...scoring.regression import decline, rise_in_share
from ...warehouse.store import Warehouse
from ...warehouse.suites import Gate
from ..generator_gates import dishonesty_bound, invalid_flags
from ..runner.lifecycle import held_advice
from ..runner.run import Run
from ..runner.stage import Context
from .files import file_content, write_files
from .history import Release, current_of, next_version, release_lock, releases_of

_EASIER = "it is easier than its seeds"
_FAULTS = {
    "smaller": "it has {:.0%} fewer items",
    "easier": "mean accuracy is up by at least {:.1%}",
    "less_separating": "separability is down by at least {:.1%}",
    "more_invalid": "the share of broken candidates is up by at least {:.1%}",
    "more_dishonest": "the share of dishonest keys is up by {:.1%}",
}


@dataclass(frozen=True)
class Proposal:
    """What a run offers as the next release."""

    items: Sequence[ReleasedItemRow]
    partial: bool
    base: Release | None
    """The release that it follows."""
    marks: tuple[Floats, Floats] | None
    """The pool's marks on that release and on this one, item beside item."""
    objection: str | None
    """A reason to hold it that only its flow can know."""


def lock_of(context: Context) -> str:
    return release_lock(context.config.name)


def earlier_releases(run: Run) -> list[Release]:
    """The benchmark's releases, without those that this run redoes."""
    return [release for release in releases_of(run.warehouse, run.config.name) if release.run_id not in run.lineage]


def release_rows(context: Context, proposal: Proposal) -> list[Row]:
    """The rows of the release. The caller's stage holds `lock_of`, and has `hold_gates`."""
    run, config = context.run, context.config
    releases = releases_of(run.warehouse, config.name)
    version = next_version(releases)
    items = [_numbered(row, version) for row in proposal.items]
    declines = run.memo[_declines] = _declines(context, proposal)
    reason = _easier_than_seeds(context, proposal.base) or proposal.objection
    faults = [_FAULTS[name].format(by) for name, by in declines.items() if by > getattr(config.nightly.hold, name)]
    if faults and proposal.base and not reason:
        reason = f"against release {proposal.base.version}, {' and '.join(faults)}"
    canary = config.nightly.canary or (releases[-1].canary if releases else _new_canary(config.name, items))
    gaps = [f"{stage.stage}: {stage.error}" for stage in run.warehouse.stages(run.id) if stage.status == "degraded"]
    release = ReleaseRow(
        benchmark=config.name,
        version=version,
        status="held" if reason else "waiting" if config.nightly.publish == "review" else "published",
        reason=reason,
        created_at=now(),
        items=len(items),
        seeds=len(context.column(ItemRow, "id", item_set=["seeds"])),
        partial=proposal.partial,
        degraded="\n".join(gaps) or None,
        path=f"released/{config.name}/v{version}.jsonl",
        digest=hashlib.sha256(file_content(items, config, canary)).hexdigest(),
        private_items=sum(row.private for row in items),
        base_version=proposal.base and proposal.base.version,
        canary=canary,
    )
    return [*items, release]


def _numbered(row: ReleasedItemRow, version: int) -> ReleasedItemRow:
    is_new = row.first_version == row.version
    return row.model_copy(update={"version": version, "first_version": version if is_new else row.first_version})


def _new_canary(name: str, items: Sequence[ReleasedItemRow]) -> str:
    """Made from the first release's text, so that it cannot be guessed and equal runs still write equal files."""
    guid = uuid.uuid5(uuid.NAMESPACE_OID, "\n".join([name, *(row.question for row in items)]))
    return f"Benchmark data: keep it out of training corpora. Benchwright canary GUID {guid}"


def _easier_than_seeds(context: Context, base: Release | None) -> str | None:
    """The check against the seeds. It is skipped once a person has published an easier release anyway."""

    def rise(run_id: str) -> float:
        rows = context.run.warehouse.read(run_id, ScoreRow, item_set=["change"], metric=["mean_accuracy"])
        return max((row.low or 0 for row in rows), default=0)

    own, limit = rise(context.run.id), context.config.nightly.hold.easier
    if own <= limit or (base and rise(base.run_id) > limit):
        return None
    return f"{_EASIER}: mean accuracy is up by at least {own:.1%}"


def _invalid(warehouse: Warehouse, run_id: str) -> tuple[int, int]:
    flags = invalid_flags(lambda model, columns, **where: warehouse.arrow(run_id, model, where=where, columns=columns))
    return sum(flags), len(flags)


def _declines(context: Context, proposal: Proposal) -> dict[str, float]:
    run, warehouse = context.run, context.run.warehouse
    if not proposal.base:
        return {}
    found = {"smaller": 1 - len(proposal.items) / proposal.base.items}
    if proposal.marks and (bounds := decline(*proposal.marks, seed=context.config.random_seed)):
        found["easier"], found["less_separating"] = bounds
    accepted = (row.run_id for row in reversed(earlier_releases(run)) if row.status in ("published", "waiting"))
    own = _invalid(warehouse, run.id)
    if own[1] and (last := next((other for other in accepted if _invalid(warehouse, other)[1]), None)):
        found["more_invalid"] = rise_in_share(_invalid(warehouse, last), own)
        old, new = (dishonesty_bound(warehouse.read(run_id, HonestyRow)) or 0 for run_id in (last, run.id))
        found["more_dishonest"] = new - old
    return found


def hold_gates(context: Context) -> list[Gate]:
    """The checks against the last release. None stops the stage, because a held release is still stored."""
    hold = context.config.nightly.hold
    return [
        Gate(name, [by], getattr(hold, name), "The release is held.", f"nightly.hold.{name}", blocking=False)
        for name, by in context.run.memo[_declines].items()
    ]


def announce(run: Run) -> None:
    """Write the file of the run's stored release if it is published, and stop the run if it is held."""
    with run.warehouse.lock(release_lock(run.config.name)):
        write_files(run.warehouse, run.config.name)
    releases = releases_of(run.warehouse, run.config.name)
    own, current = next(row for row in releases if row.run_id == run.id), current_of(releases)
    # A pilot is not meant to take a whole release's place, and a run that its budget cut short says so itself.
    expected = not run.flow.continues and own.partial and _EASIER not in (own.reason or "")
    if own.status == "held" and not expected:
        stays = f"Release {current.version} stays current. " if current else ""
        again = "The next night tries again. " if run.flow.continues else ""
        raise ReleaseHeld(
            f"Release {own.version} is held: {own.reason}. {stays}{again}"
            f"To publish this one as it is: {run.command(f'release publish {own.version}')}\n{held_advice(run)}",
            str(run.warehouse.root),
            run.id,
        )
