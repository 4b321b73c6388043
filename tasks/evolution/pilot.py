"""What the seeds that a run has finished took, which says more of the next seeds than any guess."""

from collections import defaultdict
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

import numpy as np

from ...llm.prices import rates_of
from ...schemas.config import Config
from ...schemas.tables.evolution import PlanRow
from ...schemas.tables.nightly import NightRow
from ...scoring.intervals import Floats
from ...warehouse.store import Warehouse
from ..past_calls import PastCalls, does_same_work, past_calls, recent_runs, runs_that_paid_for

_SETTINGS = ("evolution", "solver")
_FEW_SEEDS = 5


@dataclass(frozen=True)
class Pilot:
    run_id: str
    seeds: int
    calls: list[PastCalls]
    spread: Floats
    """The mean cost of a seed, low and high, over that which was measured: two standard errors either way."""


def pilot_of(warehouse: Warehouse, run_id: str, config: Config) -> Pilot | None:
    """None if the run has finished no seed, or paid for none."""
    stages = warehouse.stages(run_id)
    batches = [row.batch for row in stages if row.stage == "measure" and row.status in ("done", "degraded")]
    seeds = set(warehouse.arrow(run_id, PlanRow, where={"batch": batches}, columns=["seed_id"])["seed_id"].to_pylist())
    evolving = {row.stage.partition("-")[0] for row in stages if row.batch}
    payers = [
        run for run in runs_that_paid_for(warehouse, run_id) if does_same_work(warehouse.run(run), config, _SETTINGS)
    ]
    rates = {name: rates_of(spec) for name, spec in config.models.items()}
    calls, tokens, usd = [], defaultdict(float), defaultdict(float)
    for row in past_calls(warehouse, payers if seeds else [], by_subject=True):
        # The ids of a seed's candidates and families are its own, a tilde and more.
        seed_id = row.subject if row.subject in seeds else (row.subject or "").rpartition("~")[0]
        if seed_id in seeds and row.stage in evolving:
            calls.append(row)
            tokens[seed_id] += row.input + row.output
            usd[seed_id] += rate.cost(row.input, row.output) if (rate := rates[row.model]) else 0
    if not tokens:
        return None
    error = max(_two_errors(list(costs.values())) for costs in (tokens, usd))
    return Pilot(run_id, len(tokens), calls, np.array([1 / (1 + error), 1, 1 + error]))


def _two_errors(costs: list[float]) -> float:
    """Two standard errors of their mean, as a share of it."""
    if len(costs) < _FEW_SEEDS:
        return 1
    return 2 * stdev(costs) / (fmean(costs) or 1) / sqrt(len(costs))


def latest_pilot(warehouse: Warehouse, config: Config, source: str) -> Pilot | None:
    """The last run that evolved these seeds in this way. A later night is none, since it redraws stored families."""
    for run_id, row in recent_runs(warehouse):
        if row.arguments.get("source") == source and does_same_work(row, config, _SETTINGS):
            from_scratch = not any(night.base_run for night in warehouse.read(run_id, NightRow))
            if from_scratch and (pilot := pilot_of(warehouse, run_id, config)):
                return pilot
    return None
