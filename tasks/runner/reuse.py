"""Which earlier runs' replies a new run may use. A score must describe a model as it is now, so they are few."""

from collections.abc import Mapping
from datetime import timedelta
from itertools import takewhile
from math import inf
from typing import Any

from ...schemas.flows import FLOWS
from ...schemas.tables.releases import ReleaseRow
from ...schemas.tables.runs import now
from ...warehouse.store import Warehouse

CARRIES_ON = "carries_on"
"""The run's argument that lists them. It is stored as the run starts, so that every attempt sees the same replies."""
ASKS_FILTERED_BEFORE = "asks_filtered_before"
"""The run's argument that holds a time. Calls that a provider's filter stopped before it are made again."""

_STILL_FRESH = timedelta(days=7)


def runs_to_carry_on(warehouse: Warehouse, flow: str, benchmark: str, arguments: Mapping[str, Any]) -> list[str]:
    """The last run of the same work, if it is unfinished or a smaller pilot, and the runs that it carried on."""
    oldest = f"{now() - _STILL_FRESH:%Y%m%d-%H%M%S}"
    for run_id in takewhile(oldest.__le__, reversed(warehouse.run_ids())):
        row = warehouse.run(run_id)
        if (row.flow, row.benchmark, row.arguments.get("source")) != (flow, benchmark, arguments.get("source")):
            continue
        pilot = (row.arguments.get("limit") or inf) < (arguments.get("limit") or inf)
        # A night is meant to end at its budget.
        finished = row.status in ("done", "degraded") or (row.status == "partial" and FLOWS[flow].continues)
        finished |= row.status == "stopped" and bool(warehouse.read(run_id, ReleaseRow))  # Its release is held.
        if finished and not pilot:
            return []
        runs = [run_id]
        while parent := warehouse.run(runs[-1]).parent_id:
            runs.append(parent)
        return [earlier for earlier in (*runs, *row.arguments.get(CARRIES_ON, ())) if earlier >= oldest]
    return []
