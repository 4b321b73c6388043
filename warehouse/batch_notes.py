"""Notes of the batches that a run has sent and not yet collected."""

from collections.abc import Sequence
from pathlib import Path

import orjson

from ..schemas.calls import BatchNote
from .files import published


class BatchNotes:
    """A file a batch. New ones belong to the first of `runs`; the others are the runs that it carries on."""

    def __init__(self, journal: Path, runs: Sequence[str]) -> None:
        self._folders = [journal / run_id / "batches" for run_id in runs]
        self._homes: dict[str, Path] = {}

    def read(self) -> list[BatchNote]:
        """Oldest first."""
        paths = [path for folder in self._folders for path in folder.glob("*.json")]
        self._homes |= {path.stem: path.parent for path in paths}
        return sorted((BatchNote(**orjson.loads(path.read_bytes())) for path in paths), key=lambda note: note.sent_at)

    def save(self, note: BatchNote) -> None:
        with published(self._home(note) / f"{note.token}.json") as scratch:
            scratch.write_bytes(orjson.dumps(note))

    def write_requests(self, note: BatchNote, lines: bytes) -> None:
        with published(self.file(note, "requests")) as scratch:
            scratch.write_bytes(lines)

    def delete(self, note: BatchNote) -> None:
        """With its files of requests and results."""
        for path in sorted(self._home(note).glob(f"{note.token}.*")):
            path.unlink(missing_ok=True)

    def file(self, note: BatchNote, kind: str) -> Path:
        return self._home(note) / f"{note.token}.{kind}.jsonl"

    def _home(self, note: BatchNote) -> Path:
        return self._homes.get(note.token, self._folders[0])
