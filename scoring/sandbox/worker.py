"""The sandbox's worker. For each job on its input it forks a process, which confines itself and runs the program.

The system enforces the limits: Landlock (Linux) or Seatbelt (macOS) for files, and seccomp or Seatbelt for the network
and for processes. This file is run as a script, so it imports nothing from the package.
"""

import ast
import builtins
import datetime
import importlib
import io
import json
import math
import os
import random
import runpy
import select
import signal
import sys
import sysconfig
import time
import traceback
import types
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import psutil

_MAX_PRINTED = 100_000
_MAX_RESULT = 32 << 20
_RESULT_FD = 3
# The limit is on processor time, so that a busy machine fails no sound program. This one is for a program that waits.
_WALL_FACTOR = 10
# Some of these need the system's shared libraries, which a confined process cannot open. The rest save time.
_PRELOADED = "bisect collections dataclasses decimal fractions hashlib heapq re sqlite3 statistics typing zlib"
_SYSTEM_CALLS = (
    "brk clock_getres clock_gettime close exit exit_group fcntl fstat futex getcwd getdents64 getpid getrandom gettid "
    "gettimeofday lseek madvise mmap mprotect mremap munmap newfstatat open openat pread64 read rt_sigaction "
    "rt_sigprocmask rt_sigreturn sched_yield setitimer sigaltstack stat statx write"
)
_CLOCKS = "time time_ns monotonic monotonic_ns perf_counter perf_counter_ns process_time process_time_ns"

Job = dict[str, Any]
_testing = types.SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("testing.py"))))


def _confinement() -> Callable[[], None]:
    """A function that confines its caller for good. Raises if this system has no way to."""
    import nono_py as nono

    if not nono.is_supported():
        raise RuntimeError(nono.support_info().details)
    allowed = nono.CapabilitySet()
    for path in Path(sysconfig.get_path("stdlib")).iterdir():
        if path.exists() and not path.is_symlink() and not path.name.endswith("-packages"):
            (allowed.allow_path if path.is_dir() else allowed.allow_file)(str(path), nono.AccessMode.READ)
    if sys.platform != "linux":
        allowed.block_network()
        allowed.platform_rule("(deny process-fork)")
        allowed.platform_rule("(deny process-exec*)")
        return lambda: nono.apply(allowed)

    import pyseccomp as seccomp

    # A list of what is allowed: root ignores a limit on processes, and Landlock leaves UDP, chmod and kill open.
    calls = seccomp.SyscallFilter(seccomp.ERRNO(1))
    writing = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
    only = {
        "open": [seccomp.Arg(1, seccomp.MASKED_EQ, writing, 0)],
        "openat": [seccomp.Arg(2, seccomp.MASKED_EQ, writing, 0)],
        "fcntl": [seccomp.Arg(1, seccomp.LE, 3)],  # Its later commands can send signals.
    }
    for name in _SYSTEM_CALLS.split():
        with suppress(OSError, ValueError):  # Not every processor has every call.
            calls.add_rule(seccomp.ALLOW, name, *only.get(name, ()))

    def confine() -> None:
        nono.apply(allowed)
        calls.load()

    return confine


def _finish(status: str, value: Any = None, detail: str = "") -> NoReturn:
    """End at once, so that the program cannot catch its own failure."""
    with open(_RESULT_FD, "w") as result:
        result.write(json.dumps({"status": status, "value": value, "detail": detail[:300]}))
    os._exit(0)


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        if self.tell() + len(text) > _MAX_PRINTED:
            _finish("limit", detail=f"it printed more than {_MAX_PRINTED:,} characters")
        return super().write(text)


def _forbid_chance() -> None:
    """A key must be the same on every run, so a program may read no clock and use no unseeded randomness."""

    def refuse(*_: Any, **__: Any) -> NoReturn:
        _finish("forbidden", detail="input, the clock and unseeded randomness are not allowed")

    class Datetime(datetime.datetime):
        now = utcnow = refuse

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed_with(self, refuse() if a is None else a, version)

    def seed_shared(a: Any = None, version: int = 2) -> None:
        seed(shared, a, version)
        seeded.append(True)

    def once_seeded(draw: Callable[..., Any]) -> Callable[..., Any]:
        return lambda *args, **options: draw(*args, **options) if seeded else refuse()

    seed_with, shared, seeded = random.Random.seed, vars(random)["_inst"], []
    methods = {name: draw for name, draw in vars(random).items() if getattr(draw, "__self__", None) is shared}
    random.__dict__.update(
        {name: once_seeded(draw) for name, draw in methods.items()}, seed=seed_shared, _urandom=refuse
    )
    random.Random.seed = seed
    time.__dict__.update(dict.fromkeys(_CLOCKS.split(), refuse), sleep=lambda _: None)
    datetime.__dict__["datetime"], os.urandom, builtins.input = Datetime, refuse, refuse


def _value_of(job: Job, cpu_time: Callable[[], float]) -> Any:
    module = types.ModuleType("program" if "driver" in job else "__main__")
    sys.modules[module.__name__], names = module, vars(module)
    printed = sys.stdout = _Printed()
    sys.stderr = _Printed()
    tree = ast.parse(job["source"])
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    value = None
    try:
        exec(compile(tree, "<program>", "exec"), names)
        if isinstance(last, ast.Expr):
            value = eval(compile(ast.Expression(last.value), "<program>", "eval"), names)
    except SystemExit as exit_:
        if exit_.code:
            raise
    if "driver" in job:
        exec(job["driver"], driver := {"cpu_time": cpu_time})
        return driver[job["call"]](module, *job["arguments"])
    value = value if names.get("answer") is None else names["answer"]
    text = printed.getvalue().strip().rpartition("\n")[2] or ("" if value is None else f"{value}".strip())
    if len(text) > _MAX_PRINTED:
        _finish("limit", detail=f"the value is longer than {_MAX_PRINTED:,} characters")
    return text or None


