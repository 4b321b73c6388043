import pytest

from support.webhook import webhook


@pytest.fixture
def hook():
    with webhook() as server:
        yield server
