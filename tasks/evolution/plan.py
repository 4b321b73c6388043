"""Taking on as many seeds as the budget can finish, scoring included."""

from collections import Counter
from math import inf

from ...schemas.calls import Spend
from ...schemas.errors import BudgetSpent
from ...schemas.settings.models import Budget
from ...schemas.tables.calls import CallRow
from ...schemas.tables.evolution import CandidateRow, OutcomeRow, PlanRow, SelectionRow
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import QueueRow
from ..evaluation import shuffled
from ..forecasting import past_lengths
from ..runner.run import Run
from ..runner.stage import Context, Stage
from .forecast import forecast_evolution
from .panels import audited_share, panel_at

# A forecast can be out tenfold for a reasoning model; a measured cost only varies from seed to seed.
_FORECAST_MARGIN = 12
_MEASURED_MARGIN = 1.4
_TRIAL = 64
"""The most seeds in the first batch. If none of so many gets harder, the rest are not paid for."""


def wanted_seeds(run: Run) -> list[str]:
    """The seeds to evolve, in the run's order."""
    if run.flow.continues:
        return list(dict.fromkeys(row.seed_id for row in run.read(QueueRow)))
    ids = run.warehouse.arrow(run.id, ItemRow, where={"item_set": ["seeds"]}, columns=["id"])["id"].to_pylist()
    held_back = {row.seed_id for row in run.read(OutcomeRow, outcome=["held_back"])}
    return [seed_id for seed_id in shuffled(ids, run.config) if seed_id not in held_back][: run.arguments.get("limit")]


def is_last_batch(run: Run, batch: int) -> bool:
    planned = run.warehouse.arrow(run.id, PlanRow, where={"batch": range(1, batch + 1)}, columns=["seed_id"])
    return planned.num_rows == len(wanted_seeds(run)) or nothing_gets_harder(run, batch)


def nothing_gets_harder(run: Run, batch: int) -> bool:
    """Whether the batches up to this one had seeds enough to tell, and no probe missed any item that they chose."""
    if run.config.evolution.published_method or run.config.gates.saturated == 1:
        return False
    seeds = run.warehouse.arrow(run.id, PlanRow, where={"batch": range(1, batch + 1)}, columns=["seed_id"])["seed_id"]
    missed = run.warehouse.arrow(run.id, SelectionRow, where={"seed_id": seeds.to_pylist()}, columns=["merit"])["merit"]
    return len(seeds) >= _TRIAL and len(missed) > 0 and not any(missed.to_pylist())


async def _plan(context: Context) -> list[PlanRow]:
    seeds, start = wanted_seeds(context.run), len(context.column(PlanRow, "seed_id"))
    stop = start + _affordable(context, seeds[start : None if start else _TRIAL], finished=start)
    pool = sorted(context.config.pool)
    evolution, due = context.config.evolution, Counter(context.column(QueueRow, "seed_id"))
    return [
        PlanRow(
            seed_id=seed_id,
            batch=context.batch,
            position=position,
            panel=pool if evolution.published_method else panel_at(context.config, position),
            items=due[seed_id] or evolution.items_per_seed,
            audited=evolution.published_method or context.rng("audit", seed_id).random() < audited_share(position),
        )
        for position, seed_id in enumerate(seeds[start:stop], start)
    ]


def _affordable(context: Context, waiting: list[str], *, finished: int) -> int:
    left = context.run.budget_left()
    if not waiting or not left.model_dump(exclude_none=True):
        return len(waiting)
    sample = [row.item for row in context.read(ItemRow, id=waiting[:50])]
    forecast = forecast_evolution(context.config, sample, len(sample), past_lengths(context.run.warehouse))
    expected = _times_within(left, forecast.total) * len(sample)
    spent, paid_seeds = _measured(context)
    if not paid_seeds:
        # Nothing has cost anything yet, perhaps because it was all replayed: try a few, and twice as many each time.
        doubled = finished if expected < 1 else min(finished, expected / _MEASURED_MARGIN)
        return int(min(len(waiting), max(1, doubled, expected / _FORECAST_MARGIN)))
    # The forecast still counts: seeds whose calls were mostly replayed look cheaper than the next will be.
    room = min(expected, _times_within(left, spent) * paid_seeds) / _MEASURED_MARGIN
    if room < 1:
        raise BudgetSpent(f"The budget cannot finish another seed; {len(waiting):,} wait.")
    # A cost measured on a few seeds is trusted for a few times as many.
    return int(min(len(waiting), room, max(4 * paid_seeds, room / 3)))


def _measured(context: Context) -> tuple[Spend, int]:
    """What this run's seeds have cost, and how many of them cost anything."""
    run = context.run
    candidates = context.arrow(CandidateRow, ["id", "family_id", "seed_id"]).to_pylist()
    seed_of = {row[name]: row["seed_id"] for row in candidates for name in ("id", "family_id") if row[name]}
    planned = set(context.column(PlanRow, "seed_id"))
    calls, tokens, usd, paid = 0, 0, 0.0, set()
    for run_id in run.lineage:
        columns = ["subject", "input_tokens", "output_tokens", "usd", "finish"]
        for row in run.warehouse.arrow(run_id, CallRow, columns=columns).to_pylist():
            seed_id = seed_of.get(row["subject"], row["subject"])
            if row["finish"] != "error" and seed_id in planned:
                paid.add(seed_id)
                calls += 1
                tokens += (row["input_tokens"] or 0) + (row["output_tokens"] or 0)
                usd += row["usd"] or 0
    return Spend(calls, tokens, usd), len(paid)


def _times_within(budget: Budget, cost: Spend) -> float:
    caps = budget.model_dump(exclude_none=True)
    return min((cap / getattr(cost, name) for name, cap in caps.items() if getattr(cost, name)), default=inf)


PLAN = Stage("plan", (PlanRow,), _plan)
