"""Numbering a release and writing its file."""

import hashlib
from collections.abc import Sequence

import orjson

from ..schemas.tables.base import Row
from ..schemas.tables.evolution import OutcomeRow
from ..schemas.tables.items import ItemRow
from ..schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ..schemas.tables.runs import now
from ..warehouse.files import published
from .evolution.evidence import evolved_items
from .runner.stage import Context, Stage


def release_lock(context: Context) -> str:
    return f"release-{context.config.name}"


def earlier_releases(context: Context) -> list[ReleaseRow]:
    sql = "SELECT * EXCLUDE (run_id) FROM releases WHERE benchmark = ? ORDER BY version"
    return [ReleaseRow(**row) for row in context.run.warehouse.query(sql, [context.config.name])]


def write_release(
    context: Context, version: int, items: Sequence[ReleasedItemRow], *, seeds: int, partial: bool, held: str | None
) -> ReleaseRow:
    """Write the release's JSONL and return its row. The caller's stage holds `release_lock`."""
    run = context.run
    lines = b"".join(orjson.dumps(row.model_dump(exclude_none=True)) + b"\n" for row in items)
    path = f"released/{context.config.name}/v{version}.jsonl"
    with published(run.warehouse.root / path) as scratch:
        scratch.write_bytes(lines)
    gaps = [f"{stage.stage}: {stage.error}" for stage in run.warehouse.stages(run.id) if stage.status == "degraded"]
    return ReleaseRow(
        benchmark=context.config.name,
        version=version,
        status="held" if held else "published",
        reason=held,
        created_at=now(),
        items=len(items),
        seeds=seeds,
        partial=partial,
        degraded="\n".join(gaps) or None,
        path=path,
        digest=hashlib.sha256(lines).hexdigest(),
    )


async def _release(context: Context) -> list[Row]:
    earlier = earlier_releases(context)
    version = earlier[-1].version + 1 if earlier else 1
    seeds = len(context.column(ItemRow, "id", item_set=["seeds"]))
    partial = sum(outcome != "waiting" for outcome in context.column(OutcomeRow, "outcome")) < seeds
    whole = [release.version for release in earlier if release.status == "published" and not release.partial]
    held = f"it covers only some seeds, and release {whole[-1]} covers all" if partial and whole else None
    items = evolved_items(context, version)
    return [*items, write_release(context, version, items, seeds=seeds, partial=partial, held=held)]


RELEASE = Stage("release", (ReleasedItemRow, ReleaseRow), _release, lock=release_lock)
