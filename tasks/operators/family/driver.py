"""Runs inside the sandbox, beside a family's program or a blind solver. It imports nothing from the package."""

import json
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from types import FrameType
from typing import Any

cpu_time: Callable[[], float]  # The sandbox provides it.


def draws(family: Any, level: int, seed: str, least: int, most: int, seconds: float) -> dict[str, Any]:
    """Up to `most` draws, stopping after `seconds` once there are `least`."""
    found = []
    while len(found) < most and (len(found) < least or cpu_time() < seconds):  # noqa: F821
        params = _sample(family, level, f"{seed}:{len(found)}")
        question, steps = _traced(family.question, _copy(params))
        key = _text(family.solve(_copy(params)))
        found.append({"params": params, "question": question.strip(), "key": key, "steps": steps})
    same = level > 1
    for index, draw in enumerate(found[:3]):
        try:
            same = same and _sample(family, level // 2, f"{seed}:{index}") == draw["params"]
        except Exception:
            same = False
    unstated = (_unstated(family, draw, other["params"]) for draw, other in pairwise(found))
    return {"draws": found, "same_as_lower": same, "unstated": next(filter(None, unstated), None)}


def answers(solver: Any, all_params: list[Any]) -> list[dict[str, str]]:
    found = []
    for params in all_params:
        try:
            found.append({"key": _text(solver.solve(params))})
        except Exception as error:
            found.append({"error": f"{type(error).__name__}: {error}"[:200]})
    return found


def leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def _copy(params: Any) -> Any:
    """Each function gets the parameters as JSON gives them, just as a blind solver does."""
    return json.loads(json.dumps(params))


def _sample(family: Any, level: int, seed: str) -> Any:
    random.seed(seed)
    return _copy(family.sample(random.Random(seed), level))


def _text(answer: Any) -> str:
    if answer is None:
        raise ValueError("solve returned None")
    return str(answer).strip()


def _traced(question: Callable[[Any], str], params: Any) -> tuple[str, list[str]]:
    """The question, and the instructions that ran to word it. Lines would miss a branch within one line."""
    steps: set[tuple[str, int, int]] = set()

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        if frame.f_code.co_filename != "<program>":
            return None
        frame.f_trace_opcodes = True
        steps.add((frame.f_code.co_name, frame.f_code.co_firstlineno, frame.f_lasti))
        return trace

    sys._getframe().f_trace_opcodes = True  # Python 3.12 traces instructions only if a frame asks before it starts.
    sys.settrace(trace)
    try:
        text = question(params)
    finally:
        sys.settrace(None)
    return text, sorted(map(str, steps))


def _unstated(family: Any, draw: dict[str, Any], other: Any) -> str | None:
    """A parameter that changes the answer but not the question, when it takes its value from another draw."""
    values, tried = dict(leaves(other)), set()
    for path, value in leaves(draw["params"]):
        name = ".".join(key for key in path if isinstance(key, str))
        # A wording may rightly pass over a parameter that has no effect, such as a fee of 0 or a factor of 1.
        if name in tried or not value or value == 1 or values.get(path, value) == value:
            continue
        tried.add(name)
        holder = changed = _copy(draw["params"])
        for key in path[:-1]:
            holder = holder[key]
        holder[path[-1]] = values[path]
        with suppress(Exception):  # The mixed parameters may make no sense.
            if (
                family.question(_copy(changed)).strip() == draw["question"]
                and _text(family.solve(changed)) != draw["key"]
            ):
                return name
    return None
