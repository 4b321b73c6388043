"""Finding the release to carry on from, and what has happened to its seeds and items since."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import AnchorRow, NightRow, NoticeRow
from ...schemas.tables.releases import ReleasedItemRow
from ..evolution.seeds import decisions
from ..release import next_version
from ..runner.stage import Context, Stage
from ..standing import fingerprint
from .history import base_of, current_of, last_night, releases_of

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
    notices = []
    if base:
        before = {row.id: row.item for row in warehouse.read(base.run_id, ItemRow, item_set=["seeds"])}
        notices = list(_notices(context, before, seeds, warehouse.read(base.run_id, ReleasedItemRow), leaks))
    anchors = _fit_anchors(context, warehouse.read(previous.run_id, AnchorRow), seeds, leaks) if previous else []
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
    context: Context,
    before: Mapping[str, Item],
    seeds: Mapping[str, Item],
    items: Sequence[ReleasedItemRow],
    leaks: Mapping[str, bool],
) -> Iterator[NoticeRow]:
    """What happens to a seed happens to every item that it is a part of."""
    standing, holders, gone = decisions(context), defaultdict(list), set()
    for item in items:
        for seed_id in item.seeds:
            holders[seed_id].append(item.id)
    for seed_id in sorted({*before, *seeds}):
        old, seed = before.get(seed_id), seeds.get(seed_id)
        if seed is None or old is None:
            event, detail = "seed_removed" if seed is None else "seed_added", None
        elif holders[seed_id] and (fault := standing.broken(seed)):
            event, detail = "seed_removed", fault
        elif fingerprint(old) != fingerprint(seed):
            event, detail = "seed_changed", "its key" if old.answer_text != seed.answer_text else "its text"
        else:
            continue
        gone.update(holders[seed_id])
        for item_id in holders[seed_id] or [None]:
            yield NoticeRow(seed_id=seed_id, item_id=item_id, event=event, detail=detail)
    for item in (item for item in items if item.id not in gone):
        about, rekeyed = {"seed_id": item.seed_id, "item_id": item.id}, standing.rekeyed(item.item)
        if fault := standing.broken(rekeyed):
            yield NoticeRow(**about, event="rejected", detail=fault)
            continue
        if rekeyed.answer != item.answer:
            yield NoticeRow(**about, event="rekeyed", detail=rekeyed.answer_text)
        if item.id in leaks:
            yield NoticeRow(**about, event="exposed", detail="flagged" if leaks[item.id] else "exported")


def _fit_anchors(
    context: Context, anchors: Sequence[AnchorRow], seeds: Mapping[str, Item], leaks: Mapping[str, bool]
) -> list[str]:
    """An export alone does not unseat an anchor: a benchmark that is exported each day would then have no scale."""
    standing = decisions(context)

    def fit(anchor: AnchorRow) -> bool:
        parts = [seeds[seed_id] for seed_id in anchor.parts or [anchor.seed_id] if seed_id in seeds]
        if "".join(map(fingerprint, parts)) != anchor.seed_fingerprint:
            return False
        return not (leaks.get(anchor.id) or any(map(standing.broken, [anchor.item, *parts])))

    kept = sorted(filter(fit, anchors), key=lambda anchor: not anchor.core)
    return [anchor.id for anchor in kept[: context.config.nightly.anchors]]


CARRY = Stage("carry", (NightRow, NoticeRow), _carry)
