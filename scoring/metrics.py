"""How hard a set of items is and how well it tells models apart.

A matrix has a row a model and a column an item. A cell is a share correct, or NaN where there is no graded reply.
`clusters` gives each column a label; columns with one label count as one piece of evidence.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .intervals import ALPHA, Estimate, Floats, mean_interval, unseen_share

ROUNDS = 1000
# Past this many seeds the bootstrap redraws random blocks of them: the same spread, in constant memory.
BLOCKS = 1000

Codes = NDArray[np.intp]
"""Each column's cluster, numbered from 0."""

NOTHING = Estimate(None, None, None, 0)


def difficulty(accuracies: ArrayLike) -> float:
    """One minus the best model's accuracy (ArenaBencher, arXiv 2510.08569). NaN without a model."""
    return float(1 - _best(np.asarray(accuracies, dtype=float)))


def separability(accuracies: ArrayLike) -> float:
    """The mean distance of the models' accuracies from their mean (ArenaBencher). NaN without a model."""
    return float(_spread(np.asarray(accuracies, dtype=float)))


def fairness(accuracies: ArrayLike) -> float:
    """ArenaBencher's evenness of failure counts, which works out to one minus the separability."""
    return 1 - separability(accuracies)


def set_metrics(matrix: ArrayLike, *, seed: int, clusters: ArrayLike | None = None) -> dict[str, Estimate]:
    """`difficulty`, `separability`, `fairness`, `mean_accuracy` and `separated_pairs`; `n` counts seeds.

    Models without a graded reply are left out. The three that compare models have no value for a single one.
    """
    (matrix,), codes = _answered(clusters, np.asarray(matrix, dtype=float))
    names = ("difficulty", "separability", "fairness", "mean_accuracy", "separated_pairs")
    metrics: dict[str, Estimate] = dict.fromkeys(names, NOTHING)
    if not matrix.size:
        return metrics
    n = matrix.shape[1]
    models = [mean_interval(row, codes) for row in matrix]
    accuracies, lows, highs = np.array([(model.value, model.low, model.high) for model in models]).T
    # The best of several close models is partly lucky, so each contender's lower limit takes a share of alpha.
    contenders = matrix[highs >= accuracies.max()]
    surely = max(mean_interval(row, codes, alpha=ALPHA / len(contenders)).low or 0.0 for row in contenders)
    metrics["difficulty"] = Estimate(difficulty(accuracies), float(1 - highs.max()), 1 - surely, n)
    metrics["mean_accuracy"] = _mean_of_models(matrix, codes, (0, 1))
    if len(matrix) > 1:
        (draws,) = _bootstrap([matrix], codes, seed)
        metrics["separability"] = _spread_estimate(accuracies, draws, codes, most=0.5)
        metrics["fairness"] = _complement(metrics["separability"])
        below, above = accuracies - lows, highs - accuracies
        pairs = [_separated(draw - below, draw + above) for draw in draws]
        metrics["separated_pairs"] = _percentiles(_separated(lows, highs), np.array(pairs), codes, (0, 1))
    return metrics


def change_metrics(
    before: ArrayLike, after: ArrayLike, *, seed: int, clusters: ArrayLike | None = None
) -> dict[str, Estimate]:
    """After minus before in `difficulty`, `separability` and `mean_accuracy`, on the cells that both hold.

    `drop_evenness` is one minus the mean distance of the models' drops from their mean drop. `rank_correlation` is
    Spearman's between the two orders of the models, and has no value where all tie on either side.
    """
    (before, after), codes = _answered(clusters, np.asarray(before, dtype=float), np.asarray(after, dtype=float))
    names = ("difficulty", "separability", "mean_accuracy", "drop_evenness", "rank_correlation")
    metrics: dict[str, Estimate] = dict.fromkeys(names, NOTHING)
    if not before.size:
        return metrics
    old, new = _mean(before), _mean(after)
    old_draws, new_draws = _bootstrap([before, after], codes, seed)

    def change(metric: Callable[[Floats], Floats], most: float) -> Estimate:
        value, draws = float(metric(new) - metric(old)), metric(new_draws) - metric(old_draws)
        return _percentiles(value, draws, codes, (-most, most))

    metrics["difficulty"] = change(lambda accuracies: 1 - _best(accuracies), 1)
    metrics["mean_accuracy"] = _mean_of_models(after - before, codes, (-1, 1))
    if len(before) > 1:
        metrics["separability"] = change(_spread, 0.5)
        metrics["drop_evenness"] = _complement(_spread_estimate(old - new, old_draws - new_draws, codes, most=1))
        correlation = float(_spearman(old, new))
        metrics["rank_correlation"] = _percentiles(correlation, _spearman(old_draws, new_draws), codes, (-1, 1))
    return metrics


