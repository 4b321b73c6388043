"""What the pages share: the warehouse, and what has been worked out from it.

A result is kept until the files that it came from change. Slow work is done in other processes, so pages stay quick.
"""

import gc
import multiprocessing
import os
import signal
import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor, wait
from dataclasses import dataclass
from datetime import datetime
from typing import Any, TypeVar

from ..schemas.flows import FLOWS
from ..warehouse.layout import MANIFESTS
from ..warehouse.manifest import Manifest, manifests, read_manifest
from ..warehouse.store import Warehouse

T = TypeVar("T")

_KEPT = 4
"""Results of each sort."""
_RUNNING_SECONDS = 20
"""How long a result about a working run is kept."""
_REFRESH_SECONDS = 30
_RUNS = """
    SELECT run_id AS id, n.benchmark, n.flow, n.status, runs.started_at, version, release_status, is_current,
        coalesce(arguments ->> 'subject_run', run_id) AS subject,
        EXISTS (FROM json_each(config, '$.models') WHERE (value ->> 'model') LIKE 'mock/%'
            AND (value ->> 'base_url') IS NULL) AS simulated
    FROM run_nights AS n JOIN runs USING (run_id) ORDER BY run_id DESC
"""


class NotFound(Exception):
    """Its message is for the reader."""


class NotReady(Exception):
    """Slow work is still going on. The message says what it is."""


@dataclass(frozen=True)
class RunEntry:
    id: str
    benchmark: str
    flow: str
    status: str
    started_at: datetime
    version: int | None
    release_status: str | None
    is_current: bool
    subject: str
    """The run whose items it is about: itself, or the one that it audited."""
    simulated: bool
    """Whether any of its models is a `mock/` one."""

    @property
    def title(self) -> str:
        return f"Release {self.version}" if self.version else self.flow.replace("-", " ", 1).capitalize()


