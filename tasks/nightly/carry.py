"""Finding the release to carry on from, and what has happened to its seeds and items since."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import AnchorRow, NightRow, NoticeRow
from ...schemas.tables.releases import ReleasedItemRow
from ..evolution.seeds import decisions
from ..overrides import fingerprint
from ..releases.history import base_of, current_of, last_night, next_version, releases_of
from ..runner.stage import Context, Stage
from .renames import EarlierRun

_DISCLOSED = """
    SELECT item_id, bool_or(how = 'flagged') AS flagged FROM (
        SELECT item_id, how FROM disclosures WHERE benchmark = ?
        UNION ALL SELECT item_id, 'flagged' FROM sightings WHERE seen
    ) GROUP BY item_id
"""


async def _carry(context: Context) -> list[Row]:
    warehouse, name = context.run.warehouse, context.config.name
    releases = [release for release in releases_of(warehouse, name) if release.run_id not in context.run.lineage]
    base, current, previous = base_of(releases), current_of(releases), last_night(warehouse, releases)
    seeds = {row.id: row.item for row in context.read(ItemRow, item_set=["seeds"])}
    leaks = {row["item_id"]: row["flagged"] for row in warehouse.query(_DISCLOSED, [name])} if releases else {}
    notices = list(_notices(context, EarlierRun(context.run, base.run_id, seeds), seeds, leaks)) if base else []
    anchors = _fit_anchors(context, EarlierRun(context.run, previous.run_id, seeds), seeds, leaks) if previous else []
    scale = warehouse.read(previous.run_id, NightRow)[0].scale if previous else 0
    night = NightRow(
        number=next_version(releases),
        base_run=base and base.run_id,
        base_version=base and base.version,
        current_run=current and current.run_id,
        previous_run=previous and previous.run_id,
        anchors=anchors,
        scale=scale if anchors else scale + 1,
    )
    return [night, *notices]


def _notices(
    context: Context, base: EarlierRun, seeds: Mapping[str, Item], leaks: Mapping[str, bool]
) -> Iterator[NoticeRow]:
    """A change to a seed applies to every item that it is a part of."""
    standing, holders, gone = decisions(context), defaultdict(list), set()
    items, taken = context.run.warehouse.read(base.id, ReleasedItemRow), set(base.seed_names.values())
    for item in items:
        for seed_id in item.seeds:
            holders[seed_id].append(item.id)
    for seed_id in sorted(seeds.keys() - taken - (base.seeds.keys() - base.seed_names.keys())):
        yield NoticeRow(seed_id=seed_id, item_id=None, event="seed_added", detail=None)
    for old_id, old in sorted(base.seeds.items()):
        seed_id = base.seed_names.get(old_id, old_id)
        if seed_id != old_id:
            yield NoticeRow(seed_id=seed_id, item_id=None, event="seed_renamed", detail=old_id)
        seed = None if seed_id == old_id and old_id in taken else seeds.get(seed_id)
        if seed is None:
            event, detail = "seed_removed", None
        elif holders[old_id] and (fault := standing.broken(seed)):
            event, detail = "seed_removed", fault
        elif fingerprint(old) != fingerprint(seed):
            event, detail = "seed_changed", "its key" if old.answer_text != seed.answer_text else "its text"
        else:
            continue
        gone.update(holders[old_id])
        for item_id in holders[old_id] or [None]:
            yield NoticeRow(seed_id=seed_id, item_id=item_id, event=event, detail=detail)
    for item in (item for item in base.read(ReleasedItemRow) if item.id not in gone):
        about, rekeyed = {"seed_id": item.seed_id, "item_id": item.id}, standing.rekeyed(item.item)
        if fault := standing.broken(rekeyed):
            yield NoticeRow(**about, event="rejected", detail=fault)
            continue
        if rekeyed.answer != item.answer:
            yield NoticeRow(**about, event="rekeyed", detail=rekeyed.answer_text)
        if item.id in leaks:
            yield NoticeRow(**about, event="exposed", detail="flagged" if leaks[item.id] else "exported")


def _fit_anchors(
    context: Context, previous: EarlierRun, seeds: Mapping[str, Item], leaks: Mapping[str, bool]
) -> list[str]:
    """Exposed anchors are dropped, since a model may be trained on them. Private ones then carry the scale."""
    standing = decisions(context)

    def fit(anchor: AnchorRow) -> bool:
        parts = [seeds[seed_id] for seed_id in anchor.parts or [anchor.seed_id] if seed_id in seeds]
        if "".join(map(fingerprint, parts)) != anchor.seed_fingerprint:
            return False
        return not (anchor.id in leaks or any(map(standing.broken, [anchor.item, *parts])))

    kept = sorted(filter(fit, previous.read(AnchorRow)), key=lambda anchor: not anchor.core)
    return [anchor.id for anchor in kept[: context.config.nightly.anchors]]


CARRY = Stage("carry", (NightRow, NoticeRow), _carry)
