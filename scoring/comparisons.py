"""Paired comparisons, after Miller's "Adding Error Bars to Evals" (arXiv 2411.00640)."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from ..schemas.tables.evaluation import Finding
from .intervals import ALPHA, Estimate, cluster_totals, critical, mean_interval, standard_error

POWER = 0.8

Pair = tuple[ArrayLike, ArrayLike]
"""Two scores for each item, each a share correct over its samples, or NaN where there is no graded reply."""


@dataclass(frozen=True, slots=True)
class Comparison:
    """`gap` is `first` minus `second`, which are means over the items that both sides answered."""

    first: float | None
    second: float | None
    gap: Estimate
    seeds: int
    p_value: float | None
    p_adjusted: float | None
    detectable: float | None
    finding: Finding


def gap_variance(between: float, within: Sequence[float] = (), samples: int = 1) -> float:
    """The variance of an item's measured gap: that of its true gap, plus each model's sampling noise."""
    return between + sum(within) / samples


def smallest_gap(variance: float, items: int, alpha: float = ALPHA) -> float:
    """The least true gap that this many independent items reveal four times in five."""
    return _z_sum(alpha) * math.sqrt(variance / items)


def items_needed(variance: float, gap: float, alpha: float = ALPHA) -> int:
    """How many independent items reveal a true gap of this size four times in five."""
    return math.ceil(_z_sum(alpha) ** 2 * variance / gap**2)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjustment, which holds the chance of any false alarm in the family to alpha."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def compare(pairs: Iterable[Pair], seeds: ArrayLike | None = None, *, noticeable: float) -> list[Comparison]:
    """Compare each pair on the items that both sides answered, as one family of tests.

    `seeds` gives each item's seed, where several items share one. The intervals are 95% each; the findings and the
    detectable gaps allow for the size of the family.
    """
    measured = [_measure(pair, seeds) for pair in pairs]
    tested = [one.p_value for one in measured if one.p_value is not None]
    adjusted = iter(holm(tested))
    comparisons = []
    for one in measured:
        if one.p_value is None:
            comparisons.append(Comparison(None, None, one.gap, 0, None, None, None, "untested"))
            continue
        p_adjusted, z = next(adjusted), _z_sum(ALPHA / len(tested))
        # Sides that never disagreed show no variance, but a true gap would bring its own: gap * (1 - gap).
        detectable = min(max(z * one.error, z**2 / (one.seeds + z**2)), 1.0)
        finding = _finding(one.gap, p_adjusted, noticeable)
        comparisons.append(Comparison(*one.means, one.gap, one.seeds, one.p_value, p_adjusted, detectable, finding))
    return comparisons


@dataclass(frozen=True, slots=True)
class _Measured:
    gap: Estimate
    means: tuple[float, float] = (0, 0)
    seeds: int = 0
    error: float = 0
    p_value: float | None = None


def _measure(pair: Pair, seeds: ArrayLike | None) -> _Measured:
    first, second = (np.asarray(side, dtype=float) for side in pair)
    differences = first - second
    both = ~np.isnan(differences)
    gap = mean_interval(differences, seeds, bounds=(-1, 1))
    if not both.any():
        return _Measured(gap)
    # McNemar's test with a seed's items summed first (Eliasziw and Donner, 1991): if neither side is better, each
    # seed's sum is as likely to have either sign.
    sums, _ = cluster_totals(differences, seeds)
    spread = math.sqrt(2 * np.sum(sums**2))
    p_value = math.erfc(abs(sums.sum()) / spread) if spread > 1e-9 else 1.0
    means = float(first[both].mean()), float(second[both].mean())
    return _Measured(gap, means, len(sums), standard_error(differences, seeds) or 0.0, p_value)


def _finding(gap: Estimate, p_adjusted: float, noticeable: float) -> Finding:
    value, low, high = gap.value or 0.0, gap.low or 0.0, gap.high or 0.0
    if p_adjusted <= ALPHA and not low <= 0 <= high:
        return "noticeable" if round(abs(value), 12) >= noticeable else "measurable"
    return "negligible" if -noticeable < low and high < noticeable else "unsettled"


def _z_sum(alpha: float) -> float:
    return critical(alpha) + NormalDist().inv_cdf(POWER)
