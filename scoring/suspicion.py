"""How likely each item is to be broken, from the pattern of the models' answers and no labels.

As in Dawid and Skene (1979) the true answer is unknown, and the key is only one more witness to it. Each model finds
the truth as the Rasch model says, given its ability and the item's difficulty. An item can be broken in two ways,
taken to be equally common:

- its key is false, and the models' answers gather round another;
- it is ill-posed, which makes it look harder, by one standard deviation of the items' difficulties.

Models share their mistakes, so wrong answers are drawn from a Pólya urn, not independently: agreement on another
answer is evidence against the key only as far as it exceeds the usual herding. Abilities, herding and the share of
false keys are fitted to the answers themselves, by expectation-maximisation.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import lgamma, log
from typing import NamedTuple

import numpy as np

_PRIOR_ITEMS, _PRIOR_FALSE_KEYS = 50, 0.05
"""Imagined items that steady the fit of a small set. Published audits find about a tenth of a benchmark broken."""
_DIFFICULTIES = np.linspace(-8, 8, 21)
_DIFFICULTY_VARIANCE = 4.0
_ABILITY_VARIANCE = 9.0
_URNS = (0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 8.0, 16.0)
"""Concentrations to choose among: the lower, the more answers herd."""
_STRAY = 1 / 3
"""Where answers are not known, the chance that a wrong one matches a false key: as among four options."""
_STEPS = 80
_ABSENT, _FOUND, _MISSED, _OFF_KEY = range(4)
_KEY = 0


@dataclass(frozen=True)
class Pattern:
    """One item's key and what the models said."""

    key: str
    answers: Mapping[str, str | None]
    """Model to answer, spelt as `key` if right, and None if known only to be wrong. Lost responses are left out."""
    options: int | None = None
    """How many answers are possible; None if the item is open."""


@dataclass(frozen=True)
class Suspicion:
    """The chance that an item is broken, why, and the answer that the models point to, if there is one."""

    suspicion: float
    reason: str
    suggested_answer: str | None = None


class _Shape(NamedTuple):
    """A pattern with a number in place of each different answer."""

    given: tuple[int | None, ...]
    """For each model; None if it gave no answer."""
    options: int | None
    some_unknown: bool


class _Reading(NamedTuple):
    """An item as it looks if `truth` is its true answer. An item's first reading is that the key is true."""

    truth: int | None
    outcomes: tuple[int, ...]
    """For each model: it gave no answer, found the truth, missed it, or is known only not to have given the key."""
    herding: np.ndarray
    """For each of `_URNS`, the log chance that the answers other than the truth fall as they do."""


def suspicions(patterns: Sequence[Pattern]) -> list[Suspicion]:
    """One suspicion a pattern. The items are fitted together, so pass a whole set at once."""
    if not patterns:
        return []
    models = sorted({model for pattern in patterns for model in pattern.answers})
    # Many items' answers agree and differ in just the same way, and are fitted once.
    shapes = [_shape(pattern, models) for pattern in patterns]
    counts = Counter(shape for shape, _ in shapes)
    readings = [_readings(shape) for shape in counts]
    faults, abilities = _fit(readings, np.array(list(counts.values())))
    fitted = {
        shape: dict(zip((reading.truth for reading in own), chances.tolist(), strict=True))
        for shape, own, chances in zip(counts, readings, faults, strict=True)
    }
    ranked = [models[index] for index in np.argsort(-abilities, kind="stable")]
    return [
        _explain(pattern, spelt, fitted[shape], ranked)
        for pattern, (shape, spelt) in zip(patterns, shapes, strict=True)
    ]


def _shape(pattern: Pattern, models: Sequence[str]) -> tuple[_Shape, list[str | None]]:
    """Also the answers that its numbers stand for."""
    numbers: dict[str | None, int] = {pattern.key: _KEY}
    answers = pattern.answers
    given = tuple(numbers.setdefault(answers[model], len(numbers)) if model in answers else None for model in models)
    return _Shape(given, pattern.options, None in numbers), list(numbers)


@cache
def _urn(counts: tuple[int, ...], options: int | None, ways: int) -> np.ndarray:
    """The log chance of draws in groups of these sizes, times `ways`: Dirichlet-multinomial, or Ewens's if open."""
    chances = []
    for weight in _URNS:
        if options is None:
            groups = sum(log(weight) + lgamma(count) for count in counts)
        else:
            groups = sum(lgamma(weight / options + count) - lgamma(weight / options) for count in counts)
        chances.append(groups + lgamma(weight) - lgamma(weight + sum(counts)))
    return np.array(chances) + log(ways)


def _readings(shape: _Shape) -> list[_Reading]:
    def outcomes(answer: int | None, same: int = _FOUND, other: int = _MISSED) -> tuple[int, ...]:
        return tuple([_ABSENT if given is None else same if given == answer else other for given in shape.given])

    votes = Counter([_KEY, *(given for given in shape.given if given is not None)])
    if shape.some_unknown:
        strays = np.full(len(_URNS), (votes[_KEY] - 1) * log(_STRAY))
        return [_Reading(_KEY, outcomes(_KEY), 0 * strays), _Reading(None, outcomes(_KEY, _MISSED, _OFF_KEY), strays)]
    options = shape.options and max(shape.options, len(votes))

    def reading(truth: int | None, ways: int = 1) -> _Reading:
        others = tuple(sorted([count for answer, count in votes.items() if answer != truth]))
        return _Reading(truth, outcomes(truth), _urn(others, options and options - 1, ways))

    # The answers that nobody gave all fit alike, so they share one reading.
    unseen = options - len(votes) if options else 1
    return [reading(answer) for answer in votes] + ([reading(None, unseen)] if unseen else [])


