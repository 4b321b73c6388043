"""A list that keeps its older entries in a temporary file, so that a million rows need little memory."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")

BATCH = 1024


class Spool(Sequence[T], Generic[T]):
    """It can only grow. Entries may come back as copies, so a change to one does not last."""

    def __init__(self, entries: Iterable[T] = ()) -> None:
        self._file: IO[bytes] | None = None
        self._offsets, self._last = [0], list[T]()
        self._kept: dict[int, list[T]] = {}
        for entry in entries:
            self.append(entry)

    def append(self, entry: T) -> None:
        self._last.append(entry)
        if len(self._last) == BATCH:
            if not self._file:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it is closed with the spool)
                weakref.finalize(self, self._file.close)
            try:
                stored = pickle.dumps(self._last)
            except RecursionError:  # A row can be nested too deeply to pickle, and must still be reported.
                stored, self._kept[len(self._offsets) - 1] = b"", self._last
            self._file.seek(self._offsets[-1])
            self._offsets.append(self._offsets[-1] + self._file.write(stored))
            self._last = []

    def _batch(self, number: int) -> list[T]:
        if not self._file or number == len(self._offsets) - 1:
            return self._last
        if number in self._kept:
            return self._kept[number]
        self._file.seek(self._offsets[number])
        return pickle.loads(self._file.read(self._offsets[number + 1] - self._offsets[number]))

    def __len__(self) -> int:
        return (len(self._offsets) - 1) * BATCH + len(self._last)

    def __iter__(self) -> Iterator[T]:
        for number in range(len(self._offsets)):
            yield from self._batch(number)

    def __getitem__(self, index: Any) -> Any:
        batch, place = divmod(range(len(self))[index], BATCH)
        return self._batch(batch)[place]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)
