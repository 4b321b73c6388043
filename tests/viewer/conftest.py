import shutil

import pytest

from support.viewing import two_nights


@pytest.fixture(scope="session")
def nights(prefect_server, tmp_path_factory):
    with two_nights(tmp_path_factory.mktemp("nights")) as bench:
        yield bench


@pytest.fixture
def copy(nights, tmp_path):
    """A copy of that warehouse, for a test that changes it."""
    return shutil.copytree(nights.warehouse, tmp_path / "benchwright-data")
