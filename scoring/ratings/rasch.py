"""Abilities and difficulties from right and wrong answers (Rasch 1960)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...schemas.errors import InputError
from ..intervals import critical
from .bootstrap import interval, shifts
from .marginal import fit_marginal
from .scale import Floats, Rating, centred, centred_errors, numbered, on_elo_scale

MOST_CELLS = 30_000_000
EXTREME_SCORE = 0.3
"""An all-right or all-wrong record has no finite estimate, so it is moved this many answers inwards."""


@dataclass(frozen=True, slots=True)
class RaschFit:
    """P(right) = sigmoid(ability - difficulty), in logits with the average model at zero."""

    ratings: list[Rating]
    items: list[str]
    difficulty: Floats
    difficulty_errors: Floats
    spread: float
    """The standard deviation of the side that was integrated out."""
    log_likelihood: float


def fit_rasch(
    models: Sequence[str],
    items: Sequence[str],
    correct: ArrayLike,
    *,
    clusters: Mapping[str, str] | None = None,
    spread: float | None = None,
    seed: int = 0,
) -> RaschFit:
    """Fits one entry a response by marginal maximum likelihood. Cells may be missing; a cell's samples are averaged.

    The more numerous side, as a rule the items, is taken as normal and integrated out, with its `spread` estimated
    unless given. `clusters` maps items to their seeds, which the bootstrap keeps together.
    """
    (model_names, model), (item_names, item) = numbered(models), numbered(items)
    size, length = len(model_names), len(item_names)
    if size * length > MOST_CELLS:
        raise InputError(
            f"{size:,} models by {length:,} items is past the Rasch fit's limit of {MOST_CELLS:,} cells. "
            "Rate a sample of the items."
        )
    cell = item * size + model
    samples = np.bincount(cell, minlength=size * length).reshape(length, size)
    right = np.bincount(cell, np.asarray(correct, dtype=float), size * length).reshape(length, size)
    right /= np.maximum(samples, 1)
    seen = (samples > 0).astype(float)
    counts, totals = seen.sum(axis=0), right.sum(axis=0)
    firm = (totals > 0) & (totals < counts)
    links = coo_array((np.ones(model.size, bool), (model, size + item)), shape=(size + length, size + length))
    pools = connected_components(links, directed=False)[1]

    if size <= length:
        fit = fit_marginal(_inside(right, seen), seen, spread)
        ability = centred(fit.columns, pools[:size], firm)
        origin = np.zeros(pools.max() + 1)
        origin[pools[:size]] = fit.columns - ability
        difficulty, difficulty_errors = -fit.rows - origin[pools[size:]], fit.row_errors
        cluster = numbered([clusters.get(name, name) for name in item_names])[1] if clusters else np.arange(length)
        resampled = ability + centred(shifts(fit.influence, cluster, seed), pools[:size], firm)
        bounds = interval(ability, resampled, centred_errors(fit.covariance, pools[:size], firm))
    else:
        fit = fit_marginal(_inside(right.T, seen.T), seen.T, spread)
        ability, difficulty, difficulty_errors = fit.rows, -fit.columns, np.sqrt(np.diag(fit.covariance))
        bounds = ability - critical() * fit.row_errors, ability + critical() * fit.row_errors

    notes = [None if ok else _extreme_note(total > 0) for ok, total in zip(firm, totals, strict=True)]
    ratings = on_elo_scale(model_names, ability, bounds, counts.astype(np.intp), pools[:size], notes)
    return RaschFit(ratings, item_names, difficulty, difficulty_errors, fit.spread, fit.log_likelihood)


def _inside(right: Floats, seen: Floats) -> Floats:
    counts, totals = seen.sum(axis=0), right.sum(axis=0)
    return right + seen * (EXTREME_SCORE * ((totals == 0).astype(float) - (totals == counts)) / counts)


def _extreme_note(all_right: bool) -> str:
    if all_right:
        return "answered every item rightly, so the data set no upper limit"
    return "answered no item rightly, so the data set no lower limit"
