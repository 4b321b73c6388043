"""Progress by stage, on stderr."""

import logging
import sys
import threading
import time

from ...schemas.tables.runs import StageRow
from .stage import Stage, Tally

_QUIET_SECONDS = 60
"""Without a terminal, a long stage reports this often."""
_CLEAR_LINE = "\r\033[K"

SAID = logging.getLogger("benchwright.said")
"""Gets a copy of each message, for a log that is kept elsewhere."""
SAID.propagate = False
SAID.setLevel(logging.INFO)
SAID.addHandler(logging.NullHandler())


def say(message: str) -> None:
    _show(message)
    SAID.log(
        logging.WARNING if message.startswith("Warning: ") else logging.INFO, "%s", message.removeprefix("Warning: ")
    )


def _show(line: str) -> None:
    print(f"{_CLEAR_LINE if sys.stderr.isatty() else ''}{line}", file=sys.stderr, flush=True)


def title(label: str, batch: int) -> str:
    return f"{label} (batch {batch})" if batch > 1 else label


def summary(row: StageRow) -> str:
    counts = {"rows": row.rows, "calls": row.calls, "replayed": row.replayed, "failed": row.failed_calls}
    details = [f"{row.seconds:.1f} s", *(f"{count:,} {name}" for name, count in counts.items() if count)]
    return f"{title(row.stage, row.batch):<14} {row.status}: {', '.join(details)}"


class Progress:
    """Counts a stage's replies as they arrive."""

    def __init__(self, stage: Stage) -> None:
        self.title = title(stage.label, stage.batch)
        self._tallies: list[Tally] = []
        self._over = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def watch(self, tally: Tally) -> None:
        self._tallies.append(tally)

    def tally(self) -> Tally:
        total = Tally()
        for tally in self._tallies:
            total.add(tally)
        return total

    def counts(self) -> tuple[int, int]:
        """The replies so far, and the calls that wait for one."""
        replies = sum(tally.asked.total() for tally in self._tallies)
        return replies, sum(tally.started for tally in self._tallies) - replies

    def shards_begun(self) -> int:
        return len(self._tallies)

    def shards_done(self) -> float:
        """The last one counts by the share of its calls that have a reply."""
        last = self._tallies[-1] if self._tallies else Tally()
        return max(len(self._tallies) - 1, 0) + last.asked.total() / max(last.started, 1)

    def __enter__(self) -> None:
        self._ticker.start()

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._ticker.join()

    def finish(self, row: StageRow) -> None:
        _show(summary(row))

    def _tick(self) -> None:
        terminal, start = sys.stderr.isatty(), time.monotonic()
        while not self._over.wait(0.5 if terminal else _QUIET_SECONDS):
            replies, _ = self.counts()
            line = f"{self.title:<14} running: {time.monotonic() - start:.0f} s, {replies:,} replies"
            if not terminal:
                _show(line)
            elif replies:  # Until then a model may be downloading, with a bar of its own.
                print(f"{_CLEAR_LINE}{line}", end="", file=sys.stderr, flush=True)
