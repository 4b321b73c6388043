"""The calls that the next night is expected to take."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice
from math import ceil

import numpy as np

from ...schemas.config import Config
from ...schemas.flows import FLOWS
from ...schemas.items import Item
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import NightRow
from ...schemas.tables.releases import ReleasedItemRow
from ...warehouse.store import Warehouse
from ..evolution.forecast import forecast_evolution
from ..evolution.panels import panel_size, scoring_basis
from ..evolution.pilot import latest_pilot
from ..forecasting import SAMPLE, CostEstimate, forecast_evaluation
from ..past_calls import does_same_work, past_calls, past_lengths, recent_runs
from ..releases.history import base_of, releases_of
from ..runner.reuse import CARRIES_ON

_NIGHTS = 7
# Round guesses, low, expected and high: how much of `turnover` is used, and how far one night is from the next.
_REPLACED = np.array([0, 0.7, 1])
_NIGHT_TO_NIGHT = np.array([0.8, 1, 1.25])


def forecast_night(
    config: Config, evolving: Config, seeds: Sequence[Item], source: str, warehouse: Warehouse | None
) -> CostEstimate:
    """`evolving` is the config without the barred models. The seeds are in the run's order."""
    lengths = past_lengths(warehouse, config) if warehouse else {}
    pilot = latest_pilot(warehouse, evolving, source) if warehouse else None

    def renewing(count: int) -> CostEstimate:
        forecast = forecast_evolution(evolving, seeds[:SAMPLE], count, lengths, pilot)
        # The models that probed an item, and the barred ones, answer it only once it is in the release.
        left = len(config.scored) - len(evolving.scored) + panel_size(evolving) * (scoring_basis(evolving) == "rotated")
        answers = count * config.evolution.items_per_seed * left / len(config.scored)
        forecast.include(forecast_evaluation(config, seeds[:SAMPLE], answers, lengths, batched=False))
        return forecast

    base = base_of(releases_of(warehouse, config.name)) if warehouse else None
    if not (warehouse and base):
        return renewing(len(seeds))
    forecast = CostEstimate(config, lengths)
    if nights := _like_nights(warehouse, evolving):
        _repeat_nights(forecast, warehouse, nights)
    else:
        items = [row.item for row in warehouse.read(base.run_id, ReleasedItemRow)]
        forecast.basis = "The number of items to replace is guessed. Later nights measure it."
        _expect_asking(forecast, items, seeds)
        if due := ceil(config.nightly.turnover * len(items) / config.evolution.items_per_seed):
            forecast.include(renewing(due), _REPLACED)
    known = set(warehouse.arrow(base.run_id, ItemRow, where={"item_set": ["seeds"]}, columns=["id"])["id"].to_pylist())
    if added := sum(seed.id not in known for seed in seeds):
        forecast.include(renewing(added))
    return forecast


def _like_nights(warehouse: Warehouse, config: Config) -> list[str]:
    """The latest nights that carried a release on with these settings, and that no budget or fault cut short."""
    nights = (
        run_id
        for run_id, row in recent_runs(warehouse)
        if FLOWS[row.flow].continues
        and (row.status, row.parent_id) == ("done", None)
        and not row.arguments.get(CARRIES_ON)
        and does_same_work(row, config, ("evolution", "solver", "nightly"))
        and _is_usual(warehouse, run_id)
    )
    return list(islice(nights, _NIGHTS))


def _is_usual(warehouse: Warehouse, run_id: str) -> bool:
    """The first night makes every item, and on the second the pool votes on every one. Later nights do far less."""
    bases = [night.base_run for night in warehouse.read(run_id, NightRow) if night.base_run]
    return any(night.base_run for base in bases for night in warehouse.read(base, NightRow))


def _repeat_nights(forecast: CostEstimate, warehouse: Warehouse, nights: Sequence[str]) -> None:
    calls, tokens = past_calls(warehouse, nights), Counter(dict.fromkeys(nights, 1))
    for row in calls:
        tokens[row.run_id] += round(row.input + row.output)
    least, mean, most = min(tokens.values()), tokens.total() / len(nights), max(tokens.values())
    for row in calls:
        forecast.repeat(row, np.array([least, mean, most]) / mean * _NIGHT_TO_NIGHT / len(nights))
    forecast.basis = f"It is the mean of the latest nights that carried a release on, {len(nights)} in all."


def _expect_asking(forecast: CostEstimate, items: Sequence[Item], seeds: Sequence[Item]) -> None:
    """Every model answers the release and its seeds, and the pool votes once on each item's retirement."""
    config = forecast.config
    voters = len(config.pool) / len(config.scored) if config.nightly.turnover else 0
    anchors = min(config.nightly.anchors, len(items))
    scored = 0 if config.reuse_replies else len(items)
    # An anchor that is still in the release is asked once for both.
    votes, once = voters * len(items), max(scored, anchors)
    on_items = np.array([once, once + votes, scored + anchors + votes])
    for sample, answers in ((items, on_items), (seeds, scored / config.evolution.items_per_seed)):
        forecast.include(forecast_evaluation(config, sample[:SAMPLE], answers, forecast.lengths, batched=False))
