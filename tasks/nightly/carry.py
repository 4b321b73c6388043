"""Finding the release to carry on from, and what has happened to its seeds and items since."""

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
        items = {row.seed_id: row for row in warehouse.read(base.run_id, ReleasedItemRow)}
        for seed_id in sorted(before | seeds):
            notices += _notices(context, seed_id, before.get(seed_id), seeds.get(seed_id), items.get(seed_id), leaks)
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
    seed_id: str,
    before: Item | None,
    seed: Item | None,
    item: ReleasedItemRow | None,
    leaks: Mapping[str, bool],
) -> Iterator[NoticeRow]:
    standing, about = decisions(context), {"seed_id": seed_id, "item_id": item and item.id}
    if seed is None:
        yield NoticeRow(**about, event="seed_removed")
    elif before is None:
        yield NoticeRow(**about, event="seed_added")
    elif item and (fault := standing.broken(seed)):
        yield NoticeRow(**about, event="seed_removed", detail=fault)
    elif fingerprint(before) != fingerprint(seed):
        detail = "its key" if before.answer_text != seed.answer_text else "its text"
        yield NoticeRow(**about, event="seed_changed", detail=detail)
    elif item:
        rekeyed = standing.rekeyed(item.item)
        if fault := standing.broken(rekeyed):
            yield NoticeRow(**about, event="rejected", detail=fault)
            return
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
        seed = seeds.get(anchor.seed_id)
        if seed is None or fingerprint(seed) != anchor.seed_fingerprint:
            return False
        return not (leaks.get(anchor.id) or standing.broken(anchor.item) or standing.broken(seed))

    kept = sorted(filter(fit, anchors), key=lambda anchor: not anchor.core)
    return [anchor.id for anchor in kept[: context.config.nightly.anchors]]


CARRY = Stage("carry", (NightRow, NoticeRow), _carry)
