"""Which models probe which seed, and which are left to score it."""

import random
from collections import Counter
from math import ceil, sqrt
from typing import Literal

from ...schemas.config import Config
from ...schemas.tables.evolution import PlanRow
from ...schemas.tables.items import ResponseRow
from ..runner.stage import Context

Basis = Literal["held out", "rotated", "in sample"]

_ENOUGH_HELD_OUT = 3
_ENOUGH_TO_ROTATE = 4
_WIDE_PANEL = 6
_FULLY_AUDITED, _LEAST_AUDITED = 30, 0.05


def panel_size(config: Config) -> int:
    pool, evolution = len(config.pool), config.evolution
    if evolution.probe_models:
        return min(evolution.probe_models, pool)
    if evolution.published_method:
        return ceil(sqrt(pool))
    if pool < _ENOUGH_TO_ROTATE or len(config.roles.holdout) >= _ENOUGH_HELD_OUT:
        # No pool model has to be kept for scoring, and a wider choice of probes has a better chance to hold the best.
        return max(ceil(sqrt(pool)), min(pool, _WIDE_PANEL))
    return ceil(sqrt(pool))


def panel_at(config: Config, turn: int) -> list[str]:
    """The probe models for the nth draw. Over each run of as many draws as there are models, all serve equally."""
    block, offset = divmod(turn, len(config.pool))
    order = sorted(config.pool)
    random.Random(f"{config.random_seed}:panel:{block}").shuffle(order)
    return sorted((order * 2)[offset : offset + panel_size(config)])


def audited_share(position: int) -> float:
    """The chance that the seed in this place has all its rewrites judged: certain for the first, and then falling."""
    return min(1, max(_LEAST_AUDITED, _FULLY_AUDITED / (position + 1)))


def scoring_basis(config: Config) -> Basis:
    if len(config.roles.holdout) >= _ENOUGH_HELD_OUT:
        return "held out"
    rotates = not config.evolution.published_method and panel_size(config) < len(config.pool)
    return "rotated" if rotates else "in sample"


def strengths(context: Context) -> dict[str, dict[str, float]]:
    """For each seed of the shard, the pool's accuracies on the seeds up to it in the run's order.

    Later seeds are left out, so that a pilot, or a run cut into batches, selects just as the full run does.
    """
    scored = context.arrow(ResponseRow, ["item_id", "model", "correct"], purpose=["score"]).to_pydict()
    marks = dict(zip(zip(scored["item_id"], scored["model"], strict=True), scored["correct"], strict=True))
    right, graded, wanted, found = Counter[str](), Counter[str](), set(context.ids), {}
    for seed_id in context.column(PlanRow, "seed_id"):
        for model in context.config.pool:
            if (correct := marks.get((seed_id, model))) is not None:
                right[model] += correct
                graded[model] += 1
        if seed_id in wanted:
            found[seed_id] = {model: (right[model] + 1) / (graded[model] + 2) for model in context.config.pool}
    return found
