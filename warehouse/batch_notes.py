"""Notes of the batches that a run has sent and not yet collected."""

from collections.abc import Sequence
from pathlib import Path

import orjson

from ..schemas.calls import BatchNote
from .files import published
from .remote import Remote


class BatchNotes:
    """A file a batch. New ones belong to the first of `runs`; the others are the runs that it carries on."""

    def __init__(self, journal: Path, runs: Sequence[str], remote: Remote | None = None) -> None:
        self._remote = remote
        self._folders = [journal / run_id / "batches" for run_id in runs]
        self._homes: dict[str, Path] = {}

    def read(self) -> list[BatchNote]:
        """Oldest first."""
        for folder in self._folders if self._remote else ():
            self._fetch(folder)
        paths = [path for folder in self._folders for path in folder.glob("*.json")]
        self._homes |= {path.stem: path.parent for path in paths}
        return sorted((BatchNote(**orjson.loads(path.read_bytes())) for path in paths), key=lambda note: note.sent_at)

    def save(self, note: BatchNote) -> None:
        self._write(self._home(note) / f"{note.token}.json", orjson.dumps(note))

    def write_requests(self, note: BatchNote, lines: bytes) -> None:
        self._write(self.file(note, "requests"), lines)

    def delete(self, note: BatchNote) -> None:
        """With its files of requests and results."""
        paths = sorted(self._home(note).glob(f"{note.token}.*"))
        if self._remote:  # Until its replies are in the store, the note is all that keeps them from being bought again.
            self._remote.leases.upload_journals()
            self._remote.update()
            self._remote.bucket.delete([_key(path) for path in paths])
        for path in paths:
            path.unlink(missing_ok=True)

    def _write(self, path: Path, content: bytes) -> None:
        if self._remote:
            self._remote.update()  # A worker that has lost its lease must send no batch.
            self._remote.bucket.put(_key(path), content)
        with published(path) as scratch:
            scratch.write_bytes(content)

    def _fetch(self, folder: Path) -> None:
        """The store has the last word on notes. Results may also have been put on this disk."""
        assert self._remote
        keys = self._remote.bucket.sizes(f"runs/{folder.parent.name}/batches")
        for path in folder.glob("*.json"):
            if _key(path) not in keys:
                path.unlink(missing_ok=True)
        for key in keys:
            self._remote.fetch(key, folder / key.rpartition("/")[2])

    def file(self, note: BatchNote, kind: str) -> Path:
        return self._home(note) / f"{note.token}.{kind}.jsonl"

    def _home(self, note: BatchNote) -> Path:
        return self._homes.get(note.token, self._folders[0])


def _key(path: Path) -> str:
    return f"runs/{path.parents[1].name}/batches/{path.name}"
