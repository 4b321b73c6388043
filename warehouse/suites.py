"""The Great Expectations suites that gate a stage."""

# Its documented way to name an expectation is missing from its `__all__`.
# pyright: reportPrivateImportUsage=false

import threading
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyarrow as pa

from ..schemas.tables.base import Row
from .columns import columns

# Great Expectations is not thread-safe: a shared batch gives wrong results.
_LOCK = threading.Lock()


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
    observed: float | None
    passed: bool | None
    examples: list[str] = field(default_factory=list)


def check_gates(gates: Sequence[Gate]) -> list[Finding]:
    """One finding for each gate. A gate with no values is not measured, and neither passes nor fails."""
    import great_expectations.expectations as gxe
    import pandas as pd

    values = {str(index): pd.Series(gate.values, dtype=float) for index, gate in enumerate(gates)}
    for gate, series in zip(gates, values.values(), strict=True):
        if series.isna().any():  # Great Expectations would leave it out of the mean, and might pass the rest.
            raise RuntimeError(f"The quality check {gate.name} was given a value that is not a number.")
    frame = pd.DataFrame(values)
    suite = {
        str(index): gxe.ExpectColumnMeanToBeBetween(
            column=str(index),
            min_value=gate.threshold if gate.at_least else None,
            max_value=None if gate.at_least else gate.threshold,
        )
        for index, gate in enumerate(gates)
        if len(gate.values)
    }
    results = _validate(frame, suite)
    return [
        Finding(gate.name, float(result.result["observed_value"]), bool(result.success))
        if (result := results.get(str(index))) is not None
        else Finding(gate.name, None, None)
        for index, gate in enumerate(gates)
    ]


def checked_columns(model: type[Row]) -> list[str]:
    """The columns whose values `check_table` needs; Great Expectations is slow and large on the rest."""
    return list(dict.fromkeys([*model.unique, *model.parents]))


def check_table(
    model: type[Row], stored: pa.Schema, keys: pa.Table, parents: Mapping[str, Collection[str]]
) -> list[Finding]:
    """Schema, unique ids and lineage. Each observation is a count of faults."""
    import great_expectations.expectations as gxe

    frame = keys.to_pandas()
    suite: dict[str, Any] = {}
    if model.unique:
        frame["_id"] = frame.groupby(list(model.unique), dropna=False, sort=False).ngroup()
        suite["unique_ids"] = gxe.ExpectColumnValuesToBeUnique(column="_id")
    for name, known in parents.items():
        # The set goes in as a flag: as an argument it would be copied and rendered value by value.
        frame[f"_{name}"] = frame[name].astype(object).isin(known)
        suite[f"lineage.{name}"] = gxe.ExpectColumnValuesToBeInSet(column=f"_{name}", value_set=[True])
    helpers = [name for name in frame if name not in model.model_fields]
    shown = frame[helpers].assign(**dict.fromkeys(stored.names, False))
    suite["schema"] = gxe.ExpectTableColumnsToMatchSet(column_set=[*(c.name for c in columns(model)), *helpers])

    findings = []
    for name, result in _validate(shown, suite).items():
        faults = result.result.get("unexpected_count", 0 if result.success else 1)
        places = result.result.get("partial_unexpected_index_list", [])
        examples = [str(keys.slice(place, 1).to_pylist()[0]) for place in places]
        findings.append(Finding(f"{model.table}.{name}", float(faults), bool(result.success), examples))
    return findings


@cache
def _batches() -> Any:
    """Made once, since making it takes as long as a validation. Each validation gets a batch of its own from it."""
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
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("stage")
    return source.add_dataframe_asset("rows").add_batch_definition_whole_dataframe("all")


def _validate(frame: Any, suite: Mapping[str, Any]) -> dict[str, Any]:
    if not suite:
        return {}
    import great_expectations as gx

    for name, expectation in suite.items():
        expectation.meta = {"name": name}
    with _LOCK, warnings.catch_warnings(action="ignore"):
        outcome = _batches().get_batch({"dataframe": frame}).validate(gx.ExpectationSuite("gate", list(suite.values())))
    results = {}
    for result in outcome.results:
        if not result.result and not result.success:
            raise RuntimeError(f"A quality check could not be run: {result.exception_info}")
        assert result.expectation_config is not None
        results[result.expectation_config.meta["name"]] = result
    return {name: results[name] for name in suite}