def _answered(clusters: ArrayLike | None, *matrices: Floats) -> tuple[list[Floats], Codes]:
    """The cells that every matrix holds, without the models and seeds that are left empty; and their clusters."""
    if not matrices[0].size:
        return list(matrices), np.zeros(0, np.intp)
    known = np.logical_and.reduce([~np.isnan(matrix) for matrix in matrices])
    kept = np.ix_(known.any(axis=1), known.any(axis=0))
    labels = np.arange(known.shape[1]) if clusters is None else np.asarray(clusters)
    codes = np.unique(labels[known.any(axis=0)], return_inverse=True)[1]
    return [np.where(known, matrix, np.nan)[kept] for matrix in matrices], codes


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def _mean(values: Floats) -> Floats:
    """Along the last axis. Unlike `nanmean`, silent where nothing is known."""
    return _ratio(np.nansum(values, axis=-1), np.sum(~np.isnan(values), axis=-1))


def _best(accuracies: Floats) -> Floats:
    return np.fmax.reduce(accuracies, axis=-1, initial=np.nan)


def _spread(accuracies: Floats) -> Floats:
    return _mean(np.abs(accuracies - _mean(accuracies)[..., None]))


def _separated(lows: Floats, highs: Floats) -> float:
    """The share of pairs whose intervals do not overlap (Arena-Hard, arXiv 2406.11939)."""
    return float(np.sum(lows[:, None] > highs) / (len(lows) * (len(lows) - 1) / 2))


def _spearman(first: Floats, second: Floats) -> Floats:
    def centred_ranks(values: Floats) -> Floats:
        values = values.round(12)  # Equal shares that were summed in another order must still tie.
        ranks = [np.nansum(np.sign(values[..., [i]] - values), axis=-1) for i in range(values.shape[-1])]
        return np.stack(ranks, axis=-1)

    a, b = centred_ranks(first), centred_ranks(second)
    return _ratio(np.sum(a * b, axis=-1), np.sqrt(np.sum(a * a, axis=-1) * np.sum(b * b, axis=-1)))


def _bootstrap(matrices: list[Floats], codes: Codes, seed: int) -> list[Floats]:
    """Each matrix's accuracies, of shape (rounds, models), under the same redraws of the clusters."""
    rng = np.random.default_rng(seed)
    count = min(codes.max() + 1, BLOCKS)
    blocks = rng.permutation(codes.max() + 1)[codes] % count
    times = np.array([np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(ROUNDS)], float)
    sizes = times @ np.array([np.bincount(blocks, ~np.isnan(row)) for row in matrices[0]], float).T
    sums = [np.array([np.bincount(blocks, np.nan_to_num(row)) for row in matrix], float) for matrix in matrices]
    return [_ratio(times @ total.T, sizes) for total in sums]


def _percentiles(value: float, draws: Floats, codes: Codes, bounds: tuple[float, float]) -> Estimate:
    """A bootstrap interval, widened for the kind of seed that the sample may have missed and no redraw can hold."""
    if np.isnan(value):
        return Estimate(None, None, None, len(codes))
    low, high = np.nanquantile(np.append(draws, value), [ALPHA / 2, 1 - ALPHA / 2])
    least, most = (value + unseen_share(codes.max() + 1) * (bound - value) for bound in bounds)
    return Estimate(value, float(min(low, least)), float(max(high, most)), len(codes))


def _spread_estimate(values: Floats, draws: Floats, codes: Codes, *, most: float) -> Estimate:
    """Noise alone spreads models out, so the lower limit is zero until the spread is more than noise gives."""
    value, spreads = float(_spread(values)), _spread(draws)
    estimate = _percentiles(value, spreads, codes, (0, most))
    if value <= np.nanquantile(_spread(draws - values), 1 - ALPHA):
        return replace(estimate, low=0.0)
    bias = max(float(_mean(spreads)) - value, 0.0)
    return replace(estimate, low=max((estimate.low or 0.0) - 2 * bias, 0.0))


def _complement(estimate: Estimate) -> Estimate:
    value, low, high = (None if x is None else 1 - x for x in (estimate.value, estimate.high, estimate.low))
    return Estimate(value, low, high, estimate.n)


def _mean_of_models(matrix: Floats, codes: Codes, bounds: tuple[float, float]) -> Estimate:
    """Each model counts once, however many seeds it answered. A seed stands in as its pull on that mean."""
    means = _mean(matrix)
    pulls = sum(np.nan_to_num(row - mean) / np.mean(~np.isnan(row)) for row, mean in zip(matrix, means, strict=True))
    estimate = mean_interval(means.mean() + pulls / len(matrix), codes, bounds=bounds)
    return replace(estimate, value=float(means.mean()))
