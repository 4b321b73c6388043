"""A warehouse that is kept in an object store. Its folder is then a cache, filled as files are needed.

`head.json.gz` names each run's manifest and who holds which lease. It changes only by a conditional write, and
that write is the commit. A file's key holds its digest, so no worker can overwrite what another has committed.
"""

import gzip
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson

from ..schemas.errors import Damaged, InputError, LeaseLost, StoreError
from .files import published
from .layout import FORMAT_VERSION, MANIFESTS
from .leases import Leases

if TYPE_CHECKING:
    from .bucket import Bucket

HEAD = "head.json.gz"
_FRESH_SECONDS = 2

REMOTES: dict[Path, "Remote"] = {}
"""By the folder that caches it. `open_root` fills it."""


class Listing(NamedTuple):
    """What the head says of a run, so that most manifests need never be fetched."""

    version: str
    benchmark: str | None
    tables: list[str]


@dataclass
class Head:
    format: int = FORMAT_VERSION
    serial: int = 0
    runs: dict[str, Listing] = field(default_factory=dict)
    holders: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each process that holds leases, their `names`, and the `serial` and time of its last write."""
    unsealed: list[str] = field(default_factory=list)
    """The runs whose journal may hold calls that no manifest lists."""
    summaries: dict[str, str] = field(default_factory=dict)
    """By table, the digest of its summary."""
    unsummarised: list[str] = field(default_factory=list)
    """The runs that have changed since the summaries were made."""
    releases: list[str] = field(default_factory=list)
    """The release files that have been uploaded."""

    def packed(self) -> bytes:
        return gzip.compress(orjson.dumps(self, default=list), 6)

    def holder_of(self, name: str) -> str | None:
        return next((holder for holder, own in self.holders.items() if name in own["names"]), None)


def file_key(run_id: str, table: str, name: str, digest: str) -> str:
    return f"runs/{run_id}/{table}/{name}.{digest[:12]}"


def manifest_key(run_id: str, version: str) -> str:
    return f"runs/{run_id}/manifest.{version}.json.gz"


class Remote:
    def __init__(self, root: Path, bucket: "Bucket") -> None:
        self.root, self.bucket, self.url = root, bucket, bucket.url
        self.leases = Leases(self)
        self.mutex = threading.RLock()
        self._head, self._packed, self._version = Head(), b"", None
        self._pulled_at = 0.0

    @property
    def head(self) -> Head:
        """At most a few seconds old. While a lease is held, its renewals see to that."""
        if not self.leases.held and time.monotonic() - self._pulled_at > _FRESH_SECONDS:
            self.pull()
        return self._head

    def pull(self) -> bool:
        """Read the head, and say whether there is one."""
        with self.mutex:
            if found := self.bucket.get(HEAD, unless=self._version):
                self._head, self._packed, self._version = self._unpacked(found.content), found.content, found.version
            self._pulled_at = time.monotonic()
            return self._version is not None

    def _unpacked(self, packed: bytes) -> Head:
        try:
            fields = orjson.loads(gzip.decompress(packed))
            if fields["format"] > FORMAT_VERSION:
                raise InputError(f"{self.url} was written by a newer Benchwright. Upgrade this one.")
            return Head(**fields | {"runs": {run_id: Listing(*own) for run_id, own in fields["runs"].items()}})
        except (OSError, EOFError, ValueError, KeyError, TypeError):
            raise Damaged(f"{self.url}/{HEAD} cannot be read. Restore it from a backup.") from None

    def _missing(self, key: str) -> Damaged:
        return Damaged(f"{self.url}/{key} is missing. Restore it from a backup.")

    def create(self) -> None:
        """Make the head of an empty warehouse, in a store that can be trusted with leases."""
        if self.bucket.sizes("runs") and not self.pull():
            raise self._missing(HEAD)
        self.bucket.put(probe := f"probe-{uuid.uuid4().hex}", b"")
        wrong = {"e_tag": f'"{"0" * 32}"', "version": "1"}
        ignored = self.bucket.swap(probe, b"", None) or self.bucket.swap(probe, b"", wrong)
        self.bucket.delete([probe])
        if ignored:
            raise InputError(
                f"The store at {self.url} ignores conditional writes, so two runs could overwrite each other. "
                "Use a store that obeys If-Match and If-None-Match."
            )
        self.bucket.swap(HEAD, Head().packed(), None)
        self.pull()

    def update(self, change: Callable[[Head], object] = lambda head: None) -> None:
        """Change the head and renew this process's leases, if it still has them. `change` must bear repeating."""
        with self.mutex:
            if not self.leases.held:
                self.pull()
            while True:
                head = self._unpacked(self._packed)
                if self.leases.held and self.leases.holder not in head.holders:
                    raise LeaseLost(
                        f"This worker was silent for too long, and another has taken over its lease on {self.url}. "
                        "It stores nothing more."
                    )
                head.serial += 1
                change(head)
                if own := head.holders.get(self.leases.holder):
                    own |= {"serial": head.serial, "renewed_at": time.time()}
                if version := self.bucket.swap(HEAD, packed := head.packed(), self._version):
                    self._head, self._packed, self._version = head, packed, version
                    self._pulled_at = time.monotonic()
                    return
                self._version = None
                if not self.pull():
                    raise self._missing(HEAD)

    def manifest(self, run_id: str) -> bytes | None:
        """None for a run that has stored nothing. Raises FileNotFoundError, with its key, if it is lost."""
        while listing := self.head.runs.get(run_id):
            if (content := self._manifest(run_id, listing.version)) is not None:
                return content
            self.pull()  # A later commit may have replaced it.
            if self._head.runs.get(run_id) == listing:
                raise FileNotFoundError(manifest_key(run_id, listing.version))

    def _manifest(self, run_id: str, version: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._cached(run_id, version).read_bytes()
        if not (found := self.bucket.get(manifest_key(run_id, version))):
            return None
        with suppress(OSError, EOFError):
            content = gzip.decompress(found.content)
            self._cache(run_id, version, content)
            return content
        return found.content  # Its reader says that it is damaged.

    def _cached(self, run_id: str, version: str) -> Path:
        return self.root / MANIFESTS / f"{run_id}.{version}.json"

    def _cache(self, run_id: str, version: str, content: bytes) -> None:
        with published(self._cached(run_id, version)) as scratch:
            scratch.write_bytes(content)

    def upload_manifest(self, run_id: str, fields: Mapping[str, Any]) -> Listing:
        version, content = uuid.uuid4().hex[:8], orjson.dumps(fields, default=list)
        self._cache(run_id, version, content)
        self.bucket.put(manifest_key(run_id, version), gzip.compress(content))
        return Listing(version, fields["benchmark"], sorted(fields["files"]))

    def commit(self, run_id: str, changed: Callable[[bytes | None], Mapping[str, Any]]) -> None:
        """Replace a run's manifest by what `changed` makes of it."""
        versions: dict[str, None] = {}

        def change(head: Head) -> None:
            if head.holder_of(f"run-{run_id}") not in (None, self.leases.holder):
                raise LeaseLost(f"Another worker has taken over run {run_id} in {self.url}.")
            before = head.runs.get(run_id)
            content = before and self._manifest(run_id, before.version)
            if before and content is None:
                if self.bucket.get(HEAD, unless=self._version):  # It was replaced, and this write will be refused.
                    return
                raise self._missing(manifest_key(run_id, before.version))
            head.runs[run_id] = after = self.upload_manifest(run_id, changed(content))
            head.unsummarised = sorted({*head.unsummarised, run_id})
            versions.update(dict.fromkeys(own.version for own in (before, after) if own))

        self.update(change)
        replaced = list(versions)[:-1]
        for version in replaced:
            self._cached(run_id, version).unlink(missing_ok=True)
        with suppress(StoreError):
            self.bucket.delete([manifest_key(run_id, version) for version in replaced])

    def fetch(self, key: str, path: Path, digest: str | None = None) -> str | None:
        """Put an object at `path`, if it is there and has the digest. Otherwise, say what is wrong with it."""
        try:
            with published(path) as scratch, scratch.open("wb") as file:
                if problem := problem_in(self.bucket.download(key, file), digest):
                    raise LookupError(problem)
        except LookupError as error:
            return str(error)

    def publish(self, name: str) -> None:
        """Upload a release file under its own name, for other programs to read."""
        self.bucket.put(name, self.root / name)
        self.update(lambda head: name in head.releases or head.releases.append(name))


def problem_in(found: str | None, digest: str | None) -> str | None:
    if found is None:
        return "is missing"
    return "has changed since it was written" if digest not in (None, found) else None
