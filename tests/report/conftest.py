from functools import cache

import pytest

from benchwright.warehouse.store import Warehouse


@pytest.fixture(scope="session")
def ran(prefect_server, tmp_path_factory):
    """`ran(name)` runs one of `support.pages.FLOWS`, once, and gives its warehouse and run."""
    from support.pages import run_of

    return cache(lambda name: run_of(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    return Warehouse.create(tmp_path_factory.mktemp("stored"))
