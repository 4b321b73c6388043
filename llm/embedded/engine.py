"""Serves `local/…` models over the OpenAI protocol, each from a process of its own.

Apart from ours, llama.cpp cannot write to our terminal, take over our signals or crash the run.
"""

import atexit
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from ...schemas.errors import InputError
from .weights import gguf_path

__all__ = ["CONTEXT", "SLOTS", "gguf_path", "serve"]

# On a processor, a batch of four writes little faster than one call, and each slot would read a shared prefix anew.
SLOTS = 1
CONTEXT = 4096


@dataclass(frozen=True)
class _Server:
    process: subprocess.Popen[bytes]
    url: str


_servers: dict[Path, _Server] = {}
_starting = threading.Lock()


def serve(model: str) -> str:
    """The base URL of the model's server, which is started if it is not running. Blocking and thread-safe."""
    path = gguf_path(model)
    with _starting:
        server = _servers.get(path)
        if server is None or server.process.poll() is not None:
            server = _servers[path] = _start(path, model)
        return server.url


def _start(path: Path, model: str) -> _Server:
    worker = Path(__file__).with_name("worker.py")
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            [sys.executable, "-P", worker, path, str(SLOTS), str(CONTEXT)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,  # Ctrl-C is for the run, which may still want the replies under way
        )
        atexit.register(_stop, process)
        assert process.stdout is not None
        address = process.stdout.readline().decode().strip()
        if address:
            return _Server(process, f"{address}/v1")
        process.wait()
        log.seek(0)
        lines = log.read().decode(errors="replace").strip().splitlines()
    cause = next((line for line in lines if "error" in line.lower()), f"exit code {process.returncode}")
    raise InputError(f"{model} could not be loaded: {cause[:200]}\nCheck that {path} is whole and fits in memory.")


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()
