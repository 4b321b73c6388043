"""Ratings for solvers and authors from one Rasch fit, after MathDuels (arXiv 2604.21916)."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..ratings.bootstrap import interval, shifts
from ..ratings.rasch import fit_rasch
from ..ratings.scale import Rating, numbered, on_elo_scale


def duel_ratings(
    solvers: Sequence[str], problems: Sequence[str], correct: Sequence[bool], authors: Mapping[str, str], seed: int = 0
) -> dict[str, list[Rating]]:
    """Takes one entry an attempt, and each problem's author.

    An `author` rating is the mean difficulty of its problems on the `solver` scale: a solver rated the same would
    get half of such problems right. Each difficulty is drawn towards the mean, so few solvers understate the gaps.
    """
    if not solvers:
        return {"solver": [], "author": []}
    fit = fit_rasch(solvers, problems, correct, seed=seed)
    names, author = numbered([authors[problem] for problem in fit.items])
    own = author[:, None] == np.arange(len(names))
    counts = own.sum(axis=0)
    means = fit.difficulty @ own / counts
    influence = own * (fit.difficulty[:, None] - means) / counts
    errors = np.sqrt(fit.difficulty_errors**2 @ own) / counts
    bounds = interval(means, means + shifts(influence, np.arange(author.size), seed), errors)
    return {"solver": fit.ratings, "author": on_elo_scale(names, means, bounds, counts)}
