"""Real servers and workers on loopback, each in a process group of its own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

from .providers import KEY_ENV

BIN = Path(sys.executable).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def until(find, seconds=400):
    """The first true value that `find` gives."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(httpx.TransportError):
            if found := find():
                return found
        time.sleep(0.25)
    raise TimeoutError(find)


@contextmanager
def service(*command, log, **options):
    with log.open("ab") as out:
        process = subprocess.Popen(
            [BIN / command[0], *map(str, command[1:])], stdout=out, stderr=out, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


class PrefectSite(ExitStack):
    """`benchwright server` with a home of its own. Nothing that it starts has a model's key."""

    def __init__(self, home):
        super().__init__()
        self.home, self.port = home, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", KEY_ENV))}
        self.env |= {
            "PREFECT_HOME": str(home),
            "PREFECT_API_URL": f"{self.url}/api",
            "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),
            "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "5",
            "PREFECT_WORKER_QUERY_SECONDS": "2",
        }

    def __enter__(self):
        (self.home / "elsewhere").mkdir(parents=True)
        self._start("server", "--host", "127.0.0.1", "--port", self.port)
        until(lambda: httpx.get(f"{self.url}/api/health").is_success)
        return self

    def start_worker(self):
        self._start("worker", "--pool", "benchwright")

    def _start(self, what, *flags):
        log, cwd = self.home / f"{what}.log", self.home / "elsewhere"
        self.enter_context(service("benchwright", what, *flags, log=log, cwd=cwd, env=self.env))

    def run(self, program, *words, cwd):
        done = subprocess.run([BIN / program, *words], cwd=cwd, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def api(self, method, path, body=None):
        reply = httpx.request(method, f"{self.url}/api{path}", json=body, timeout=60).raise_for_status()
        return reply.json() if reply.content else None

    def start(self, deployment, **parameters):
        found = self.api("GET", f"/deployments/name/{deployment}")
        return self.api("POST", f"/deployments/{found['id']}/create_flow_run", {"parameters": parameters})["id"]

    def retry(self, flow_run):
        """What the UI's Retry button sends."""
        state = {"type": "SCHEDULED", "name": "AwaitingRetry"}
        self.api("POST", f"/flow_runs/{flow_run}/set_state", {"state": state, "force": True})

    def ended(self, flow_run):
        def state():
            found = self.api("GET", f"/flow_runs/{flow_run}")["state"]
            return found if found["type"] in ("COMPLETED", "FAILED", "CRASHED") else None

        return until(state)


class DaskCluster(ExitStack):
    """A scheduler and worker processes, which nothing restarts."""

    def __init__(self, folder, workers):
        super().__init__()
        self.folder, self.count, self.port = folder, workers, free_port()
        self.address = f"tcp://127.0.0.1:{self.port}"

    def __enter__(self):
        from distributed import Client

        place = {"log": self.folder / "dask.log", "cwd": self.folder}
        quiet = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        self.enter_context(service("dask", "scheduler", "--port", self.port, *quiet, **place))
        self.workers = [
            self.enter_context(service("dask", "worker", self.address, "--no-nanny", "--nthreads", 2, *quiet, **place))
            for _ in range(self.count)
        ]
        with Client(self.address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(self.count, timeout=120)
        return self
