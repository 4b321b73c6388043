"""95% intervals for shares and bounded means, clustered by seed."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

ALPHA = 0.05
ONE_SIDED_95 = NormalDist().inv_cdf(1 - ALPHA)


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure with its 95% interval, from `n` observations. What cannot be estimated is None."""

    value: float | None
    low: float | None
    high: float | None
    n: int


def critical(alpha: float = ALPHA) -> float:
    """The normal quantile of a two-sided test."""
    return -NormalDist().inv_cdf(alpha / 2)


def unseen_share(n: float, alpha: float = ALPHA) -> float:
    """How common something may be that did not turn up once in `n` draws: Wilson's upper limit for 0 of `n`."""
    return critical(alpha) ** 2 / (n + critical(alpha) ** 2)


def wilson_bounds(hits: float, tries: float, z: float = ONE_SIDED_95) -> tuple[float, float]:
    """Wilson's (1927) score bounds on a share, by default each one-sided. With no tries they are 0 and 1."""
    if not tries:
        return 0.0, 1.0
    centre, reach = hits + z * z / 2, z * (hits * (tries - hits) / tries + z * z / 4) ** 0.5
    low, high = (centre - reach) / (tries + z * z), (centre + reach) / (tries + z * z)
    return 0.0 if hits == 0 else low, 1.0 if hits == tries else high


def wilson(successes: float, n: int) -> Estimate:
    """A share with its two-sided interval."""
    return Estimate(successes / n, *wilson_bounds(successes, n, critical()), n) if n else Estimate(None, None, None, 0)


def cluster_totals(values: ArrayLike, clusters: ArrayLike | None = None) -> tuple[Floats, Floats]:
    """Each cluster's sum and size, without the NaN values. With no clusters, each value is its own."""
    values = np.asarray(values, dtype=float)
    known = ~np.isnan(values)
    if clusters is None:
        return values[known], np.ones(known.sum())
    labels = np.asarray(clusters)[known]
    if labels.dtype == object:  # Sorting Python strings is several times slower.
        labels = labels.astype(str)
    _, codes = np.unique(labels, return_inverse=True)
    return np.bincount(codes, values[known]).astype(float), np.bincount(codes).astype(float)


def standard_error(values: ArrayLike, clusters: ArrayLike | None = None) -> float | None:
    """The clustered standard error of a mean (Miller, arXiv 2411.00640), with the factor C / (C - 1)."""
    sums, sizes = cluster_totals(values, clusters)
    if (count := len(sums)) < 2:
        return None
    residuals = sums - sizes * sums.sum() / sizes.sum()
    return float(np.sqrt(count / (count - 1) * np.sum(residuals**2)) / sizes.sum())


def mean_interval(
    values: ArrayLike, clusters: ArrayLike | None = None, *, bounds: tuple[float, float] = (0, 1), alpha: float = ALPHA
) -> Estimate:
    """The mean of values that lie within `bounds`, ignoring NaN. `n` counts values, not clusters.

    The interval holds each mean that a score test on the clusters' means does not reject. That is Wilson's interval
    for 0/1 values and Tango's (1998) for paired differences of them, and it nears the mean +/- 1.96 clustered
    standard errors as the clusters grow in number. Unlike that rule, it keeps its width when all values are equal.
    """
    sums, sizes = cluster_totals(values, clusters)
    if not len(sums):
        return Estimate(None, None, None, 0)
    mean, (least, most) = float(sums.sum() / sizes.sum()), bounds
    if least < 0 < most:
        # A cluster's differences partly cancel, so one that the sample missed seldom lies at a bound. It is put at
        # the geometric mean of the bound and the typical difference, with two clusters added at the bound.
        means, weights = np.abs(sums) / sizes / most, sizes / sizes.mean()
        typical = min(float((np.sum(weights * means**2) + 2) / (np.sum(weights * means) + 2)), 1)
        least, most = (mean + typical**0.5 * (bound - mean) for bound in bounds)
    pulls = (sums - sizes * mean) / sizes.mean()
    unseen = unseen_share(float(sizes.sum() ** 2 / np.sum(sizes**2)), alpha)
    low = mean - max(_reach(-pulls, mean - least, alpha), unseen * (mean - least))
    high = mean + max(_reach(pulls, most - mean, alpha), unseen * (most - mean))
    return Estimate(mean, max(low, float(bounds[0])), min(high, float(bounds[1])), int(sizes.sum()))


def _reach(pulls: Floats, room: float, alpha: float) -> float:
    """How far above the sample's mean the true one may lie, when the bound is `room` above it.

    The likeliest distribution with a higher mean reweights each value by 1 / (pole - value), for a pole at or past
    the bound (Owen, 1988). The score test rejects once the harmonic mean of those distances is pole / (1 + k), with
    k = z^2 / n, and the mean has then moved by pole * k / (1 + k).
    """
    k = critical(alpha) ** 2 / len(pulls)
    points, counts = np.unique(pulls, return_counts=True)
    top, target = float(points[-1]), len(pulls) * (1 + k)
    pole = max(room, top / (1 - counts[-1] / target))
    if pole < 1e-12:
        return 0.0
    # Newton's method on 1 / pole, in which the sum is convex: from this side it never overshoots.
    inverse = 1 / pole
    while (excess := counts @ (weights := 1 / (1 - inverse * points)) - target) > 1e-12 * target:
        inverse -= excess / (counts @ (points * weights**2))
    return float(k / (1 + k) / inverse)


def prevalence(size: int, picked: Sequence[bool], drawn: Sequence[bool | None]) -> Estimate:
    """The picked items count for themselves alone; those drawn, from the rest, stand for all of the rest.

    True is invalid. None is an item that was drawn but left undecided: it widens the interval as if it could be either.
    The interval is Wilson's, with the finite-population correction, widened to whole items.
    """
    decided = [invalid for invalid in drawn if invalid is not None]
    rest, seen, found = size - len(picked), len(picked) + len(decided), sum(decided)
    if not size or (rest and not decided):
        return Estimate(None, None, None, seen)
    guess = rest * found / len(decided) if rest else 0
    least, most = _limits(rest, found, len(drawn))[0], _limits(rest, found + drawn.count(None), len(drawn))[1]
    value, low, high = ((sum(picked) + count) / size for count in (guess, least, most))
    return Estimate(value, min(low, value), max(high, value), seen)


def _limits(size: int, found: int, drawn: int) -> tuple[int, int]:
    """How few and how many of `size` may be invalid, when `found` of the `drawn` are."""
    if drawn == size:
        return found, found
    worth = int(drawn * (size - 1) / (size - drawn))
    share = wilson(found / drawn * worth, worth)
    return max(found, floor(size * (share.low or 0))), min(found + size - drawn, ceil(size * (share.high or 1)))
