"""What the warehouse's earlier calls say about the cost of the next run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..schemas.config import Config
from ..schemas.tables.runs import RunRow
from ..warehouse.store import Warehouse
from .runner.reuse import CARRIES_ON

_RECENT_RUNS = 50
# A second try at a cut-off or unreadable reply adds to the tokens of its request, and is not another request.
_CALLS = """
    SELECT run_id, model, split_part(draw, ':', 1) AS draw, {more} count(*) AS calls,
        count(*) FILTER (finish NOT IN ('length', 'no_reply') AND calls.draw NOT LIKE '%:reask%') AS requests,
        coalesce(sum(input_tokens), 0)::DOUBLE AS input, coalesce(sum(output_tokens), 0)::DOUBLE AS output,
        coalesce(sum(reasoning_tokens), 0)::DOUBLE AS reasoning
    FROM calls WHERE finish <> 'error' AND run_id IN (SELECT unnest(?::VARCHAR[])) GROUP BY ALL
"""


class Length(NamedTuple):
    """The mean tokens of one request."""

    input: float
    output: float
    reasoning: float


Lengths = Mapping[tuple[str, str], Length]
"""By model and kind of draw."""


@dataclass(frozen=True)
class PastCalls:
    """The sums over some calls of one model, stage and kind of draw."""

    run_id: str
    model: str
    draw: str
    stage: str
    subject: str | None
    calls: int
    requests: int
    input: float
    output: float
    reasoning: float


def past_calls(warehouse: Warehouse, run_ids: Sequence[str], *, by_subject: bool = False) -> list[PastCalls]:
    more = f"split_part(stage, '-', 1) AS stage, {'subject' if by_subject else 'NULL AS subject'},"
    rows = warehouse.query(_CALLS.format(more=more), [list(run_ids)], runs=run_ids) if run_ids else []
    return [PastCalls(**row) for row in rows]


def recent_runs(warehouse: Warehouse) -> Iterator[tuple[str, RunRow]]:
    """Newest first."""
    return ((run_id, warehouse.run(run_id)) for run_id in reversed(warehouse.run_ids()[-_RECENT_RUNS:]))


def past_lengths(warehouse: Warehouse, config: Config) -> Lengths:
    """From this benchmark's calls where there are any, and only while the name stood for the same model."""
    runs, now = dict(recent_runs(warehouse)), _systems(config.model_dump(mode="json"))
    found: dict[bool, dict[tuple[str, str], list[PastCalls]]] = {False: defaultdict(list), True: defaultdict(list)}
    for row in past_calls(warehouse, list(runs)):
        run = runs[row.run_id]
        if row.model in now and _systems(run.config).get(row.model) == now[row.model]:
            found[run.benchmark == config.name][row.model, row.draw].append(row)
    return {key: _mean_length(rows) for key, rows in (found[False] | found[True]).items()}


def _mean_length(rows: Sequence[PastCalls]) -> Length:
    requests = sum(row.requests for row in rows) or sum(row.calls for row in rows)
    return Length(*(sum(getattr(row, name) for row in rows) / requests for name in Length._fields))


def does_same_work(run: RunRow, config: Config, sections: Sequence[str]) -> bool:
    """Whether the run had these models in these roles, and the same settings in `sections`."""
    now = config.model_dump(mode="json")
    if _systems(run.config) != _systems(now):
        return False
    return all(run.config.get(section) == now[section] for section in ("name", "roles", "reuse_replies", *sections))


def runs_that_paid_for(warehouse: Warehouse, run_id: str) -> list[str]:
    """The run, and the earlier runs whose replies it took over."""
    runs = [run_id]
    while parent := warehouse.run(runs[-1]).parent_id:
        runs.append(parent)
    return list(dict.fromkeys([*runs, *warehouse.run(run_id).arguments.get(CARRIES_ON, ())]))


def _systems(config: Mapping[str, Any]) -> dict[str, Any]:
    return {name: (entry["model"], entry.get("params")) for name, entry in config.get("models", {}).items()}
