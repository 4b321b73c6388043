"""Telling Prefect's UI that a release was published or withdrawn. Without a server, Prefect is not even loaded."""

from ..warehouse.store import Warehouse
from .temporary_server import user_has_server


def show_decision(warehouse: Warehouse, benchmark: str, version: int) -> None:
    if user_has_server():
        from .artifacts import refresh_release
        from .endings import best_effort

        with best_effort("update the run's summary in Prefect"):
            refresh_release(warehouse, benchmark, version)
