"""Errors that are shown as a message, without a traceback. Each says what happened and how to carry on."""

from collections.abc import Sequence
from typing import Any


class BenchwrightError(Exception):
    """A run failed."""

    exit_code = 1


class InputError(BenchwrightError):
    """A file, flag or setting cannot be used."""

    exit_code = 2


class Damaged(BenchwrightError):
    """A stored file is missing, cut or changed."""

    def __init__(self, message: str, faults: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.faults = list(faults)


class StoreError(BenchwrightError, OSError):
    """The object store of a remote warehouse cannot be used. As with a full disk, nothing more can be recorded."""


class LeaseLost(StoreError):
    """Another worker has taken over."""


class Stopped(BenchwrightError):
    """A run was stopped on purpose, and kept its work."""

    exit_code = 3


class GateFailed(Stopped):
    """A quality check passed its threshold."""


class ReleaseHeld(GateFailed):
    """A run did all its work, and its release is stored but not published."""

    def __init__(self, message: str, warehouse: str = "", run_id: str = "") -> None:
        super().__init__(message)
        self.warehouse, self.run_id = warehouse, run_id


class BudgetSpent(Stopped):
    """The next call would pass a cap of the budget."""
