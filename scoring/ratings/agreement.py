"""How far two rankings agree."""

from collections.abc import Mapping
from math import atanh, sqrt, tanh

import numpy as np

from ..intervals import Estimate, critical
from .scale import Floats


def rank_correlation(ours: Mapping[str, float], theirs: Mapping[str, float]) -> Estimate | None:
    """Spearman's, over the models in both; None if they are fewer than three or one side ties them all.

    The interval is Fisher's, with Bonett and Wright's (2000) variance, and treats the models as a sample.
    """
    shared = sorted(ours.keys() & theirs.keys())
    n = len(shared)
    ranks = [_midranks(np.array([side[model] for model in shared], dtype=float)) for side in (ours, theirs)]
    if n < 3 or not all(np.ptp(side) for side in ranks):
        return None
    value = round(float(np.corrcoef(ranks[0], ranks[1])[0, 1]), 12)
    if n == 3:
        return Estimate(value, -1.0, 1.0, n)
    # Perfect agreement among a few models is not certainty: it is taken as half a swap of neighbours.
    limit = 1 - 6 / (n**3 - n)
    centre = atanh(min(max(value, -limit), limit))
    reach = critical() * sqrt((1 + value**2 / 2) / (n - 3))
    return Estimate(value, min(tanh(centre - reach), value), max(tanh(centre + reach), value), n)


def _midranks(values: Floats) -> Floats:
    _, level, counts = np.unique(np.round(values, 9), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]
