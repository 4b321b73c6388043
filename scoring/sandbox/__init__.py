"""Runs model-written Python in real CPython, with no network, no files of the host, and limits.

Each program gets a process of its own, which a worker (`worker.py`) forks and confines.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal

from ...schemas.errors import BenchwrightError

LIMITS_NOTE = (
    "Programs are plain Python with the standard library only, and no input, files, network, processes, clock or "
    "unseeded randomness."
)
MAX_SOURCE = 100_000

Status = Literal["ok", "error", "limit", "forbidden", "unavailable"]

_turns = threading.Semaphore(os.cpu_count() or 1)
_idle: list[subprocess.Popen[str]] = []


@dataclass(frozen=True)
class ProgramResult:
    """Only `ok` has a value. `unavailable` means that this machine has no sandbox, and nothing was run."""

    status: Status
    value: Any = None
    detail: str = ""


def run_program(source: str, *, seconds: float = 2, megabytes: int = 256) -> ProgramResult:
    """The value is text: the last printed line, else the variable `answer`, else the last expression. Thread-safe."""
    return _run({"source": source, "seconds": seconds, "megabytes": megabytes})


def drive_program(source: str, driver: str, call: str, *arguments: Any, seconds: float) -> ProgramResult:
    """Load `source` as a module, and run `call(module, *arguments)` from our own `driver` beside it.

    Arguments and value travel as JSON.
    """
    job = {"source": source, "driver": driver, "call": call, "arguments": arguments}
    return _run(job | {"seconds": seconds, "megabytes": 1024})


def run_tests(
    source: str, tests: str, entry_point: str | None, *, given: str = "", seconds: float = 5
) -> ProgramResult:
    """`ok` if `source` passes `tests`, which it cannot see. `given` is code that both start with.

    `unavailable` means that the sandbox or the tests are at fault, and says nothing of the solution.
    """
    job = {"source": source, "given": given, "entry_point": entry_point, "seconds": seconds, "megabytes": 1024}
    try:
        return _run(job, tests)
    except BenchwrightError as error:
        return ProgramResult("unavailable", detail=str(error))


@cache
def sandbox_fault() -> str | None:
    """Why no program can be run on this machine, or None. It is tried once, with a file that must be refused."""
    try:
        found = _ask({"source": f"open({__file__!r})", "seconds": 10, "megabytes": 256})
    except BenchwrightError as error:
        return str(error)
    return None if found.status == "forbidden" else found.detail or "the sandbox let a program read a file"


def _run(job: dict[str, Any], tests: str | None = None) -> ProgramResult:
    if fault := sandbox_fault():
        return ProgramResult("unavailable", detail=fault)
    if len(job["source"]) > MAX_SOURCE:
        return ProgramResult("limit", detail=f"the program is longer than {MAX_SOURCE:,} characters")
    return _ask(job, tests)


def _ask(job: dict[str, Any], tests: str | None = None) -> ProgramResult:
    with _turns:
        try:
            worker = _idle.pop()
        except IndexError:
            worker = _start()
        try:
            assert worker.stdin and worker.stdout
            print(json.dumps(job), file=worker.stdin, flush=True)
            if tests is not None and worker.stdout.readline():  # The tests' own process asks for them.
                print(json.dumps(tests), file=worker.stdin, flush=True)
            outcome = ProgramResult(**json.loads(worker.stdout.readline()))
        except (OSError, ValueError):
            worker.kill()
            raise BenchwrightError(f"The sandbox's worker ended with exit code {worker.wait()}.") from None
        _idle.append(worker)
        return outcome


def _start() -> subprocess.Popen[str]:
    worker = subprocess.Popen(
        [sys.executable, "-P", "-B", Path(__file__).with_name("worker.py")],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        cwd="/",
        # No key reaches a program. Without a fixed hash seed, the order of a set would change a question's text.
        env={"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "TZ": "UTC"}
        | {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "PYTHONPATH") if name in os.environ},
        start_new_session=True,  # Ctrl-C must not end it, or a sound program would count as broken.
    )
    atexit.register(worker.communicate)  # It ends when its input closes.
    return worker
