"""Consensus and biases among models that judge each other's answers. The protocol follows AutoBench (arXiv 2510.22593).

Its weight rule is unpublished, so the one here is this project's.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import stdtrit

from ..intervals import Estimate
from ..ratings.bootstrap import interval, shifts
from ..ratings.scale import Floats, Rating, on_elo_scale
from ..ratings.votes import relative_weights
from .effects import Effects, player_effects

LOWEST_MARK = 1
MARK_NOISE = 1.0
"""A mark's usual standard deviation. One mark is shown as one logit."""
PRIOR_AGREEMENT = 0.5


@dataclass(frozen=True, slots=True)
class Marks:
    """Marks from 1 to 5 by task, judge and author, with NaN for none. Judges and authors are both `models`."""

    models: list[str]
    given: Floats
    position: Floats
    """Where the answer stood in the judge's list, from 0 for first to 1 for last."""

    @property
    def by_peers(self) -> Floats:
        return np.where(np.eye(len(self.models), dtype=bool), np.nan, self.given)


def task_passes(marks: Floats, weights: Floats, *, mean_above: float, median_above: float) -> bool:
    """AutoBench's gate on a task's weighted mean and weighted median mark."""
    order = np.argsort(marks)
    reached = np.cumsum(weights[order]) / weights.sum()
    middle = [marks[order][np.searchsorted(reached, 0.5 + nudge)] for nudge in (-1e-9, 1e-9)]
    return bool(np.average(marks, weights=weights) > mean_above + 1e-9 and np.mean(middle) > median_above)


def quality(marks: Floats, weights: Floats) -> Effects:
    """Each author's weighted mark, less how lenient each judge was on each task. Influence is by task."""
    tasks, size = marks.shape[:2]
    fit = player_effects(marks.reshape(-1, size), MARK_NOISE, np.tile(weights / weights.max(), tasks))
    return Effects(fit.players, fit.covariance, fit.influence.reshape(tasks, size, size).sum(axis=1))


def judge_weights(marks: Marks) -> Floats:
    """Iterates to weights, summing to 1, that follow a judge's own mark times its agreement with the other judges.

    A judge's own mark alone keeps any two weights within a factor of five, which cannot silence a bad judge.
    """
    given, weights = marks.by_peers, np.ones(len(marks.models))
    judging = (~np.isnan(given)).any(axis=(0, 2))
    if not judging.any():
        return weights / weights.size
    for _ in range(100):
        standing = np.maximum(np.nanmean(given) + quality(given, weights).players - LOWEST_MARK, 0)
        others = _others_view(given, weights)
        agreement = [_correlation(given[:, k], others[:, k], PRIOR_AGREEMENT) for k in range(weights.size)]
        step = (relative_weights(standing * np.maximum(agreement, 0) * judging) - weights) / 2
        weights += step
        if np.abs(step).max() < 1e-6:
            break
    return weights * judging / (weights @ judging)


def peer_ratings(models: list[str], given: Floats, weights: Floats, seed: int = 0) -> list[Rating]:
    """Ratings of the authors whose answers were compared, with intervals that resample whole tasks."""
    marked = ~np.isnan(given) & (weights > 0)[:, None]
    counts = (marked & (marked.sum(axis=2, keepdims=True) > 1)).any(axis=1).sum(axis=0)
    rated = counts > 0
    if not rated.any():
        return []
    fit = quality(np.where(marked, given, np.nan), weights)
    marks, errors = fit.players[rated], np.sqrt(np.diag(fit.covariance)[rated])
    bounds = interval(marks, marks + shifts(fit.influence[:, rated], np.arange(len(given)), seed), errors)
    return on_elo_scale([models[i] for i in np.flatnonzero(rated)], marks, bounds, counts[rated])


