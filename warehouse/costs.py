"""Keeping `costs` in step with `calls`, which has a file for every stage of every night."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from ..schemas.tables.calls import CallRow, CostRow
from .arrow import to_arrow
from .files import write_parquet
from .layout import files_in, folder, lock
from .manifest import manifests, record_written
from .store import Warehouse

_GROUP = ["stage", "model", "provider"]


def refresh_costs(warehouse: Warehouse, run_ids: Sequence[str] | None = None) -> None:
    """Sum the calls of every run that has new ones, so that a killed run is counted by the next."""
    root = warehouse.root
    with lock(root, "costs"):
        for manifest in manifests(root, run_ids):
            run_id = manifest.run_id
            found = manifest.names("calls") if warehouse.remote else files_in(folder(root, "calls", run_id))
            # A backup taken during a run can hold paid calls that its manifest does not list yet.
            if unlisted := set(found).difference(manifest.names("calls")):
                record_written(root, run_id, [("calls", name) for name in unlisted])
            last = max(manifest.names("costs"), default="")
            if found and (name := f"{len(found):06}.parquet") > last:
                write_parquet(folder(root, "costs", run_id) / name, to_arrow(CostRow, _costs(warehouse, run_id)))
                record_written(root, run_id, [("costs", name)])


def _costs(warehouse: Warehouse, run_id: str) -> list[CostRow]:
    groups = defaultdict(list)
    calls = warehouse.arrow(run_id, CallRow, columns=[*_GROUP, "finish", "input_tokens", "output_tokens", "usd"])
    for call in calls.to_pylist():
        groups[tuple(call[name] for name in _GROUP)].append(call)
    return [_summed(calls) for _, calls in sorted(groups.items())]


def _summed(calls: Sequence[dict[str, Any]]) -> CostRow:
    bought = [call for call in calls if call["finish"] != "error"]
    prices = [call["usd"] for call in bought if call["usd"] is not None]
    return CostRow(
        **{name: calls[0][name] for name in _GROUP},
        calls=len(bought),
        failed_calls=len(calls) - len(bought),
        unpriced_calls=len(bought) - len(prices),
        input_tokens=sum(call["input_tokens"] or 0 for call in bought),
        output_tokens=sum(call["output_tokens"] or 0 for call in bought),
        usd=sum(prices) if prices else None,
    )
