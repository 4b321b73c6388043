"""Locks that hold across the workers of a remote warehouse, and the upload of the journals that they cover.

No clocks are compared. A holder rewrites the head every few seconds, and a worker that sees no such write for
`EXPIRY_SECONDS` takes its leases away. Every commit is a write of the head, so the old holder can make no more.
"""

import logging
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from filelock import AcquireReturnProxy, Timeout

from ..schemas.errors import BenchwrightError, LeaseLost, StoreError
from .files import in_parallel, published
from .layout import lock

if TYPE_CHECKING:
    from .remote import Head, Remote

RENEW_SECONDS = 2.0
EXPIRY_SECONDS = 30.0
BEHIND_SECONDS = 6.0
"""No call is sent while the store's copy of the journal is older than this."""
OUTAGE_SECONDS = 300.0
"""How long a holder waits for a store that has stopped answering."""

_log = logging.getLogger(__name__)


class Leases:
    """Those of one process, which are renewed and lost together."""

    def __init__(self, remote: "Remote") -> None:
        self._remote, self.holder, self.held = remote, uuid.uuid4().hex[:12], frozenset[str]()
        self._uploading = threading.Lock()
        self._uploaded: dict[Path, int] = {}
        self._stop, self._idle_patience = threading.Event(), remote.bucket.patience
        self._stored_at, self._failure, self._warned_at = 0.0, None, 0.0

    def holds_run(self, run_id: str) -> bool:
        return f"run-{run_id}" in self.held

    def seems_held(self, name: str) -> bool:
        """By the clock and without waiting, for showing a run's status."""
        head = self._remote.head
        holder = head.holder_of(name)
        return holder is not None and time.time() - head.holders[holder]["renewed_at"] < EXPIRY_SECONDS

    def take(self, name: str, *, wait: bool) -> None:
        """Unless it may `wait`, raises Timeout as soon as another holder shows a sign of life."""
        remote, watched, since, told = self._remote, None, 0.0, False
        while True:
            remote.pull()
            other = remote.head.holder_of(name)
            seen = (other, remote.head.holders[other]["serial"]) if other not in (None, self.holder) and other else None
            if seen != watched:
                if watched and not wait:
                    raise Timeout(name)
                watched, since = seen, time.monotonic()
            silent = time.monotonic() - since
            if (not seen or silent > EXPIRY_SECONDS) and self._claim(name, seen):
                return
            if seen and silent > 2 * RENEW_SECONDS and not told:
                told = True
                _log.warning("A silent worker holds %s. Its lease ends within %.0f s.", name, EXPIRY_SECONDS)
            time.sleep(RENEW_SECONDS / 4)

    def _claim(self, name: str, dead: tuple[str, int] | None) -> bool:
        def change(head: "Head") -> None:
            if dead and head.holders.get(dead[0], {}).get("serial") == dead[1]:
                del head.holders[dead[0]]
            if head.holder_of(name) not in (None, self.holder):
                raise Timeout(name)
            head.holders[self.holder] = {"names": sorted(self.held | {name})}
            if name.startswith("run-"):
                head.unsealed = sorted({*head.unsealed, name.removeprefix("run-")})

        with self._remote.mutex:
            try:
                self._remote.update(change)
            except Timeout:
                return False
            if not self.held:
                self._stop, self._stored_at, self._failure = threading.Event(), time.monotonic(), None
                self._remote.bucket.patience = OUTAGE_SECONDS
                threading.Thread(target=self._renew, args=[self._stop], name="benchwright-lease", daemon=True).start()
            self.held |= {name}
            return True

    def give_up(self, name: str, *, sealed: bool = False) -> None:
        """If the store cannot be told, the lease expires."""

        def change(head: "Head") -> None:
            head.holders[self.holder] = {"names": sorted(self.held - {name})}
            if self.held == {name}:
                del head.holders[self.holder]
            if sealed:
                head.unsealed = [run_id for run_id in head.unsealed if f"run-{run_id}" != name]

        with self._remote.mutex:
            try:
                with suppress(BenchwrightError):
                    self._remote.update(change)
            finally:
                self.held -= {name}
                if not self.held:
                    self._stop.set()
                    self.holder, self._remote.bucket.patience = uuid.uuid4().hex[:12], self._idle_patience

    def _renew(self, stop: threading.Event) -> None:
        while not stop.wait(RENEW_SECONDS):
            began = time.monotonic()
            try:
                try:
                    self.upload_journals()
                finally:
                    with self._remote.mutex:
                        if not stop.is_set():
                            self._remote.update()
                self._stored_at, self._failure = began, None
            except (BenchwrightError, OSError) as error:
                self._failure = error
                if isinstance(error, LeaseLost):
                    return

    def is_behind(self) -> bool:
        """Whether a reply that is bought now might be lost with this worker's disk. Raises if that will not pass."""
        if not self.held:
            return False
        if failure := self._failure:
            raise (LeaseLost if isinstance(failure, LeaseLost) else StoreError)(str(failure))
        behind = time.monotonic() - self._stored_at > BEHIND_SECONDS
        if behind and self._warned_at < self._stored_at:
            self._warned_at = time.monotonic()
            _log.warning("The store at %s is slow or down. No call is sent until it has caught up.", self._remote.url)
        return behind

    def upload_journals(self) -> None:
        """Each segment's new lines become one object, named by their offset."""
        root = self._remote.root
        with self._uploading:
            for run_id in [name.removeprefix("run-") for name in self.held if name.startswith("run-")]:
                for path in root.glob(f"journal/{run_id}/*.jsonl"):
                    offset = self._uploaded.get(path, 0)
                    if lines := _finished_lines(path, offset):
                        self._remote.bucket.put(f"runs/{run_id}/journal/{path.stem}/{offset:012}", lines)
                        self._uploaded[path] = offset + len(lines)

    def restore_journal(self, run_id: str, sealed: list[str]) -> None:
        """Fetch the segments that a dead worker left, other than those `sealed` as files."""
        bucket, segments = self._remote.bucket, defaultdict[str, list[str]](list)
        for key in sorted(bucket.sizes(f"runs/{run_id}/journal")):
            segments[key.split("/")[-2]].append(key)
        for stem, parts in segments.items():
            path = self._remote.root / "journal" / run_id / f"{stem}.jsonl"
            if f"{stem}.parquet" not in sealed and not path.exists():
                with published(path) as scratch, scratch.open("wb") as file:
                    for key, found in zip(parts, in_parallel(bucket.get, parts), strict=True):
                        file.seek(int(key.rpartition("/")[2]))
                        file.write(found.content if found else b"")