def self_preference(marks: Marks) -> dict[str, Estimate]:
    """How many marks more a judge gives its own answer, against the rest, than the other judges do."""
    gaps = marks.given - _others_view(marks.by_peers, np.ones(len(marks.models)))
    own = {model: gaps[:, k, k] - _mean(np.delete(gaps[:, k], k, axis=1), 1) for k, model in enumerate(marks.models)}
    return {model: estimate for model, values in own.items() if (estimate := _ratio(values, np.ones(len(values))))}


def position_bias(marks: Marks) -> dict[str, Estimate]:
    """How many marks more a judge gives the first answer in its list than the last, beyond what the others give."""
    gaps = marks.by_peers - _others_view(marks.by_peers, np.ones(len(marks.models)))
    early = _centre(np.where(np.isnan(gaps), np.nan, -marks.position))
    products, squares = np.nansum(early * gaps, axis=2), np.nansum(early**2, axis=2)
    slopes = {model: _ratio(products[:, k], squares[:, k]) for k, model in enumerate(marks.models)}
    return {model: slope for model, slope in slopes.items() if slope}


def beyond_chance(bias: Estimate, tests: int) -> bool:
    """Whether a bias stands once all of a game's `tests` share one 5% chance of accusing a fair judge."""
    if bias.value is None or bias.high is None:
        return False
    widening = stdtrit(bias.n - 1, 1 - 0.025 / tests) / stdtrit(bias.n - 1, 0.975)
    return bool(abs(bias.value) > (bias.high - bias.value) * widening + 1e-9)


def judge_agreement(marks: Marks) -> dict[str, float]:
    """Each judge's mean correlation with another judge, on how the answers to one task differ."""
    given, found = marks.by_peers, {model: [] for model in marks.models}
    for i, j in combinations(range(len(marks.models)), 2):
        if not np.isnan(value := _correlation(given[:, i], given[:, j])):
            found[marks.models[i]].append(value)
            found[marks.models[j]].append(value)
    return {model: float(np.mean(values)) for model, values in found.items() if values}


def _others_view(given: Floats, weights: Floats) -> Floats:
    """For each judge, the other judges' weighted mark for each answer, once their leniency is taken out."""
    leniency = _mean(given - _mean(given, 1)[:, None], 2)
    levelled = given - _mean(leniency, 0)[:, None]
    share = ~np.isnan(levelled) * weights[:, None]
    totals = np.nan_to_num(levelled) * share
    rest = share.sum(axis=1, keepdims=True) - share
    return (totals.sum(axis=1, keepdims=True) - totals) / np.where(rest > 1e-9, rest, np.nan)


def _correlation(first: Floats, second: Floats, prior: float | None = None) -> float:
    """Within tasks. A `prior` counts as two marks' worth of evidence for that value."""
    x, y = _centre(first + 0 * second), _centre(second + 0 * first)
    weight = 0 if prior is None else 2 * MARK_NOISE**2
    scale = np.sqrt((np.nansum(x * x) + weight) * (np.nansum(y * y) + weight))
    return float((np.nansum(x * y) + weight * (prior or 0)) / scale) if scale > 1e-9 else np.nan


def _ratio(tops: Floats, bottoms: Floats) -> Estimate | None:
    """The ratio of two sums over tasks, with an interval that treats each task as one cluster."""
    used = ~np.isnan(tops) & (bottoms > 0)
    tops, bottoms, n = tops[used], bottoms[used], int(used.sum())
    if not n:
        return None
    value = float(tops.sum() / bottoms.sum())
    if n == 1:
        return Estimate(value, None, None, n)
    reach = float(stdtrit(n - 1, 0.975) * np.sqrt(n / (n - 1) * np.sum((tops - value * bottoms) ** 2)) / bottoms.sum())
    return Estimate(value, value - reach, value + reach, n)


def _mean(values: Floats, axis: int) -> Floats:
    counts = (~np.isnan(values)).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan)


def _centre(values: Floats) -> Floats:
    return values - _mean(values, -1)[..., None]
