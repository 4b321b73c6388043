import pytest
from prefect.logging.handlers import set_api_log_sink
from prefect.settings import PREFECT_LOGGING_TO_API_ENABLED, temporary_settings

from support.webhook import webhook


@pytest.fixture
def hook():
    with webhook() as server:
        yield server


@pytest.fixture
def ui(prefect_server):
    """Flows act as if someone could see the UI. Gives the level and text of each line that they log there."""
    lines: list[tuple[int, str]] = []
    set_api_log_sink(lambda line: lines.append((line["level"], line["message"])))
    with temporary_settings({PREFECT_LOGGING_TO_API_ENABLED: True}):
        yield lines
    set_api_log_sink(None)
