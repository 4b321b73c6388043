"""The suites of expectations that a team adds in its config."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...schemas.errors import InputError
from ...schemas.settings.operations import TeamSuite
from ...schemas.tables.base import Row
from ...schemas.tables.registry import tables
from ...warehouse.validator import Expectation, fault_of
from .run import Run

_UNSTAGED = {"runs", "stages", "checks", "failed_rows", "costs", "reviews", "release_decisions", "disclosures"}
"""No stage makes these, so a suite on one would never run."""


@dataclass(frozen=True)
class Suite:
    name: str
    model: type[Row]
    blocking: bool
    expectations: dict[str, Expectation]
    """By the name of its check: the suite's name and its number in the suite."""


def team_suites(run: Run) -> list[Suite]:
    """Read once for each attempt at the run, before it pays for anything."""
    if team_suites not in run.memo:
        folder = Path(run.row.config_path).parent if run.row.config_path else Path()
        run.memo[team_suites] = [_read(name, given, folder) for name, given in run.config.expectations.items()]
    return run.memo[team_suites]


def _read(name: str, given: TeamSuite, folder: Path) -> Suite:
    setting, known = f"expectations.{name}", sorted(tables().keys() - _UNSTAGED)
    if given.table not in known:
        raise InputError(f"{setting}.table: no stage writes {given.table!r}. The tables are: {', '.join(known)}.")
    model = tables()[given.table]
    listed = [*(_from_file(folder / Path(given.suite).expanduser(), setting) if given.suite else ()), *given.expect]
    if not listed:
        raise InputError(f"{setting} has no expectation. List some under `expect`, or name a JSON file in `suite`.")
    expectations = {
        f"{name}.{number}": _checked(each, model, f"{setting}, expectation {number}")
        for number, each in enumerate(listed, 1)
    }
    return Suite(name, model, given.on_failure == "stop", expectations)


def _from_file(path: Path, setting: str) -> list[Any]:
    try:
        return list(json.loads(path.read_bytes())["expectations"])
    except OSError as error:
        raise InputError(f"{setting}.suite: cannot read {path}: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{setting}.suite: {path} must be a suite as Great Expectations saves it, JSON with a list of "
            f"`expectations` ({error})."
        ) from None


def _checked(given: Any, model: type[Row], place: str) -> Expectation:
    if not (isinstance(given, dict) and isinstance(given.get("type"), str) and isinstance(given.get("kwargs"), dict)):
        raise InputError(f"{place} must have a `type`, such as expect_column_values_to_not_be_null, and `kwargs`.")
    kwargs = {key: value for key, value in given["kwargs"].items() if key not in ("result_format", "batch_id")}
    expectation = {"type": given["type"], "kwargs": kwargs}
    if fault := fault_of(expectation):
        raise InputError(f"{place} cannot be used: {fault}")
    named = [kwargs[key] for key in ("column", "column_A", "column_B") if key in kwargs]
    for column in (*named, *kwargs.get("column_list", ())):
        if column not in model.model_fields:
            raise InputError(
                f"{place}: {model.table} has no column {column!r}. It has: {', '.join(model.model_fields)}."
            )
    return expectation
