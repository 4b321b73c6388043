import os
import tempfile
from contextlib import ExitStack

import pytest

# Set before Prefect is imported, so that no test reads or writes the developer's own Prefect home or server.
os.environ |= {
    "AWS_EC2_METADATA_DISABLED": "true",
    "PREFECT_HOME": tempfile.mkdtemp(prefix="benchwright-tests-"),
    "PREFECT_LOGGING_TO_API_ENABLED": "false",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}
os.environ.pop("PREFECT_API_URL", None)


@pytest.fixture(scope="session")
def prefect_server():
    """One server for all flows, in this process or another. BENCHWRIGHT_TEST_PREFECT names a running one."""
    from prefect.events.worker import EventsWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from benchwright.runtime.temporary_server import temporary_server

    with ExitStack() as stack:
        url = os.environ.get("BENCHWRIGHT_TEST_PREFECT") or stack.enter_context(temporary_server())
        assert url, "The temporary server's fast start has failed."
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("PREFECT_API_URL", url)
        stack.enter_context(temporary_settings({PREFECT_API_URL: url}))
        yield url
        EventsWorker.drain_all(timeout=5)


@pytest.fixture
def bench(prefect_server, tmp_path):
    """Makes a `Bench` on a simulated provider of its own: `bench(seeds, world={...}, provider={...}, **config)`."""
    from support.bench import Bench
    from support.providers import Provider
    from support.simulation import World

    with ExitStack() as stack:
        made = []

        def make(seeds, *, world=None, provider=None, **settings):
            truth = World(seeds, **(world or {}))
            server = stack.enter_context(Provider(truth.respond, **(provider or {})))
            made.append(Bench(tmp_path / f"bench{len(made)}", server, seeds, **settings))
            made[-1].world = truth
            return made[-1]

        yield make
