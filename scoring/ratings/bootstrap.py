"""Bootstrap intervals that resample whole clusters."""

import numpy as np
from scipy.special import stdtrit

from ..intervals import critical
from .scale import Floats, Ints

ROUNDS = 400
MOST_UNITS = 2000


def resample(clusters: Ints, seed: int, rounds: int = ROUNDS) -> tuple[Ints, Floats]:
    """Each row's unit, and how often each round draws each unit.

    Clusters beyond `MOST_UNITS` are dealt at random into that many units, which keeps the variance and caps the cost.
    """
    rng = np.random.default_rng(seed)
    distinct, cluster = np.unique(clusters, return_inverse=True)
    units = min(distinct.size, MOST_UNITS)
    draws = rng.multinomial(units, np.full(units, 1 / units), size=rounds)
    return rng.permutation(distinct.size)[cluster] % units, draws.astype(float)


def shifts(influence: Floats, clusters: Ints, seed: int) -> Floats:
    """How far each resample moves an estimate, given each row's first-order influence on it.

    This is the one-step bootstrap (Davidson and MacKinnon 1999), which needs no refit.
    """
    unit, draws = resample(clusters, seed)
    pooled = np.zeros((draws.shape[1], influence.shape[1]))
    np.add.at(pooled, unit, influence)
    return (draws - 1) @ pooled


def few_cluster_errors(resampled: Floats, sizes: Floats) -> Floats:
    """Standard errors that give Student's interval. `sizes` has each estimate's observations in each cluster.

    Resampling G clusters understates the variance by (G - 1) / G, and the variance is itself uncertain (Cameron and
    Miller 2015). G is Kish's effective number, since one large cluster counts for little more than one.
    """
    count = np.maximum(sizes.sum(axis=1) ** 2 / (sizes**2).sum(axis=1), 2)
    return resampled.std(axis=0) * np.sqrt(count / (count - 1)) * stdtrit(count - 1, 0.975) / critical()


def interval(estimate: Floats, resampled: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """The middle 95% of the resampled estimates, but no narrower than the model's own standard errors allow.

    Resampling a short or one-sided record gives the same record back, which alone would claim certainty.
    """
    low, high = np.quantile(resampled, [0.025, 0.975], axis=0)
    return np.minimum(low, estimate - critical() * errors), np.maximum(high, estimate + critical() * errors)