def _finished_lines(path: Path, offset: int) -> bytes:
    with suppress(FileNotFoundError), path.open("rb") as file:  # It may have been sealed just now.
        file.seek(offset)
        written = file.read().partition(b"\0")[0]
        return written[: written.rfind(b"\n") + 1]
    return b""


class Lease:
    """Used like a file lock. With any timeout, it is refused once its holder is seen to be alive."""

    def __init__(self, remote: "Remote", name: str) -> None:
        self._remote, self._name, self._local = remote, name, lock(remote.root, name)

    def acquire(self, timeout: float | None = None) -> AcquireReturnProxy:
        self._local.acquire(timeout)
        try:
            self._remote.leases.take(self._name, wait=timeout is None)
            self._taken()
        except BaseException:
            self._free(sealed=False)
            raise
        return AcquireReturnProxy(self)  # pyright: ignore[reportArgumentType]

    def release(self) -> None:
        self._free(sealed=False)

    def _taken(self) -> None:
        pass

    def _free(self, *, sealed: bool) -> None:
        try:
            if self._name in self._remote.leases.held:
                self._remote.leases.give_up(self._name, sealed=sealed)
        finally:
            self._local.release()

    def __enter__(self) -> Self:
        self.acquire()
        return self

    def __exit__(self, *_: object) -> None:
        self.release()


class RunLease(Lease):
    """A run's. Whoever takes it also takes over the journal of a dead holder.

    `settle` moves the run's segments on this disk into its tables. `sealed` names its files of calls.
    """

    def __init__(
        self, remote: "Remote", run_id: str, settle: Callable[[], None], sealed: Callable[[], list[str]]
    ) -> None:
        super().__init__(remote, f"run-{run_id}")
        self._run_id, self._settle, self._sealed = run_id, settle, sealed

    def _taken(self) -> None:
        self._remote.leases.restore_journal(self._run_id, self._sealed())
        self._settle()

    def release(self) -> None:
        sealed = False
        try:
            with suppress(BenchwrightError, OSError):  # The next holder does what is left.
                self._settle()
                stored, bucket = self._sealed(), self._remote.bucket
                keys = bucket.sizes(f"runs/{self._run_id}/journal")
                done = [key for key in keys if f"{key.split('/')[-2]}.parquet" in stored]
                sealed = len(done) == len(keys)
                bucket.delete(done)
        finally:
            self._free(sealed=sealed)
