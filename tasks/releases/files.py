"""A release's file. It is written only once the release is stored and published, and then never again."""

import hashlib
from collections.abc import Sequence

import orjson

from ...schemas.config import Config
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.files import published
from ...warehouse.store import Warehouse
from .history import Release, releases_of
from .sharing import public_fields


def file_content(items: Sequence[ReleasedItemRow], config: Config, canary: str) -> bytes:
    return b"".join(
        orjson.dumps(public_fields(row, config) | {"canary": canary}) + b"\n" for row in items if not row.private
    )


def write_files(warehouse: Warehouse, benchmark: str) -> None:
    """Write the file of each published release that lacks it, as after a kill. The caller holds the release lock."""
    releases = [release for release in releases_of(warehouse, benchmark) if release.status == "published"]
    for release in releases:
        if warehouse.remote and release.path in warehouse.remote.head.releases:
            continue
        path = warehouse.root / release.path
        # A file that is not the newest release's own was left by a run that an older version lost.
        if not path.exists() or (release is releases[-1] and not _is_own(path.read_bytes(), release)):
            config = Config.model_validate(warehouse.run(release.run_id).config)
            content = file_content(warehouse.read(release.run_id, ReleasedItemRow), config, release.canary)
            if _is_own(content, release):
                with published(path) as scratch:
                    scratch.write_bytes(content)
        if warehouse.remote and path.exists():
            warehouse.remote.publish(release.path)


def _is_own(content: bytes, release: Release) -> bool:
    return hashlib.sha256(content).hexdigest() == release.digest
