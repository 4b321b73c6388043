import pytest

from support.providers import ROUTES, Provider


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture(params=ROUTES)
def route(request):
    return request.param