def _fit(items: Sequence[Sequence[_Reading]], counts: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """For each reading of each item, the chance that it is the true one and the item broken; and the abilities.

    Each item stands for as many as `counts` says.
    """
    sizes = np.array([len(item) for item in items])
    starts = sizes.cumsum() - sizes
    false_key = np.array([place > 0 for item in items for place in range(len(item))])
    # Readings with the same outcomes have the same chances of each difficulty, so those are worked out once.
    numbered: dict[tuple[int, ...], int] = {}
    alike = np.array([numbered.setdefault(reading.outcomes, len(numbered)) for item in items for reading in item])
    outcomes = np.array(list(numbered), dtype=np.int8)
    found, missed, off_key = ((outcomes == code).astype(float) for code in (_FOUND, _MISSED, _OFF_KEY))
    herding = np.array([reading.herding for item in items for reading in item])

    abilities = np.log((counts @ found[alike[starts]] + 1) / (counts @ missed[alike[starts]] + 1))
    share, variance, urn = _PRIOR_FALSE_KEYS, _DIFFICULTY_VARIANCE, _URNS.index(2.0)
    weights = difficulty = np.zeros(0)
    for _ in range(_STEPS):
        solves = 1 / (1 + np.exp(_DIFFICULTIES - abilities[:, None]))
        avoids = 1 - _STRAY * (1 - solves)
        logs = found @ np.log(solves) + missed @ np.log1p(-solves) + off_key @ np.log(avoids)
        logs -= _DIFFICULTIES**2 / (2 * variance)
        peaks = logs.max(axis=1)
        difficulty = np.exp(logs - peaks[:, None])
        difficulty /= (sums := difficulty.sum(axis=1))[:, None]
        weights = (peaks + np.log(sums))[alike] + herding[:, urn] + np.where(false_key, log(share), log(1 - share))
        weights = np.exp(weights - np.maximum.reduceat(weights, starts).repeat(sizes))
        weights *= (counts / np.add.reduceat(weights, starts)).repeat(sizes)
        joint = difficulty * np.bincount(alike, weights)[:, None]

        total = counts.sum() + _PRIOR_ITEMS
        share = (weights @ false_key + _PRIOR_ITEMS * _PRIOR_FALSE_KEYS) / total
        variance = (joint.sum(axis=0) @ _DIFFICULTIES**2 + _PRIOR_ITEMS * _DIFFICULTY_VARIANCE) / total
        urn = np.argmax(weights @ herding)
        hits, misses, unknown = found.T @ joint, missed.T @ joint, off_key.T @ joint
        slope = (hits + unknown * solves / avoids - (hits + misses + unknown) * solves).sum(axis=1)
        curvature = ((hits + misses + unknown) * solves * (1 - solves)).sum(axis=1) + 1 / _ABILITY_VARIANCE
        abilities += np.clip((slope - abilities / _ABILITY_VARIANCE) / curvature, -1, 1)

    # The answers cannot tell ill-posed from hard, so this is Bayes's rule for two normals one deviation apart.
    odds = share / (1 - share) * np.exp(_DIFFICULTIES / variance**0.5 - 0.5)
    faults = weights * np.where(false_key, 1, (difficulty @ (odds / (1 + odds)))[alike])
    return np.split(faults / counts.repeat(sizes), starts[1:]), abilities


def _explain(
    pattern: Pattern, spelt: Sequence[str | None], faults: Mapping[int | None, float], ranked: Sequence[str]
) -> Suspicion:
    suspicion = min(sum(faults.values()), 1.0)
    answers = [pattern.answers[model] for model in ranked if model in pattern.answers]
    votes = Counter(answers)
    asked, right = len(answers), votes[pattern.key]
    if not asked:
        return Suspicion(suspicion, "no model gave a readable answer")
    if right == asked:
        # The fit can take a very weak model's assent as a bad sign, but agreement is never grounds for suspicion.
        return Suspicion(min(suspicion, _PRIOR_FALSE_KEYS), f"{asked} of {asked} models give the key")
    rivals = {spelt[truth]: fault for truth, fault in faults.items() if truth is not None and truth != _KEY}
    rival = max(rivals, key=rivals.__getitem__, default=None)
    if rival is not None and votes[rival] > max(right, 1):
        leader = ", the strongest among them," if answers[0] == rival and votes[rival] < asked else ""
        reason = f"{votes[rival]} of {asked} models{leader} answer {rival}; {right} give the key, {pattern.key}"
        return Suspicion(suspicion, reason, rival if rivals[rival] >= suspicion / 2 else None)
    reason = f"{asked - right} of {asked} models miss the key"
    if right and answers[0] != pattern.key:
        reason += ", the strongest among them"
    if len(rivals) > 1:
        reason += f", with {len(rivals)} different answers"
    return Suspicion(suspicion, reason)