def _confine(job: Job, confine: Callable[[], None], *kept: int) -> None:
    """Leave this process only the `kept` descriptors, numbered from 3, and confine it."""
    import fcntl
    import resource

    for place, descriptor in enumerate([fcntl.fcntl(each, fcntl.F_DUPFD, 100) for each in kept], _RESULT_FD):
        os.dup2(descriptor, place)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nothing, descriptor)
    os.closerange(_RESULT_FD + len(kept), 256)
    limits = {resource.RLIMIT_CPU: math.ceil(job["seconds"]) + 1, resource.RLIMIT_CORE: 0, resource.RLIMIT_FSIZE: 0}
    if sys.platform == "linux":  # Elsewhere the worker's watch is the only limit on memory.
        limits[resource.RLIMIT_AS] = psutil.Process().memory_info().vms + (job["megabytes"] << 20)
    for name, most in limits.items():
        resource.setrlimit(name, (most, most))
    signal.setitimer(signal.ITIMER_PROF, job["seconds"])
    try:
        confine()
    except Exception as error:
        _finish("unavailable", detail=str(error))


def _be_the_program(job: Job, confine: Callable[[], None], result: int) -> None:
    _confine(job, confine, result)
    cpu_time = time.process_time
    _forbid_chance()
    try:
        _finish("ok", _value_of(job, cpu_time))
    except BaseException as error:
        too_much = isinstance(error, MemoryError | RecursionError) or str(error).startswith("Exceeds the limit")
        status = "limit" if too_much else "forbidden" if isinstance(error, OSError) else "error"
        _finish(status, detail=f"{type(error).__name__}: {error}")


def _be_the_solution(job: Job, confine: Callable[[], None], reading: int, writing: int) -> None:
    _confine(job, confine, os.open(os.devnull, os.O_WRONLY), reading, writing)
    sys.stdin, time.sleep = io.StringIO(), lambda _: None
    _testing.serve_solution(_peer(guarded=False), job["source"], job["given"])


def _be_the_tests(job: Job, confine: Callable[[], None], result: int, reading: int, writing: int) -> None:
    """The tests are read here, so that the worker, and so every later solution, never holds them."""
    print(flush=True)
    tests = json.loads(sys.stdin.readline())
    _confine(job | {"seconds": 4 * job["seconds"]}, confine, result, reading, writing)
    try:
        _finish("ok", _testing.run_tests(_peer(guarded=True), tests, job["entry_point"], job["given"]))
    except _testing.BrokenTests as error:
        _finish("unavailable", detail=str(error))
    except _testing.SolutionEnded:
        _finish("limit", detail="the solution ran out of time, or ended early")
    except BaseException as error:
        lines = [
            frame.lineno or 1 for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<tests>"
        ]
        where = f" in: {tests.splitlines()[lines[-1] - 1].strip()}" if lines else ""
        _finish("error", detail=f"{type(error).__name__}: {error}".removesuffix(": ")[:150] + where)


def _peer(*, guarded: bool) -> Any:
    return _testing.Peer(os.fdopen(_RESULT_FD + 1, "rb"), os.fdopen(_RESULT_FD + 2, "wb"), guarded=guarded)


def _fork(role: Callable[..., None], *arguments: Any) -> int:
    if not (pid := os.fork()):
        try:
            role(*arguments)
        finally:
            os._exit(1)
    return pid


def _do(job: Job, confine: Callable[[], None]) -> Job:
    reading, writing = os.pipe()
    if "entry_point" in job:
        calls, results = os.pipe(), os.pipe()
        pids = [_fork(_be_the_solution, job, confine, calls[0], results[1])]
        pids.append(_fork(_be_the_tests, job, confine, writing, results[0], calls[1]))
        theirs = [writing, *calls, *results]
    else:
        pids, theirs = [_fork(_be_the_program, job, confine, writing)], [writing]
    for descriptor in theirs:
        os.close(descriptor)
    outcome = _watch(pids[0], reading, job)
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
    os.close(reading)
    return outcome


def _watch(pid: int, result: int, job: Job) -> Job:
    deadline, data = time.monotonic() + _WALL_FACTOR * job["seconds"] + 5, bytearray()
    most = psutil.Process().memory_info().rss + (job["megabytes"] << 20)
    while time.monotonic() < deadline:
        if not select.select([result], [], [], 0.02)[0]:
            with suppress(psutil.NoSuchProcess):
                if psutil.Process(pid).memory_info().rss > most:
                    return {"status": "limit", "detail": "it ran out of memory"}
        elif chunk := os.read(result, 1 << 20):
            data += chunk
            if len(data) > _MAX_RESULT:
                return {"status": "limit", "detail": "its result is too large"}
        else:
            with suppress(ValueError, KeyError, TypeError, RecursionError):
                found = json.loads(data)
                return {"status": str(found["status"]), "value": found["value"], "detail": str(found["detail"])}
            break
    return {"status": "limit", "detail": "it ran out of time, or ended without a result"}


def main() -> None:
    try:
        confine = _confinement()
    except Exception as error:
        for _ in sys.stdin:
            print(json.dumps({"status": "unavailable", "detail": str(error)}), flush=True)
        return
    for name in _PRELOADED.split():
        with suppress(ImportError):
            importlib.import_module(name)
    # Only the standard library can be imported. Its folder was listed above, while that was still allowed.
    sys.path[:] = [
        path for path in sys.path if path.startswith(sysconfig.get_path("stdlib")) and "-packages" not in path
    ]
    for line in sys.stdin:
        print(json.dumps(_do(json.loads(line), confine)), flush=True)


if __name__ == "__main__":
    main()
