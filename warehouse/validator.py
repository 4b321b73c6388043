"""Running Great Expectations, which takes seconds to import.

A command calls `start_process` first, so that it loads in a process of its own while the run begins.
"""

# Its documented way to name an expectation is missing from its `__all__`.
# pyright: reportPrivateImportUsage=false

import atexit
import gc
import os
import pickle
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from ..schemas.errors import BenchwrightError

T = TypeVar("T")
Expectation = dict[str, Any]
"""In its JSON form, `{"type": ..., "kwargs": {...}}`, which is also how `checks` stores it."""

MOST_NAMED = 1000
"""The failing rows that a result names. All are counted."""
_RESULT_FORMAT = {"result_format": "SUMMARY", "partial_unexpected_count": MOST_NAMED}
# Great Expectations is not thread-safe: a shared batch gives wrong results.
_LOCK = threading.Lock()
_process: subprocess.Popen[bytes] | None = None


@dataclass(frozen=True)
class Result:
    success: bool
    result: dict[str, Any]
    error: str | None
    """Why the expectation could not be run."""


def validate(frame: Any, suite: Mapping[str, Expectation]) -> dict[str, Result]:
    """Each expectation's result on a pandas frame."""
    return _call(_validate, frame, suite) if suite else {}


def fault_of(expectation: Expectation) -> str | None:
    """Why Great Expectations refuses the expectation's type or arguments, if it does."""
    return _call(_fault_of, expectation)


def start_process() -> None:
    """One process serves all later calls, and ends with this one."""
    global _process
    if _process is None and "great_expectations" not in sys.modules:
        command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
        # In a session of its own, since Ctrl-C is for the run.
        _process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)


@atexit.register
def _stop_process() -> None:
    global _process
    if _process:
        _process.kill()
        _process.communicate()
        _process = None


def _call(function: Callable[..., T], *arguments: Any) -> T:
    with _LOCK:
        # A plug-in that defines expectations has imported the library, and only this process knows them.
        if _process is None or "great_expectations" in sys.modules:
            return function(*arguments)
        assert _process.stdin and _process.stdout
        try:
            pickle.dump((function, arguments), _process.stdin)
            _process.stdin.flush()
            result, error = pickle.load(_process.stdout)
        except BaseException as broken:
            _stop_process()  # Or the next call would read this one's result.
            if isinstance(broken, EOFError | OSError | pickle.UnpicklingError):
                raise BenchwrightError("The process that runs the quality checks has died.") from None
            raise
    if error:
        raise RuntimeError(f"A quality check could not be run: {error}")
    return result


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not mix with the results.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its idle threads spin, and no check multiplies matrices.
    gc.disable()  # Collecting only slows imports down.
    with warnings.catch_warnings(action="ignore"):
        _batches()
    gc.freeze()
    gc.enable()
    with suppress(EOFError, OSError, pickle.UnpicklingError):  # The parent has ended.
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                reply = function(*arguments), None
            except Exception as error:
                reply = None, f"{type(error).__name__}: {error}"
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


def built(expectation: Expectation, **more: Any) -> Any:
    """Great Expectations' own object. Raises its errors if the type or an argument is unknown."""
    from great_expectations.expectations.registry import get_expectation_impl

    return get_expectation_impl(expectation["type"])(**expectation["kwargs"] | more)


def _fault_of(expectation: Expectation) -> str | None:
    from great_expectations.exceptions.exceptions import GreatExpectationsError

    try:
        built(expectation)
    except (GreatExpectationsError, ValueError, TypeError) as error:
        return " ".join(str(error).split())
    return None


def new_context(**more: Any) -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=ProgressBarsConfig(globally=False),
        analytics_enabled=False,
        **more,
    )
    return gx.get_context(project_config=config, mode="ephemeral")


@cache
def _batches() -> Any:
    """Made once, since making it takes as long as a validation. Each validation gets a batch of its own from it."""
    source = new_context().data_sources.add_pandas("stage")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")


def _validate(frame: Any, suite: Mapping[str, Expectation]) -> dict[str, Result]:
    import great_expectations as gx

    with warnings.catch_warnings(action="ignore"):
        batch = _batches().get_batch({"dataframe": frame})
        expectations = [built(expectation, meta={"name": name}) for name, expectation in suite.items()]
        outcome = batch.validate(gx.ExpectationSuite("stage", expectations), result_format=_RESULT_FORMAT)
    results = {
        result.expectation_config.meta["name"]: Result(bool(result.success), result.result, _error_of(result))
        for result in outcome.results
    }
    # Great Expectations runs two equal expectations once.
    return {name: next(results[n] for n in results if suite[n] == expectation) for name, expectation in suite.items()}


def _error_of(result: Any) -> str | None:
    told = result.exception_info or {}
    errors = (each.get("exception_message") for each in (told, *told.values()) if hasattr(each, "get"))
    return next(filter(None, errors), None) if not result.result and not result.success else None
