"""The checks of a stage's rows, as suites of Great Expectations."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import pyarrow as pa

from ..schemas.tables.base import Row
from .columns import columns
from .validator import Expectation, Result, validate


@dataclass(frozen=True)
class Gate:
    """A limit on the mean of `values`: flags for a rate, or a single number."""

    name: str
    values: Sequence[float]
    threshold: float
    meaning: str
    """What a failure means, as a sentence for the user."""
    setting: str | None = None
    query: str | None = None
    """SQL that shows the rows; `{run}` stands for the run's id."""
    at_least: bool = False
    blocking: bool = True


@dataclass(frozen=True)
class Finding:
    name: str
    expectation: Expectation
    rows: int = 0
    observed: float | None = None
    threshold: float = 0
    passed: bool | None = None
    """None if there was nothing to measure."""
    failing: int | None = None
    places: list[int] = field(default_factory=list)
    """The positions of the failing rows."""
    error: str | None = None
    """Why the expectation could not be run."""


def check_gates(gates: Sequence[Gate]) -> list[Finding]:
    """One finding for each gate. A gate with no values is not measured, and neither passes nor fails."""
    import pandas as pd

    values = {str(index): pd.Series(gate.values, dtype=float) for index, gate in enumerate(gates)}
    for gate, series in zip(gates, values.values(), strict=True):
        if series.isna().any():  # Great Expectations would leave it out of the mean, and might pass the rest.
            raise RuntimeError(f"The quality check {gate.name} was given a value that is not a number.")
    measured = {key: _mean_within(key, gate) for key, gate in zip(values, gates, strict=True) if len(gate.values)}
    results, findings = validate(pd.DataFrame(values), measured), []
    for key, gate in zip(values, gates, strict=True):
        result = _required(results[key]) if key in results else None
        observed, passed = (float(result.result["observed_value"]), result.success) if result else (None, None)
        findings.append(
            Finding(gate.name, _mean_within(gate.name, gate), len(gate.values), observed, gate.threshold, passed)
        )
    return findings


def _mean_within(column: str, gate: Gate) -> Expectation:
    bound = {"min_value" if gate.at_least else "max_value": gate.threshold}
    return {"type": "expect_column_mean_to_be_between", "kwargs": {"column": column, **bound}}


def checked_columns(model: type[Row]) -> list[str]:
    """The columns whose values `check_table` needs; Great Expectations is slow and large on the rest."""
    return list(dict.fromkeys([*model.unique, *model.parents]))


def check_table(
    model: type[Row], stored: pa.Schema, keys: pa.Table, parents: Mapping[str, Collection[str]]
) -> list[Finding]:
    """The table's own suite: its columns, its key and its lineage. Each observation is a count of faults."""
    frame, suite = keys.to_pandas(), dict[str, Expectation]()
    if len(model.unique) == 1:
        suite["unique_ids"] = {"type": "expect_column_values_to_be_unique", "kwargs": {"column": model.unique[0]}}
    elif model.unique:
        suite["unique_ids"] = {
            "type": "expect_compound_columns_to_be_unique",
            "kwargs": {"column_list": [*model.unique]},
        }
    joined = []
    for name, known in parents.items():
        # The join goes in as a column: as an argument, the set of ids would be copied and rendered value by value.
        joined.append(column := f"{name} is in {' or '.join('.'.join(source) for source in model.parents[name])}")
        frame[column] = frame[name].astype(object).isin(known)
        suite[f"lineage.{name}"] = {
            "type": "expect_column_values_to_be_in_set",
            "kwargs": {"column": column, "value_set": [True]},
        }
    for name in model.unique:
        if keys[name].null_count:  # Great Expectations would leave out a key that has a NULL.
            frame[name] = frame[name].astype(object).fillna("\0")
    suite["schema"] = {
        "type": "expect_table_columns_to_match_set",
        "kwargs": {"column_set": [*(column.name for column in columns(model)), *joined]},
    }
    frame = _padded(frame[[name for name in frame if name in stored.names or name in joined]], stored.names)
    runnable = {name: wanted for name, wanted in suite.items() if name == "schema" or len(frame)}
    if not set(checked_columns(model)) <= set(stored.names):
        runnable = {"schema": suite["schema"]}
    results, findings = validate(frame, runnable), []
    for name, expectation in suite.items():
        if name not in results:
            findings.append(Finding(f"{model.table}.{name}", expectation))
            continue
        result = _required(results[name])
        faults = result.result.get("unexpected_count", 0 if result.success else 1)
        failing, places = result.result.get("unexpected_count"), result.result.get("partial_unexpected_index_list", [])
        findings.append(
            Finding(f"{model.table}.{name}", expectation, len(frame), faults, 0, result.success, failing, places)
        )
    return findings


def named_columns(model: type[Row], suite: Mapping[str, Expectation]) -> list[str]:
    """The columns that a suite mentions, also in a row condition."""
    words = set(re.findall(r"\w+", repr([expectation["kwargs"] for expectation in suite.values()])))
    return [name for name in model.model_fields if name in words]


def check_suite(model: type[Row], rows: pa.Table, suite: Mapping[str, Expectation]) -> list[Finding]:
    """A team's own suite. An expectation that cannot be run fails."""
    frame = _padded(rows.to_pandas(), list(model.model_fields))
    runnable = {name: e for name, e in suite.items() if len(frame) or e["type"].startswith("expect_table_")}
    results = validate(frame, runnable)
    return [_finding(name, expectation, len(frame), results.get(name)) for name, expectation in suite.items()]


def _finding(name: str, expectation: Expectation, rows: int, result: Result | None) -> Finding:
    if result is None:
        return Finding(name, expectation)
    if result.error:
        return Finding(name, expectation, rows, 1, 0, False, error=result.error)
    found, given, passed = result.result, expectation["kwargs"], result.success
    if {"element_count", "unexpected_count"} <= found.keys():
        checked, failing = found["element_count"] - (found.get("missing_count") or 0), found["unexpected_count"]
        if not checked:
            return Finding(name, expectation)
        limit, places = round(1 - given.get("mostly", 1), 12), found.get("partial_unexpected_index_list") or []
        return Finding(name, expectation, checked, failing / checked, limit, passed, failing, places)
    value = found.get("observed_value", "")
    if "unexpected_count" in found:  # Of distinct values, not of rows.
        return Finding(name, expectation, rows, float(found["unexpected_count"] or not passed), 0, passed)
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return Finding(name, expectation)
    bounds = [given[key] for key in ("min_value", "max_value", "value") if isinstance(given.get(key), Real)]
    if isinstance(value, Real) and bounds:
        return Finding(name, expectation, rows, float(value), min(bounds, key=lambda b: abs(b - value)), passed)
    return Finding(name, expectation, rows, float(not passed), 0, passed)  # Any other value may be an item's text.


def _padded(frame: Any, names: Sequence[str]) -> Any:
    """With stand-ins for the columns that were not read, so that the table has its true columns."""
    import numpy as np
    import pandas as pd

    missing = [name for name in names if name not in frame]
    blanks = pd.DataFrame(np.zeros((len(frame), len(missing)), bool), frame.index, missing)
    return pd.concat([frame, blanks], axis=1)[list(dict.fromkeys([*names, *frame]))]


def _required(result: Result) -> Result:
    if result.error:
        raise RuntimeError(f"A quality check could not be run: {result.error}")
    return result
