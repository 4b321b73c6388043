"""Rating tonight's models on the scale that the anchors carry, and keeping the anchors up."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from math import ceil

import numpy as np

from ...schemas.tables.base import Row
from ...schemas.tables.nightly import AnchorRow, AnchorTallyRow, ItemCurveRow
from ...schemas.tables.ratings import RatingRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.intervals import Estimate, Floats
from ...scoring.linking import Curves, ability_from, calibrate, first_abilities
from ...scoring.ratings.scale import on_elo_scale
from ..overrides import fingerprint
from ..runner.stage import Context, Stage
from ..scores import ANCHOR, RELEASE, shuffled
from .assembly import assembled
from .drift import next_tallies
from .night import marks_on, night_of

LINKED = "linked"

_OUTGROWN = 0.85
_MOST_RENEWED = 0.05


def curves_of(rows: Sequence[AnchorRow | ItemCurveRow]) -> Curves:
    return Curves(np.array([row.slope for row in rows]), np.array([row.difficulty for row in rows]))


def rating_rows(method: str, abilities: Mapping[str, Estimate], scale: int, note: str | None) -> list[RatingRow]:
    known = {model: found for model, found in abilities.items() if found.value is not None}
    value, low, high, n = np.array([(e.value, e.low, e.high, e.n) for e in known.values()]).reshape(-1, 4).T
    ratings = on_elo_scale(list(known), value, (low, high), n.astype(np.intp))
    return [RatingRow(**asdict(rating) | {"method": method, "pool": scale, "note": note}) for rating in ratings]


async def _link(context: Context) -> list[Row]:
    night = night_of(context)
    items, anchors = assembled(context), night.anchors
    on_items = marks_on(context, RELEASE, night.models, [row.id for row in items])
    on_anchors = marks_on(context, ANCHOR, night.models, [row.id for row in anchors])
    estimates = [ability_from(marks, curves_of(anchors)) for marks in on_anchors]
    abilities = np.array([e.value for e in estimates], float) if anchors else first_abilities(on_items)
    if np.isnan(abilities).all():
        return [*anchors, *next_tallies(context, {row.id for row in anchors})]

    kept, places = _renewal(context, items, on_anchors)
    adopted = _adopt(context, kept, [items[at] for at in places], on_items[:, places], abilities)
    curves, scale = calibrate(on_items, abilities), night.row.scale
    if not anchors:  # Rated on the new anchors alone, as every later night will be.
        basis = (on_items[:, places], curves_of(adopted)) if adopted else (on_items, curves)
        estimates = [ability_from(marks, basis[1]) for marks in basis[0]]
    note = "no anchor links it to earlier nights" if scale > 1 and not anchors else None
    fitted = zip(items, curves.slope, curves.difficulty, np.sum(~np.isnan(on_items), axis=0), strict=True)
    return [
        *rating_rows(LINKED, dict(zip(night.models, estimates, strict=True)), scale, note),
        *(ItemCurveRow(item_id=row.id, slope=a, difficulty=b, models=int(n)) for row, a, b, n in fitted),
        *kept,
        *adopted,
        *next_tallies(context, {row.id for row in (*kept, *adopted)}),
    ]


def _renewal(context: Context, items: Sequence[ReleasedItemRow], marks: Floats) -> tuple[list[AnchorRow], list[int]]:
    """The anchors that stay, and the places of the items that join them.

    Private items come first, since an export ends a public anchor. Neither choice looks at an item's own results,
    which would carry the models' luck into the scale.
    """
    night, settings = night_of(context), context.config.nightly
    most, taken = settings.anchors, {*night.row.anchors, *night.exposed}
    free = {row.id: at for at, row in enumerate(items) if row.id not in taken}
    newest = sorted(map(free.__getitem__, shuffled(free, context.config)), key=lambda at: -items[at].first_version)
    # A barred model can be rated on public anchors only.
    room = (most // 2 if settings.barred else most) - len(night.still_private.intersection(night.row.anchors))
    private = [at for at in newest if items[at].private][: max(0, room)]
    newest = [*private, *(at for at in newest if not items[at].private)]
    oldest = sorted((row for row in night.anchors if not row.core), key=lambda row: row.since)
    public = [row.id for row in oldest if row.id not in night.still_private]
    leaving = set(public[: max(0, len(night.anchors) + len(private) - most)])
    renewable = marks[:, [not row.core for row in night.anchors]]
    if len(night.anchors) == most and np.any(np.nansum(renewable, 1) > _OUTGROWN * np.sum(~np.isnan(renewable), 1)):
        count = min(ceil(_MOST_RENEWED * most), sum(items[at].first_version == night.number for at in newest))
        leaving |= {row.id for row in oldest[:count]}
    kept = [row for row in night.anchors if row.id not in leaving]
    return kept, newest[: most - len(kept)]


def _adopt(
    context: Context, kept: Sequence[AnchorRow], items: Sequence[ReleasedItemRow], marks: Floats, abilities: Floats
) -> list[AnchorRow]:
    if not items:
        return []
    night, curves = night_of(context), calibrate(marks, abilities)
    core_places = context.config.nightly.anchors // 2 - sum(row.core for row in kept)
    return [
        AnchorRow(
            **vars(row.item),
            seed_id=row.seed_id,
            seed_fingerprint="".join(fingerprint(night.seeds[seed_id]) for seed_id in row.seeds),
            parts=row.parts,
            since=night.number,
            core=at < core_places,
            slope=curves.slope[at],
            difficulty=curves.difficulty[at],
        )
        for at, row in enumerate(items)
    ]


LINK = Stage("link", (RatingRow, ItemCurveRow, AnchorRow, AnchorTallyRow), _link)
