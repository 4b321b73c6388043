"""Authors' ratings in a duel, after MathDuels (arXiv 2604.21916)."""

from collections.abc import Mapping

import numpy as np

from ..ratings.bootstrap import interval, shifts
from ..ratings.rasch import RaschFit
from ..ratings.scale import Rating, numbered, on_elo_scale


def author_ratings(fit: RaschFit, authors: Mapping[str, str], seed: int = 0) -> list[Rating]:
    """The mean difficulty of the problems credited to each author, on the solvers' scale.

    A solver with the same rating gets half of such problems right. Each difficulty is drawn towards the mean, so
    few solvers understate the gaps between authors.
    """
    credited = np.array([problem in authors for problem in fit.items])
    if not credited.any():
        return []
    names, author = numbered([authors[problem] for problem in fit.items if problem in authors])
    own, difficulty = author[:, None] == np.arange(len(names)), fit.difficulty[credited]
    counts = own.sum(axis=0)
    means = difficulty @ own / counts
    influence = own * (difficulty[:, None] - means) / counts
    errors = np.sqrt(fit.difficulty_errors[credited] ** 2 @ own) / counts
    bounds = interval(means, means + shifts(influence, np.arange(author.size), seed), errors)
    return on_elo_scale(names, means, bounds, counts)
