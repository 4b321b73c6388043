"""Comparing tonight's release with the last, and publishing or holding it."""

from collections.abc import Sequence

import numpy as np

from ...schemas.errors import GateFailed
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import HonestyRow, OutcomeRow
from ...schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ...scoring.succession import decline, rise_in_share
from ...warehouse.store import Warehouse
from ...warehouse.suites import Gate
from ..evolution.gates import dishonesty_bound, invalid_flags
from ..evolution.score import UNTRIED
from ..release import easier_than_seeds, next_version, release_lock, write_release
from ..runner.run import Run
from ..runner.stage import Context, Stage
from .assembly import assembled
from .history import Release, base_of, current_of, releases_of
from .night import RELEASE, marks_on, night_of

_FAULTS = {
    "smaller": "it has {:.0%} fewer items",
    "easier": "mean accuracy is up by at least {:.1%}",
    "less_separating": "separability is down by at least {:.1%}",
    "more_invalid": "the share of broken candidates is up by at least {:.1%}",
    "more_dishonest": "the share of dishonest keys is up by {:.1%}",
}


def _invalid(warehouse: Warehouse, run_id: str) -> tuple[int, int]:
    flags = invalid_flags(lambda model, columns, **where: warehouse.arrow(run_id, model, where=where, columns=columns))
    return sum(flags), len(flags)


def _declines(context: Context, earlier: Sequence[Release], items: Sequence[ReleasedItemRow]) -> dict[str, float]:
    """Both releases are measured on tonight's models, so that a better model does not make the new one look easier."""
    night, warehouse, run_id = night_of(context), context.run.warehouse, context.run.id
    if not night.base:
        return {}
    found = {"smaller": 1 - len(items) / len(night.base)}
    # Each carried item is paired with itself or with its replacement. An empty id has no responses.
    successors = {row.id if row.id in night.carried else row.parent_id: row.id for row in items}
    pairs = [(old, successors.get(old, "")) for old in night.carried]
    paired = {new for _, new in pairs}
    pairs += [("", row.id) for row in items if row.id not in paired]
    before, after = (
        marks_on(context, RELEASE, context.config.scored, [pair[side] for pair in pairs]) for side in (0, 1)
    )
    unpaired = (np.isnan(before) | np.isnan(after)) & np.array([all(pair) for pair in pairs], bool)
    before[unpaired] = after[unpaired] = np.nan
    if bounds := decline(before, after, seed=context.config.random_seed):
        found["easier"], found["less_separating"] = bounds
    accepted = (release.run_id for release in reversed(earlier) if release.status in ("published", "waiting"))
    tonight = _invalid(warehouse, run_id)
    if tonight[1] and (last := next((other for other in accepted if _invalid(warehouse, other)[1]), None)):
        found["more_invalid"] = rise_in_share(_invalid(warehouse, last), tonight)
        old, new = (dishonesty_bound(warehouse.read(run, HonestyRow)) or 0 for run in (last, run_id))
        found["more_dishonest"] = new - old
    return found


async def _publish(context: Context) -> list[Row]:
    night, settings = night_of(context), context.config.nightly
    releases = releases_of(context.run.warehouse, context.config.name)
    earlier = [release for release in releases if release.run_id not in context.run.lineage]
    items = assembled(context, next_version(releases))
    declines = context.run.memo[_declines] = _declines(context, earlier, items)
    faults = [_FAULTS[name].format(by) for name, by in declines.items() if by > getattr(settings.hold, name)]
    reason = f"against release {night.row.base_version}, {' and '.join(faults)}" if faults else None
    reason = reason or (None if night.base else easier_than_seeds(context))
    base = base_of(earlier)
    if (base and base.version) != night.row.base_version:
        reason = "a release was made, published or withdrawn while the night ran"
    waiting = set(context.column(OutcomeRow, "seed_id", outcome=UNTRIED))
    release = write_release(
        context,
        releases,
        items,
        partial=bool(waiting - {row.seed_id for row in items}),
        status="held" if reason else "waiting" if settings.publish == "review" else "published",
        reason=reason,
        base_version=night.row.base_version,
    )
    return [*items, release]


def _gates(context: Context) -> list[Gate]:
    """They record the comparison. None stops the stage, because a held release is still stored."""
    hold = context.config.nightly.hold
    return [
        Gate(name, [by], getattr(hold, name), "The release is held.", f"nightly.hold.{name}", blocking=False)
        for name, by in context.run.memo[_declines].items()
    ]


def stop_if_held(run: Run) -> None:
    releases = releases_of(run.warehouse, run.config.name)
    own, current = next(row for row in releases if row.run_id == run.id), current_of(releases)
    if own.status == "held":
        stays = f"Release {current.version} stays current. " if current else ""
        raise GateFailed(
            f"Release {own.version} is held: {own.reason}. {stays}The next night tries again; "
            f"to publish this one as it is: {run.command(f'release publish {own.version}')}"
        )


PUBLISH = Stage("release", (ReleasedItemRow, ReleaseRow), _publish, gates=_gates, lock=release_lock)
