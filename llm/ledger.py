"""What the client needs of a journal."""

from typing import Protocol

from ..schemas.calls import Spend
from ..schemas.tables.calls import CallRow


class Ledger(Protocol):
    def lookup(self, key: str) -> CallRow | None: ...

    def reserve(self, room: int) -> None: ...

    def append(self, row: CallRow) -> None: ...

    def spent(self) -> Spend: ...
