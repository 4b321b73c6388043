"""Marginal maximum likelihood for P(success) = sigmoid(effect of the column + normal effect of the row).

After Bock and Lieberman (1970), with Newton steps on the observed information (Louis 1982).
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .scale import Floats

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
