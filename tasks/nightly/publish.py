"""Offering tonight's items as the next release."""

from collections.abc import Sequence

import numpy as np

from ...schemas.tables.base import Row
from ...schemas.tables.evolution import OutcomeRow
from ...schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ...scoring.intervals import Floats
from ..evolution.score import UNTRIED
from ..releases.history import base_of
from ..releases.publish import Proposal, earlier_releases, hold_gates, lock_of, release_rows
from ..runner.stage import Context, Stage
from ..scores import RELEASE
from .assembly import assembled
from .night import marks_on, night_of


def _marks(context: Context, items: Sequence[ReleasedItemRow]) -> tuple[Floats, Floats]:
    """Both releases are measured on tonight's models, so that a better model does not make the new one look easier."""
    carried = night_of(context).carried
    # Each carried item is paired with itself or with its replacement. An empty id has no responses.
    successors = {row.id if row.id in carried else row.parent_id: row.id for row in items}
    pairs = [(old, successors.get(old, "")) for old in carried]
    paired = {new for _, new in pairs}
    pairs += [("", row.id) for row in items if row.id not in paired]
    before, after = (marks_on(context, RELEASE, context.config.pool, [pair[side] for pair in pairs]) for side in (0, 1))
    unpaired = (np.isnan(before) | np.isnan(after)) & np.array([all(pair) for pair in pairs], bool)
    before[unpaired] = after[unpaired] = np.nan
    return before, after


async def _publish(context: Context) -> list[Row]:
    night, earlier, items = night_of(context), earlier_releases(context.run), assembled(context)
    base = next((release for release in earlier if release.version == night.row.base_version), None)
    objection = None if base is base_of(earlier) else "a release was made, published or withdrawn while the night ran"
    waiting = set(context.column(OutcomeRow, "seed_id", outcome=UNTRIED)) - {row.seed_id for row in items}
    return release_rows(context, Proposal(items, bool(waiting), base, base and _marks(context, items), objection))


PUBLISH = Stage("release", (ReleasedItemRow, ReleaseRow), _publish, gates=hold_gates, lock=lock_of)
