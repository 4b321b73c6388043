"""Ratings from pairwise votes (Bradley and Terry 1952), with a tie as half a win each."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ...schemas.errors import InputError
from .bootstrap import few_cluster_errors, interval, resample
from .scale import Flags, Floats, Ints, Rating, centred, centred_errors, numbered, on_elo_scale
from .votes import Votes

MOST_MODELS = 1000
ROUNDS = 200
_ONE_QUESTION = "all its votes are on one question, so the rating holds for that question only"


def fit_bradley_terry(
    votes: Votes, *, weights: Floats | None = None, clusters: Sequence[str] | None = None, seed: int = 0
) -> list[Rating]:
    """Plain maximum likelihood wherever it exists, with bootstrap intervals that keep each cluster's votes together.

    It does not exist when some models never lose to the rest (Ford 1957). One virtual tie is then shared among
    each such model's one-sided meetings, and its rating carries a note. Models that never meet form separate pools.
    """
    size = len(votes.models)
    if size > MOST_MODELS:
        raise InputError(f"The votes name {size:,} models, past the limit of {MOST_MODELS:,}. Check the model columns.")
    weights = np.ones(votes.score.size) if weights is None else weights
    # A vote's cluster is its place in sorted order, so that the order of the file cannot change an interval.
    order = np.lexsort((weights, votes.score, votes.second, votes.first))
    unit, draws = resample(numbered(clusters)[1] if clusters else np.argsort(order), seed, ROUNDS)
    cells = np.append(votes.first * size + votes.second, votes.second * size + votes.first)
    shares = np.append(weights * votes.score, weights * (1 - votes.score))
    by_unit = coo_array((shares, (cells, np.tile(unit, 2))), shape=(size * size, draws.shape[1])).tocsr()
    wins = (by_unit @ np.ones(draws.shape[1])).reshape(size, size)

    met = wins + wins.T > 0
    pools = connected_components(met, directed=False)[1]
    circles = connected_components(wins > 0, connection="strong")[1]
    firm = _in_main_circle(circles, pools)
    strength, information = _maximise(_with_virtual_ties(wins, met), pools, np.zeros(size))
    resampled = np.array(
        [_maximise(_with_virtual_ties((by_unit @ draw).reshape(size, size), met), pools, strength)[0] for draw in draws]
    )
    estimate = centred(strength, pools, firm)
    errors = centred_errors(np.linalg.inv(information), pools, firm)
    notes = [None if firm[i] else _one_sided_note(wins, circles == circles[i]) for i in range(size)]
    counts = np.bincount(np.append(votes.first, votes.second))
    resampled = centred(resampled, pools, firm)
    if clusters:
        sizes = coo_array((np.ones(2 * unit.size), (np.append(votes.first, votes.second), np.tile(unit, 2)))).toarray()
        errors = np.maximum(errors, few_cluster_errors(resampled, sizes))
        notes = [
            note or (_ONE_QUESTION if alone else None)
            for note, alone in zip(notes, (sizes > 0).sum(1) == 1, strict=True)
        ]
    bounds = interval(estimate, resampled, errors)
    return on_elo_scale(votes.models, estimate, bounds, counts, pools, notes)


def _with_virtual_ties(wins: Floats, met: Flags) -> Floats:
    circles = connected_components(wins > 0, connection="strong")[1]
    one_sided = met & (circles[:, None] != circles)
    rivals = np.maximum(one_sided.sum(axis=1), 1)
    return wins + one_sided * 0.5 / np.maximum.outer(rivals, rivals)


def _maximise(wins: Floats, pools: Ints, start: Floats) -> tuple[Floats, Floats]:
    """Newton's method. Returns the log strengths, and the information with each pool's free level pinned."""
    games, pinned = wins + wins.T, pools[:, None] == pools

    def misfit(strength: Floats) -> float:
        return float(np.sum(wins * np.logaddexp(0, strength - strength[:, None])))

    strength = start
    for _ in range(200):
        chance = expit(strength[:, None] - strength)
        curvature = games * chance * chance.T
        information = np.diag(curvature.sum(axis=1)) - curvature + pinned
        step = np.linalg.solve(information, (wins - games * chance).sum(axis=1))
        step /= max(1.0, np.abs(step).max() / 4)
        while np.abs(step).max() > 0.25 and misfit(strength + step) > misfit(strength):
            step /= 2
        strength = strength + step
        if np.abs(step).max() < 1e-6:
            return strength, information
    raise ArithmeticError("the Bradley-Terry fit did not settle")


def _in_main_circle(circles: Ints, pools: Ints) -> Flags:
    """A circle is a set of models that each reach the others by a chain of wins. A pool's main one is its largest."""
    sizes = np.bincount(circles)[circles]
    firm = np.zeros(circles.size, bool)
    for pool in np.unique(pools):
        largest = (pools == pool) & (sizes == sizes[pools == pool].max())
        if np.unique(circles[largest]).size == 1:
            firm |= largest
    return firm


def _one_sided_note(wins: Floats, circle: Flags) -> str:
    beyond = "" if circle.sum() == 1 else f" outside a group of {circle.sum()}"
    if not wins[~circle][:, circle].any():
        return f"unbeaten{beyond}, so the data set no upper limit"
    if not wins[circle][:, ~circle].any():
        return f"winless{beyond}, so the data set no lower limit"
    return f"every meeting{beyond} was one-sided, so the data give its place but not its distance"
