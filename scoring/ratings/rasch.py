"""Abilities and difficulties from right and wrong answers (Rasch 1960)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from ...schemas.errors import InputError
from ..intervals import critical
from .bootstrap import interval, shifts
from .scale import Floats, Rating, centred, centred_errors, numbered, on_elo_scale

TOLERANCE = 1e-6
MOST_STEPS = 200


@dataclass(frozen=True, slots=True)
class MarginalFit:
    columns: Floats
    covariance: Floats
    """Of the columns' effects."""
    influence: Floats
    """Each row's first-order pull on each column's effect."""
    rows: Floats
    """Each row's posterior mean."""
    row_errors: Floats
    spread: float
    """The standard deviation of the rows' effects."""
    log_likelihood: float


class _Likelihood:
    """Over the columns' effects followed by the log of the spread, which has a standard normal prior.

    The prior keeps the fit finite when one column's successes contain another's.
    """

    def __init__(self, successes: Floats, tries: Floats) -> None:
        totals = successes.sum(axis=1)
        # Rows with equal tries and equal totals share a posterior. A random projection finds them in one sort.
        signature = np.round(tries @ np.random.default_rng(0).random(tries.shape[1]) + totals, 10)
        _, first, self.pattern, self.count = np.unique(
            signature, return_index=True, return_inverse=True, return_counts=True
        )
        self.tries, self.totals, self.column_totals = tries[first], totals[first], successes.sum(axis=0)
        # Posteriors narrow with the root of a row's tries, and the grid has to resolve them.
        self.nodes = np.linspace(-6, 6, int(np.clip(15 * np.sqrt(self.tries.sum(axis=1).max()), 61, 1001)))
        self.log_mass = -(self.nodes**2) / 2 - np.log(np.exp(-(self.nodes**2) / 2).sum())

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The penalised log-likelihood, and each pattern's posterior over the nodes."""
        effects = np.exp(point[-1]) * self.nodes
        joint = np.outer(self.totals, effects) - self.tries @ np.logaddexp(0, point[:-1, None] + effects)
        joint += self.log_mass
        peak = joint.max(axis=1)
        # Subnormal numbers would make every later product many times slower.
        posterior = np.exp(np.maximum(joint - peak[:, None], -60))
        mass = posterior.sum(axis=1)
        value = self.column_totals @ point[:-1] + self.count @ (peak + np.log(mass)) - point[-1] ** 2 / 2
        return float(value), posterior / mass[:, None]

    def slopes(self, point: Floats, posterior: Floats) -> tuple[Floats, Floats, Floats]:
        """The gradient, the information, and each pattern's expected score less its own successes."""
        effects = np.exp(point[-1]) * self.nodes
        chance = expit(point[:-1, None] + effects)
        spread_score = effects * (self.totals[:, None] - self.tries @ chance)

        def moment(weights: Floats) -> Floats:
            return np.column_stack([-self.tries * (weights @ chance.T), (weights * spread_score).sum(axis=1)])

        expected = moment(posterior)
        gradient = self.count @ expected + np.append(self.column_totals, -point[-1])
        curvature = (self.tries.T * self.count) @ posterior * chance * (1 - chance)
        information = np.diag(np.append(curvature.sum(axis=1), curvature.sum(axis=0) @ effects**2 + 1))
        information[-1, :-1] = information[:-1, -1] = curvature @ effects
        # The scores' posterior covariance, through each posterior's first three orthonormal polynomials.
        previous, current = np.zeros_like(posterior), np.ones_like(posterior)
        for _ in range(3):
            raised = current * self.nodes
            for lower in (current, previous):
                raised -= lower * (posterior * raised * lower).sum(axis=1, keepdims=True)
            previous, current = current, raised / np.sqrt((posterior * raised**2).sum(axis=1, keepdims=True))
            loading = moment(posterior * current) * np.sqrt(self.count)[:, None]
            information -= loading.T @ loading
        return gradient, information, expected


def fit_marginal(successes: Floats, tries: Floats, spread: float | None = None) -> MarginalFit:
    """Fits tables of successes and tries. Every column needs some success and some failure."""
    likelihood = _Likelihood(successes, tries)
    share = successes.sum(axis=0) / tries.sum(axis=0)
    point = np.append(np.log(share / (1 - share)), np.log(spread or 1.0))
    value, posterior = likelihood.at(point)
    for _ in range(MOST_STEPS):
        gradient, information, expected = likelihood.slopes(point, posterior)
        covariance = _inverse(information, free_spread=spread is None)
        step = covariance @ gradient
        if step @ gradient < TOLERANCE**2 * max(1.0, abs(value)):
            break
        step /= max(1.0, np.abs(step).max() / 2, abs(step[-1]) * 2)
        while (trial := likelihood.at(point + step))[0] < value and np.abs(step).max() > TOLERANCE:
            step /= 2
        point, (value, posterior) = point + step, trial
        if np.abs(step).max() <= TOLERANCE:
            break
    else:
        raise ArithmeticError(f"the Rasch fit did not settle in {MOST_STEPS} steps")
    scores = expected[likelihood.pattern]
    scores[:, :-1] += successes
    effects = np.exp(point[-1]) * likelihood.nodes
    means = posterior @ effects
    return MarginalFit(
        columns=point[:-1],
        covariance=covariance[:-1, :-1],
        influence=scores @ covariance[:, :-1],
        rows=means[likelihood.pattern],
        row_errors=np.sqrt(np.maximum(posterior @ effects**2 - means**2, 0))[likelihood.pattern],
        spread=float(np.exp(point[-1])),
        log_likelihood=value + point[-1] ** 2 / 2,
    )


def _inverse(information: Floats, *, free_spread: bool) -> Floats:
    """Inverts by blocks. The likelihood is concave in the effects but not in the spread, so that part is floored."""
    covariance = np.zeros_like(information)
    covariance[:-1, :-1] = np.linalg.inv(information[:-1, :-1])
    if free_spread:
        direction = -covariance @ information[-1]
        direction[-1] = 1
        covariance += np.outer(direction, direction) / max(direction @ information @ direction, 1.0)
    return covariance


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
