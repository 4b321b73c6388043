"""Placing a model with few questions, each batch chosen by the answers so far.

Fluid Benchmarking (arXiv 2509.11106) asks the most informative items. They all lie at one difficulty, and real models
differ elsewhere too. So items are drawn in proportion to the standard deviation of their outcome (Neyman 1934).
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from .intervals import Estimate, Floats, critical
from .linking import Curves

BATCH = 5
"""Questions that are asked at once."""
NO_BETTER = 0.9
"""With an `error_against_random` above this, random questions do about as well."""

_PRIOR_SPREAD = 2.5
_GOLDEN = (5**0.5 - 1) / 2
_STANDARD = np.linspace(-4, 4, 401)


class Placement:
    """What one model's answers so far say. `centre` is the average ability of the models that are known."""

    def __init__(self, curves: Curves, centre: float, *, seed: int = 0) -> None:
        self._curves, self._easiest_first = curves, np.argsort(curves.difficulty, kind="stable")
        self._offset = np.random.default_rng(seed).random()
        self._grid = centre + _PRIOR_SPREAD * _STANDARD
        self._log_posterior = -(_STANDARD**2) / 2
        self._asked = np.zeros(len(curves.slope), bool)
        self._marks = np.full(len(curves.slope), np.nan)

    def next_items(self, most: int) -> list[int]:
        """The places of up to `most` unasked items, spread evenly over the uncertainty that is left."""
        unasked = self._easiest_first[~self._asked[self._easiest_first]]
        if len(unasked) <= (count := min(most, BATCH)) or count < 1:
            return unasked[: max(count, 0)].tolist()
        chance = self._curves.take(unasked).chance(self._grid[self._log_posterior.argmax()])
        mass = np.cumsum(np.sqrt(chance * (1 - chance)) + 1e-9)
        self._offset = (self._offset + _GOLDEN) % 1
        return np.unique(unasked[np.searchsorted(mass, mass[-1] * (np.arange(count) + self._offset) / count)]).tolist()

    def learn(self, places: list[int], marks: Sequence[float | None]) -> None:
        """A mark of None, as for a failed call, uses its item up and tells nothing."""
        right = np.array(marks, dtype=float)
        self._asked[places], self._marks[places] = True, right
        chance = np.clip(self._curves.take(places).chance(self._grid), 1e-12, 1 - 1e-12)
        self._log_posterior += np.log(chance) @ np.nan_to_num(right) + np.log1p(-chance) @ np.nan_to_num(1 - right)

    @property
    def graded(self) -> int:
        return int(np.sum(~np.isnan(self._marks)))

    def ability(self) -> Estimate:
        mean, spread = self._moments(self._grid)
        return Estimate(mean, mean - critical() * spread, mean + critical() * spread, self.graded)

    def full_score(self) -> Estimate:
        """The share of all the items that the model would get right: its marks, and the curves for the rest."""
        mean, error = self._score()
        return Estimate(mean, max(0.0, mean - critical() * error), min(1.0, mean + critical() * error), self.graded)

    def error_against_random(self) -> float:
        """The full score's standard error, as a share of what as many random items would have left."""
        mean, error = self._score()
        random = np.sqrt(mean * (1 - mean) * (1 / self.graded - 1 / len(self._marks)))
        return float(error / random) if random > 0 else 0.0

    def _score(self) -> tuple[float, float]:
        chance = self._curves.take(np.flatnonzero(np.isnan(self._marks))).chance(self._grid)
        total = len(self._marks)
        mean, spread = self._moments((np.nansum(self._marks) + chance.sum(axis=1)) / total)
        luck, _ = self._moments(np.sum(chance * (1 - chance), axis=1) / total**2)
        return mean, float(np.sqrt(spread**2 + luck))

    def _moments(self, values: Floats) -> tuple[float, float]:
        weights = softmax(self._log_posterior)
        mean = weights @ values
        return float(mean), float(np.sqrt(weights @ (values - mean) ** 2))
