"""A working stage in Prefect's UI: a progress artifact, and log lines with the spend so far."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import cast
from uuid import UUID

from prefect.artifacts import create_progress_artifact, update_progress_artifact

from ..report.markdown import escaped
from ..schemas.tables.runs import StageRow
from ..tasks.releases.redaction import redacted
from ..tasks.runner.progress import Progress, summary
from ..tasks.runner.run import Run
from .artifacts import post_working, spending
from .logs import is_watched, log

_TICK_SECONDS = 3
"""A shorter stage needs no artifact."""
_QUIET_SECONDS = 60
"""Reports come ever more slowly, until they are this far apart."""


@contextmanager
def showing_progress(run: Run, progress: Progress, shards: int) -> Iterator[None]:
    if not is_watched():
        yield
        return
    over, bar = threading.Event(), _Bar(run, progress, shards)
    ticker = threading.Thread(target=copy_context().run, args=[bar.follow, over], daemon=True)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join(_TICK_SECONDS)
        # A worker may kill a cancelled run while it waits for its last replies, before the full summary is written.
        if (error := sys.exception()) and not isinstance(error, Exception):
            with suppress(Exception):
                post_working(run, f"It was at {progress.title}", stopping=True)
    bar.finish()


class _Bar:
    def __init__(self, run: Run, progress: Progress, shards: int) -> None:
        self._run, self._progress, self._shards = run, progress, shards
        self._id: UUID | None = None
        self._percent, self._start = 0.0, time.monotonic()

    def follow(self, over: threading.Event) -> None:
        pause = _TICK_SECONDS
        while not over.wait(pause):
            pause = min(pause + _TICK_SECONDS, _QUIET_SECONDS)
            with suppress(Exception):  # The run goes on without its server.
                self._report()

    def _report(self) -> None:
        progress = self._progress
        replies, waiting = progress.counts()
        # A reply can lead to more calls, so the share may fall. The bar does not.
        self._percent = max(self._percent, min(round(100 * progress.shards_done() / self._shards), 99))
        seconds = time.monotonic() - self._start
        line = f"{progress.title} running: {seconds:.0f} s"
        line += f", {replies:,} replies, at least {waiting:,} to go" * bool(replies or waiting)
        line += f" in part {progress.shards_begun()} of {self._shards}" * (self._shards > 1)
        log.info("%s. So far: %s.", line, spending(self._run))
        self._draw(self._percent, line)
        post_working(self._run, line)

    def finish(self) -> None:
        if self._id:
            with suppress(Exception):
                self._draw(100, f"{self._progress.title}: {self._progress.counts()[0]:,} replies")

    def _draw(self, percent: float, line: str) -> None:
        if self._id:
            update_progress_artifact(self._id, percent, escaped(line))  # pyright: ignore[reportUnusedCoroutine]
        else:
            self._id = cast(UUID, create_progress_artifact(percent, description=escaped(line)))


def log_stage(run: Run, row: StageRow) -> None:
    """A cause of gaps is told the first time that it is met."""
    if not is_watched():
        return
    line = " ".join(summary(row).split())
    log.info("%s.%s", line, f" So far: {spending(run)}." if row.calls else "")
    causes, cause = run.memo.setdefault(log_stage, set()), (row.error or "").partition("(")[2]
    if row.status == "degraded" and cause not in causes:
        causes.add(cause)
        log.warning("%s. The run goes on without those replies.", redacted(run, row.error or ""))
    if row.calls:
        with suppress(Exception):
            post_working(run, line)
