"""Compares players who met different questions."""

from dataclasses import dataclass

import numpy as np

from ..ratings.scale import Floats

PRIOR_ANSWERS = 4
RIDGE = 1e-6


@dataclass(frozen=True, slots=True)
class Effects:
    """The least-squares fit of value = effect of the question + effect of the player, with the players' mean at 0."""

    players: Floats
    covariance: Floats
    influence: Floats
    """Each question's first-order pull on each player's effect."""


def player_effects(values: Floats, noise: float, weights: Floats | None = None) -> Effects:
    """Fits a table of questions by players, with NaN where they did not meet. `weights` has one entry a question.

    `noise` is a value's usual standard deviation. It counts as a few answers, so a short record cannot look exact.
    A player who met nobody gets an effect of 0 and a vast variance.
    """
    met = ~np.isnan(values)
    weights = np.ones(len(values)) if weights is None else weights
    seats = np.maximum(met.sum(axis=1, keepdims=True), 1)

    def within_question(table: Floats) -> Floats:
        filled = np.where(met, table, 0)
        return (filled - filled.sum(axis=1, keepdims=True) / seats) * met

    weighted = met * weights[:, None]
    present = met.any(axis=0)
    normal = np.diag(weighted.sum(axis=0) + RIDGE) - (weighted / seats).T @ met
    # Adding and then removing the players' common level inverts the singular matrix on the rest of its space.
    level = np.outer(present, present) / max(present.sum(), 1)
    inverse = np.linalg.inv(normal + level) - level / (1 + RIDGE)
    players = inverse @ (weights @ within_question(values))
    residuals = within_question(values - players)
    freedom = max(weights @ (seats[:, 0] - 1) - present.sum() + 1, 0)
    variance = (weights @ (residuals**2).sum(axis=1) + PRIOR_ANSWERS * noise**2) / (freedom + PRIOR_ANSWERS)
    return Effects(players, inverse * variance, residuals * weights[:, None] @ inverse)