class Site:
    def __init__(
        self, warehouse: Warehouse, *, private: bool = False, patience: float = 0.3, worker: Executor | None = None
    ) -> None:
        """`patience` is the seconds that a page waits for slow work. By default, processes are the `worker`."""
        self.warehouse, self.private, self._patience, self._worker = warehouse, private, patience, worker
        self._threads, self._lock = ThreadPoolExecutor(4), threading.RLock()
        self._manifests: dict[str, tuple[Hashable, Manifest]] = {}
        self._kept: dict[str, OrderedDict[Hashable, tuple[Hashable, Future[Any]]]] = defaultdict(OrderedDict)
        self._refresh: threading.Timer | None = None
        self.review_lock = threading.Lock()
        self.sessions: dict[Hashable, Any] = {}
        """What each browser has decided since the viewer started."""

    def manifests(self) -> dict[str, Manifest]:
        """As they are now. Only those that changed are read again."""
        versions, known = self._versions(), self._manifests
        changed = [run_id for run_id, version in versions.items() if known.get(run_id, [None])[0] != version]
        known = known | {own.run_id: (versions[own.run_id], own) for own in manifests(self.warehouse.root, changed)}
        self._manifests = found = {run_id: known[run_id] for run_id in sorted(versions)}
        return {run_id: manifest for run_id, (_, manifest) in found.items()}

    def _versions(self) -> dict[str, Hashable]:
        if remote := self.warehouse.remote:
            return {run_id: own.version for run_id, own in remote.head.runs.items()}
        entries = [entry for entry in os.scandir(self.warehouse.root / MANIFESTS) if entry.name.startswith("run_id=")]
        return {e.name[7:-5]: (e.stat().st_ino, e.stat().st_mtime_ns, e.stat().st_size) for e in entries}

    def stamp(self, *tables: str, run_id: str | None = None) -> Hashable:
        """Changes when any run's rows in these tables do, or anything of the run `run_id`."""
        manifests = self.manifests()
        own = manifests.get(run_id or "")
        state = own and (time.time() // _RUNNING_SECONDS if own.running else own.digest)
        return state, *(
            (m.run_id, *m.current(table)) for m in manifests.values() for table in tables if table in m.files
        )

    def has(self, run_id: str, *tables: str) -> bool:
        """Whether the run has rows in one of the tables."""
        manifest = read_manifest(self.warehouse.root, run_id)
        return any(manifest.entry(table, name).rows for table in tables for name in manifest.current(table))

    def runs(self, benchmark: str | None = None) -> list[RunEntry]:
        """Newest first, without the sessions of reviews."""
        listed = {name: m for name, m in self.manifests().items() if "reviews" not in m.files}
        stamp = tuple((name, *m.current("runs"), *m.current("releases_as_made")) for name, m in listed.items())

        def read() -> list[RunEntry]:
            rows = self.warehouse.query(_RUNS, runs=listed)
            return [RunEntry(**row) for row in rows if not FLOWS[row["flow"]].about_another_run]

        return [run for run in self.kept("runs", None, stamp, read) if benchmark in (None, run.benchmark)]

    def run(self, run_id: str) -> RunEntry:
        if found := next((run for run in self.runs() if run.id == run_id), None):
            return found
        raise NotFound(f"There is no run {run_id} in this warehouse.")

    def status_of(self, run: RunEntry) -> str:
        """A killed run could not record its end."""
        return "interrupted" if run.status == "running" and not self.warehouse.is_working(run.id) else run.status

    def kept(self, sort: str, key: Hashable, stamp: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, made again only when the stamp has changed."""
        return self.in_thread(sort, key, stamp, make).result()

    def in_thread(self, sort: str, key: Hashable, stamp: Hashable, make: Callable[[], T]) -> Future[T]:
        return self._started(sort, key, stamp, lambda: self._threads.submit(make))

    def in_worker(self, stamp: Hashable, work: Callable[..., T], *arguments: Hashable) -> Future[T]:
        """`work` is given the warehouse, and then the arguments."""

        def start() -> Future[T]:
            try:
                return (self._worker or self._new_worker()).submit(work, self.warehouse, *arguments)
            except BrokenExecutor:
                return self._new_worker().submit(work, self.warehouse, *arguments)

        return self._started(work.__name__, arguments, stamp, start)

    def _new_worker(self) -> Executor:
        self._worker = ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), initializer=_start_worker)
        return self._worker

    def _started(self, sort: str, key: Hashable, stamp: Hashable, start: Callable[[], Future[T]]) -> Future[T]:
        with self._lock:
            kept = self._kept[sort]
            if key not in kept or kept[key][0] != stamp:
                kept[key] = stamp, start()
            kept.move_to_end(key)
            if len(kept) > _KEPT:
                kept.popitem(last=False)
            future = kept[key][1]
            if future.done() and future.exception():  # It is reported once, and then tried again.
                del kept[key]
            return future

    def ready(self, doing: str, *futures: Future[Any]) -> None:
        if wait(futures, self._patience).not_done:
            raise NotReady(doing)

    def refresh_soon(self) -> None:
        """After a decision. The copies for other tools are brought up to date when the reviewers pause."""
        with self._lock:
            if self._refresh:
                self._refresh.cancel()
            self._refresh = threading.Timer(_REFRESH_SECONDS, self.warehouse.refresh)
            self._refresh.start()

    def close(self) -> None:
        if self._refresh and not self._refresh.finished.is_set():
            self._refresh.cancel()
            self.warehouse.refresh()
        if isinstance(self._worker, ProcessPoolExecutor):  # They only read, so they can be stopped at any point.
            for process in multiprocessing.active_children():
                process.terminate()
        self._threads.shutdown(wait=False, cancel_futures=True)


def _start_worker() -> None:
    """A worker leaves Ctrl-C to the viewer, and ends when the viewer does, even if that is killed."""

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    gc.set_threshold(200_000)  # It makes millions of objects that it keeps.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
