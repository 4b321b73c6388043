"""Taking on as many seeds as the budget can finish, scoring included."""

from collections import Counter
from math import inf

from ...schemas.calls import Spend
from ...schemas.errors import BudgetSpent
from ...schemas.settings.models import Budget
from ...schemas.tables.evolution import OutcomeRow, PlanRow, SelectionRow
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import QueueRow
from ..past_calls import past_lengths
from ..runner.run import Run
from ..runner.stage import Context, Stage
from ..scores import shuffled
from .forecast import forecast_evolution
from .panels import audited_share, panel_at
from .pilot import pilot_of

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
    run, sample = context.run, [row.item for row in context.read(ItemRow, id=waiting[:50])]
    pilot = pilot_of(run.warehouse, run.id, context.config)
    forecast = forecast_evolution(
        context.config, sample, len(sample), past_lengths(run.warehouse, context.config), pilot
    )
    expected = _times_within(left, forecast.spend()) * len(sample)
    if not pilot:
        # Nothing has cost anything yet, perhaps because it was all replayed: try a few, and twice as many each time.
        doubled = finished if expected < 1 else min(finished, expected / _MEASURED_MARGIN)
        return int(min(len(waiting), max(1, doubled, expected / _FORECAST_MARGIN)))
    room = expected / _MEASURED_MARGIN
    if room < 1:
        raise BudgetSpent(f"The budget cannot finish another seed; {len(waiting):,} wait.")
    # A cost measured on a few seeds is trusted for a few times as many.
    return int(min(len(waiting), room, max(4 * pilot.seeds, room / 3)))


def _times_within(budget: Budget, cost: Spend) -> float:
    caps = budget.model_dump(exclude_none=True)
    return min((cap / getattr(cost, name) for name, cap in caps.items() if getattr(cost, name)), default=inf)


PLAN = Stage("plan", (PlanRow,), _plan)
