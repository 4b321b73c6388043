"""What the client needs of a journal."""

from contextlib import AbstractContextManager
from typing import Any, Protocol

from ..schemas.calls import Spend
from ..schemas.tables.calls import CallRow


class Holds(Protocol):
    """The calls that a run's processes have in flight."""

    @property
    def lock(self) -> AbstractContextManager[Any]: ...

    def others(self) -> Spend: ...

    def post(self, held: Spend) -> None: ...


class Ledger(Protocol):
    @property
    def holds(self) -> Holds: ...

    def lookup(self, key: str) -> CallRow | None: ...

    def reserve(self, room: int) -> None: ...

    def append(self, row: CallRow) -> None: ...

    def spent(self) -> Spend: ...
