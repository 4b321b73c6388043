"""Runs model-written Python in Monty, whose workers are separate processes with no way to reach the machine."""

import atexit
import builtins
import re
import sys
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import pydantic_monty as monty

LIMITS_NOTE = (
    "Programs are plain Python that may import only math, itertools, functools, collections, statistics, decimal, re "
    "and datetime, with no yield, del, input, files, network, clock or randomness."
)

MAX_SOURCE = 100_000
MAX_OUTPUT = 100_000

Status = Literal["ok", "error", "limit", "unsupported", "forbidden"]

_OUTSIDE_MODULES = frozenset(
    {"ctypes", "http", "httpx", "multiprocessing", "requests", "secrets", "shutil", "socket", "subprocess", "urllib"}
)
_POLICY: monty.OSPolicy = {"datetime": "call_host", "random_start": "call_host", "sleep": "zero"}
_starting = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    """`unsupported` is Monty's failing, so it says nothing about the program. Only `ok` has a value."""

    status: Status
    value: str | None = None
    detail: str = ""


def run_program(source: str, *, seconds: float = 2, megabytes: int = 64) -> Outcome:
    """The value is the last printed line, else the variable `answer`, else the last expression. Thread-safe."""
    if len(source) > MAX_SOURCE:
        return Outcome("limit", detail=f"the program is longer than {MAX_SOURCE:,} characters")
    asked: list[str] = []

    def refuse(*, name: str, args: tuple[Any, ...], **_: Any) -> Any:
        # An import of a module that Monty lacks arrives here too, as a search for its file.
        if not (name.startswith("Path.") and args and str(args[0]).endswith(".py")):
            asked.append(name)
        return monty.NOT_HANDLED

    limits: monty.ResourceLimits = {"max_feed_duration_secs": seconds, "max_memory": megabytes << 20}
    with _starting:
        pool = _pool()
    try:
        with pool.checkout(limits=limits, os_policy=_POLICY) as session:
            outcome = _run(session, source, refuse)
    except monty.MontyCrashedError as crash:
        outcome = Outcome("limit", detail="ran out of time" if crash.timed_out else "the sandbox's worker crashed")
    except monty.MontyError as error:
        cause = error.exception()
        outcome = Outcome(_status(cause), detail=f"{type(cause).__name__}: {cause}"[:300])
    except ValueError as error:  # a lone surrogate in the source, or a last expression that contains itself
        outcome = Outcome("error", detail=str(error)[:300])
    # Catching the refusal does not clear a program: elsewhere it would have given another value.
    if asked:
        return Outcome("forbidden", detail=f"files, the clock and unseeded randomness are not allowed ({asked[0]})")
    return outcome


@cache
def _pool() -> monty.Monty:
    # Where the system has one, a CPU clock keeps a busy machine from timing out a sound program.
    clock = "cpu" if sys.platform == "linux" else "wall"
    pool = monty.Monty(execution_clock=clock, request_timeout=600).__enter__()
    atexit.register(pool.__exit__, None, None, None)
    return pool


def _run(session: monty.MontySession, source: str, refuse: monty.OsHandler) -> Outcome:
    printed = monty.CollectStreams(MAX_OUTPUT)
    last = session.feed_run(source, print_callback=printed, os=refuse)
    value = "".join(text for stream, text in printed.output if stream == "stdout").strip().rpartition("\n")[2]
    if not value:
        # Made into text inside the sandbox, where the limits still hold.
        show = "try:\n    _last = _last if answer is None else answer\nexcept NameError:\n    pass\n"
        show += "'' if _last is None else f'{_last}'"
        value = session.feed_run(show, inputs={"_last": last}, print_callback=printed, os=refuse)
    if len(value) > MAX_OUTPUT:
        return Outcome("limit", detail=f"the value is longer than {MAX_OUTPUT:,} characters")
    value = value.strip()
    return Outcome("ok", value) if value else Outcome("ok", detail="the program gave no value")


def _status(cause: BaseException) -> Status:
    message = str(cause)
    names = re.findall(r"'([\w.]+)'", message[:300]) or [""]
    if isinstance(cause, TimeoutError | MemoryError | RecursionError) or message.startswith("Exceeds the limit"):
        return "limit"
    if isinstance(cause, ImportError):
        return "forbidden" if names[0].partition(".")[0] in _OUTSIDE_MODULES else "unsupported"
    if isinstance(cause, NameError) and names[0] == "input":
        return "forbidden"
    if isinstance(cause, NotImplementedError) or "Monty does not" in message:
        return "unsupported"
    if isinstance(cause, NameError) and (hasattr(builtins, names[0]) or names[0] in ("exit", "quit")):
        return "unsupported"
    if isinstance(cause, AttributeError) and _python_has(names[0], names[-1], message.startswith("module ")):
        return "unsupported"
    return "error"


def _python_has(owner: str, attribute: str, is_module: bool) -> bool:
    """Tells a gap in Monty from a slip in the program. Imports nothing, since the program chose the names."""
    module, _, kind = (owner, "", "") if is_module else owner.rpartition(".")
    found = sys.modules.get(module or "builtins")
    if found is not None and not is_module:
        found = vars(found).get(kind)
    elif found is None:
        return module in sys.stdlib_module_names
    return found is not None and attribute in dir(found)
