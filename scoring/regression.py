"""How surely a release is worse than the one before it. Each figure is a one-sided 95% lower bound."""

from math import hypot

import numpy as np

from .intervals import Floats, wilson_bounds
from .metrics import ROUNDS, separability


def decline(before: Floats, after: Floats, *, seed: int) -> tuple[float, float] | None:
    """The rise in mean accuracy and the fall in separability. None where there is nothing to compare.

    Both have a row a model and a column a seed, NaN where the seed has no item or the item no graded reply. They are
    resampled by seed, so the items that two releases share add almost no noise.
    """
    answered = ~np.isnan(before).all(axis=1) & ~np.isnan(after).all(axis=1)
    if not answered.any():
        return None
    rng, count = np.random.default_rng(seed), before.shape[1]
    marks = np.stack([before[answered], after[answered]])
    right, graded = np.nan_to_num(marks), (~np.isnan(marks)).astype(float)
    draws = []
    for _ in range(ROUNDS):
        weights = rng.exponential(size=count)  # The Bayesian bootstrap, which leaves no model without a seed.
        old, new = right @ weights / (graded @ weights)
        draws.append((new.mean() - old.mean(), separability(old) - separability(new)))
    easier, flatter = np.quantile(draws, 0.05, axis=0)
    return float(easier), float(flatter)


def rise_in_share(before: tuple[int, int], after: tuple[int, int]) -> float:
    """Each is a count and its total. Newcombe's (1998) bound on the difference."""
    old, new = before[0] / before[1], after[0] / after[1]
    return new - old - hypot(new - wilson_bounds(*after)[0], wilson_bounds(*before)[1] - old)
