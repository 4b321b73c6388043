"""A private Prefect server for one command, for users who have not set their own.

Prefect's own temporary server starts only once a flow is called, shares one SQLite file among all commands, outlives
a killed parent and prints tracebacks as it stops. This one starts while we are still importing, keeps nothing, and
ends when its parent does. Its fast start relies on Prefect's table models; if that fails, Prefect's own takes over.
"""

import gc
import logging
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

_START_SECONDS = 180


def user_has_server() -> bool:
    """Whether any of the places where Prefect looks for its settings may name a server."""
    home = Path(os.environ.get("PREFECT_HOME", "~/.prefect")).expanduser()
    files = [Path(os.environ.get("PREFECT_PROFILES_PATH", home / "profiles.toml")), Path(".env"), Path("prefect.toml")]
    if "PREFECT_API_URL" in os.environ:
        return bool(os.environ["PREFECT_API_URL"])
    project = Path("pyproject.toml")
    if not any(path.exists() for path in files) and not (project.exists() and b"tool.prefect" in project.read_bytes()):
        return False
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


class _Server:
    def __init__(self) -> None:
        # Prefect's client would send this server's traffic to a company's proxy.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if exempt != "*" and "127.0.0.1" not in exempt.split(","):
            os.environ |= dict.fromkeys(("no_proxy", "NO_PROXY"), f"{exempt},127.0.0.1".lstrip(","))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the run, which still has its state to report.
        )
        assert self._process.stdout
        port = int(self._process.stdout.readline())
        self.url = f"http://127.0.0.1:{port}/api"
        # The port listens from the start. Routes are built as they are first passed, and this one is among the last.
        self._first = HTTPConnection("127.0.0.1", port, _START_SECONDS)
        self._first.request("GET", "/api/admin/version")

    def works(self) -> bool:
        """Block until the server is up, and try its database. Call it once."""
        try:
            self._first.getresponse().read()
            self._first.close()  # The server drops a connection that has been idle for five seconds.
            self._first.request("POST", "/api/flow_runs/filter")
            return self._first.getresponse().status == 200
        except (OSError, HTTPException):
            return False

    def stop(self) -> None:
        self._first.close()
        self._process.communicate()


@contextmanager
def temporary_server(meanwhile: Callable[[], object] = lambda: None) -> Iterator[str | None]:
    """The block's flows use the server, whose address it gets: None if Prefect's own has taken over."""
    server = _Server()
    try:
        meanwhile()
        from prefect.events.worker import EventsWorker
        from prefect.settings import PREFECT_API_URL, PREFECT_SERVER_EPHEMERAL_ENABLED, temporary_settings

        if not (url := server.url if server.works() else None):
            logging.getLogger(__name__).warning("The fast start of Prefect failed, so this takes some seconds more.")
        with temporary_settings({PREFECT_API_URL: url} if url else {PREFECT_SERVER_EPHEMERAL_ENABLED: True}):
            try:
                yield url
            finally:
                EventsWorker.drain_all(timeout=5)  # Or it reports a lost connection once the server is gone.
    finally:
        server.stop()


def _create_tables(path: Path) -> None:
    """Straight from Prefect's models: replaying its migrations takes seconds, and nothing here is ever migrated."""
    from prefect.server.database.orm_models import Base
    from sqlalchemy import create_engine
    from sqlalchemy.schema import CreateIndex, CreateTable

    with create_engine(f"sqlite:///{path}").begin() as connection:
        connection.exec_driver_sql("PRAGMA synchronous = off")
        for table in Base.metadata.tables.values():
            connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:  # The others are for speed on many rows.
                    connection.execute(CreateIndex(index))


def _serve() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    home = tempfile.mkdtemp(prefix="benchwright-prefect-")

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        shutil.rmtree(home, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    for name in [name for name in os.environ if name.startswith("PREFECT_")]:
        del os.environ[name]
    os.chdir(home)
    os.environ |= {
        "PREFECT_HOME": home,
        "PREFECT_UI_ENABLED": "false",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",  # It imports every installed Prefect plug-in.
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
    }
    gc.disable()  # Start-up is all imports, and collecting during them takes a third of the time.
    import uvicorn
    from prefect.server.api.server import create_app

    _create_tables(Path(home) / "prefect.db")
    app = create_app(ephemeral=True, webserver_only=True)
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="on")).run([listener])


if __name__ == "__main__":
    _serve()
