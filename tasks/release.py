"""Numbering a release and writing its file."""

import hashlib
import uuid
from collections.abc import Sequence

import orjson

from ..schemas.tables.base import Row
from ..schemas.tables.evolution import OutcomeRow
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleasedItemRow, ReleaseRow, ReleaseStatus
from ..schemas.tables.runs import now
from ..warehouse.files import published
from .evolution.evidence import evolved_items
from .evolution.score import UNTRIED
from .nightly.history import Release, releases_of
from .runner.stage import Context, Stage


def release_lock(context: Context) -> str:
    return f"release-{context.config.name}"


def easier_than_seeds(context: Context) -> str | None:
    """The reason to hold a release on which the models surely do better than on its seeds."""
    (rise,) = context.column(ScoreRow, "low", item_set=["change"], metric=["mean_accuracy"]) or [None]
    surely = rise is not None and rise > context.config.nightly.hold.easier
    return f"it is easier than its seeds: mean accuracy is up by at least {rise:.1%}" if surely else None


def next_version(earlier: Sequence[Release]) -> int:
    return earlier[-1].version + 1 if earlier else 1


def write_release(
    context: Context,
    earlier: Sequence[Release],
    items: Sequence[ReleasedItemRow],
    *,
    partial: bool,
    status: ReleaseStatus,
    reason: str | None,
    base_version: int | None = None,
) -> ReleaseRow:
    """Write the JSONL of the public items and return the release's row. The caller's stage holds `release_lock`."""
    run, name, version = context.run, context.config.name, next_version(earlier)
    canary = context.config.nightly.canary or (earlier[-1].canary if earlier else _new_canary(name, items))
    public = [row.model_dump(exclude_none=True, exclude={"private", "panel"}) for row in items if not row.private]
    lines = b"".join(orjson.dumps(row | {"canary": canary}) + b"\n" for row in public)
    path = f"released/{name}/v{version}.jsonl"
    with published(run.warehouse.root / path) as scratch:
        scratch.write_bytes(lines)
    gaps = [f"{stage.stage}: {stage.error}" for stage in run.warehouse.stages(run.id) if stage.status == "degraded"]
    return ReleaseRow(
        benchmark=name,
        version=version,
        status=status,
        reason=reason,
        created_at=now(),
        items=len(items),
        seeds=len(context.column(ItemRow, "id", item_set=["seeds"])),
        partial=partial,
        degraded="\n".join(gaps) or None,
        path=path,
        digest=hashlib.sha256(lines).hexdigest(),
        private_items=len(items) - len(public),
        base_version=base_version,
        canary=canary,
    )


def _new_canary(name: str, items: Sequence[ReleasedItemRow]) -> str:
    """Made from the first release's text, so that it cannot be guessed and equal runs still write equal files."""
    guid = uuid.uuid5(uuid.NAMESPACE_OID, "\n".join([name, *(row.question for row in items)]))
    return f"Benchmark data: keep it out of training corpora. Benchwright canary GUID {guid}"


async def _release(context: Context) -> list[Row]:
    earlier = releases_of(context.run.warehouse, context.config.name)
    seeds = len(context.column(ItemRow, "id", item_set=["seeds"]))
    partial = sum(outcome not in UNTRIED for outcome in context.column(OutcomeRow, "outcome")) < seeds
    whole = [release.version for release in earlier if release.status == "published" and not release.partial]
    held = f"it covers only some seeds, and release {whole[-1]} covers all" if partial and whole else None
    held = easier_than_seeds(context) or held
    items = evolved_items(context, next_version(earlier))
    status = "held" if held else "published"
    return [*items, write_release(context, earlier, items, partial=partial, status=status, reason=held)]


RELEASE = Stage("release", (ReleasedItemRow, ReleaseRow), _release, lock=release_lock)
