"""One scale of ability that outlasts the items: curves are fitted to known abilities, and abilities to known curves.

`marks` has a row a model and a column an item. A cell is a share right, or NaN where there is no graded reply.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import expit, softmax

from .intervals import Estimate, Floats, critical
from .ratings.rasch import EXTREME_SCORE, fit_rasch
from .ratings.scale import CENTRE, ELO_PER_LOGIT

_FARTHEST = 40.0
_SLOPES = np.exp(np.linspace(-1.2, 1.2, 9))
_SLOPE_SPREAD = 0.35
_USUAL_SPREAD = 1.3
"""Of difficulties, in logits. It counts as `_PRIOR_ITEMS` items when their own spread is estimated."""
_PRIOR_ITEMS = 10
_STEPS = 30


@dataclass(frozen=True, slots=True)
class Curves:
    """P(right) = sigmoid(slope * (ability - difficulty)), for each item."""

    slope: Floats
    difficulty: Floats

    def chance(self, ability: ArrayLike) -> Floats:
        """The items run along a new last axis."""
        return expit(self.slope * (np.asarray(ability)[..., None] - self.difficulty))

    def take(self, places: ArrayLike) -> "Curves":
        return Curves(self.slope[np.asarray(places)], self.difficulty[np.asarray(places)])


def first_abilities(marks: Floats) -> Floats:
    """Starts a scale: Rasch abilities with the average model at zero. NaN for a model without a reply."""
    models, items = np.nonzero(~np.isnan(marks))
    answering = np.unique(models)
    abilities = np.full(len(marks), np.nan)
    abilities[answering] = 0.0
    if len(answering) > 1:
        for rating in fit_rasch(list(map(str, models)), list(map(str, items)), marks[models, items]).ratings:
            abilities[int(rating.model)] = (rating.rating - CENTRE) / ELO_PER_LOGIT
    return abilities


def calibrate(marks: Floats, abilities: Floats) -> Curves:
    """Each item's curve, given the abilities of the models that answered it.

    A few models say little about one item. So its difficulty has a normal prior, fitted to the whole set by EM, and
    its curve is the posterior's mean curve: the flatter, the less is known (MacKay's 1992 approximation).
    """
    marks, abilities = marks[~np.isnan(abilities)], abilities[~np.isnan(abilities)]
    right, wrong = np.nan_to_num(marks), np.nan_to_num(1 - marks)
    grid = np.linspace(abilities.min() - 7, abilities.max() + 7, 71)
    slope, difficulty = (axis.ravel() for axis in np.meshgrid(_SLOPES, grid))
    logits = slope * (abilities[:, None] - difficulty)
    evidence = -right.T @ np.logaddexp(0, -logits) - wrong.T @ np.logaddexp(0, logits)
    evidence -= (np.log(slope) / _SLOPE_SPREAD) ** 2 / 2
    # The slope is summed out first, which leaves EM a ninth of the work.
    joint = softmax(evidence, axis=1).reshape(-1, len(grid), len(_SLOPES))
    likelihood = joint.sum(axis=2)
    centre, spread = float(abilities.mean()), _USUAL_SPREAD
    posterior = likelihood
    for _ in range(_STEPS):
        posterior = likelihood * np.exp(-(((grid - centre) / spread) ** 2) / 2)
        posterior /= posterior.sum(axis=1, keepdims=True)
        weights = posterior.sum(axis=0)
        centre = (weights @ grid + 0.2 * abilities.mean()) / (len(posterior) + 0.2)
        squares = weights @ (grid - centre) ** 2 + _PRIOR_ITEMS * _USUAL_SPREAD**2
        spread = np.sqrt(squares / (len(posterior) + _PRIOR_ITEMS))
    steepness = posterior * (joint @ _SLOPES) / np.maximum(likelihood, np.finfo(float).tiny)
    slopes = steepness.sum(axis=1)
    middles = steepness @ grid / slopes
    doubt = np.sum(posterior * (grid - middles[:, None]) ** 2, axis=1)
    return _levelled(Curves(slopes / np.sqrt(1 + np.pi / 8 * slopes**2 * doubt), middles), marks, abilities)


def _levelled(curves: Curves, marks: Floats, abilities: Floats) -> Curves:
    """Shifted to expect as many right answers as there were, so that adding these items moves no model's rating."""
    graded = ~np.isnan(marks)
    if not 0 < (right := np.nansum(marks)) < graded.sum():
        return curves
    shift = _root(lambda by: curves.chance(abilities + by)[graded].sum() - right)
    return Curves(curves.slope, curves.difficulty - shift)


def ability_from(marks: Floats, curves: Curves) -> Estimate:
    """The ability at which the curves expect one model's score (true-score equating), with its 95% interval."""
    graded = np.flatnonzero(~np.isnan(marks))
    if not len(graded):
        return Estimate(None, None, None, 0)
    curves = curves.take(graded)
    score = np.clip(marks[graded].sum(), EXTREME_SCORE, len(graded) - EXTREME_SCORE)
    ability = _root(lambda at: curves.chance(at).sum() - score)
    variances = curves.chance(ability) * (1 - curves.chance(ability))
    reach = critical() * float(np.sqrt(variances.sum()) / (curves.slope @ variances))
    return Estimate(ability, ability - reach, ability + reach, len(graded))


def _root(rising: Callable[[float], float]) -> float:
    return cast(float, brentq(rising, -_FARTHEST, _FARTHEST, xtol=1e-9))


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
