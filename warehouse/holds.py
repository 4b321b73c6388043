"""What each worker of a run has in flight, so that the run's caps hold across processes."""

import uuid
from dataclasses import astuple
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from ..schemas.calls import Spend
from .segments import lock_of


class Reservations:
    """A file a worker, which counts only while that worker keeps it locked. Use it under `lock`."""

    def __init__(self, folder: Path) -> None:
        self.lock = FileLock(folder / "holds.lock", thread_local=False)
        self._path = folder / f"{uuid.uuid4().hex}.held"
        self._alive = lock_of(self._path)

    def others(self) -> Spend:
        total = Spend()
        for path in self._path.parent.glob("*.held"):
            if path != self._path:
                try:
                    lock_of(path).acquire(blocking=False).lock.release()
                    _remove(path)
                except Timeout:
                    total += Spend(*orjson.loads(path.read_bytes()))
        return total

    def post(self, held: Spend) -> None:
        if not held.calls:
            self._alive.release(force=True)
            _remove(self._path)
            return
        if not self._alive.is_locked:
            self._alive.acquire()
            self._path.touch()
        # In place and at one width, which needs no further room on a full disk.
        with self._path.open("r+b") as file:
            file.write(orjson.dumps(astuple(held)).ljust(160))


def _remove(path: Path) -> None:
    path.unlink(missing_ok=True)
    path.with_suffix(".lock").unlink(missing_ok=True)
