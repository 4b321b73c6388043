"""Pairwise votes, and weights for the judges who cast them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .scale import Floats, Ints, numbered

LEAST_WEIGHT = 1e-3
"""Relative to the best judge. Above zero, so that a model seen only by a poor judge still gets a rating."""
PRIOR_VOTES = 20


@dataclass(frozen=True, slots=True)
class Votes:
    """One entry a vote. `score` is the first model's share of the win: 1, 0.5 or 0."""

    models: list[str]
    first: Ints
    second: Ints
    score: Floats

    @classmethod
    def of(cls, first: Sequence[str], second: Sequence[str], score: ArrayLike) -> Self:
        models, index = numbered([*first, *second])
        return cls(models, index[: len(first)], index[len(first) :], np.asarray(score, dtype=float))


@dataclass(frozen=True, slots=True)
class Consensus:
    judges: dict[str, float]
    """Each judge's weight; they sum to 1."""
    votes: Floats
    """Each vote's weight, at most 1."""
    rule: str


def win_rates(votes: Votes, weights: Floats | None = None) -> dict[str, float]:
    """Each model's share of its battles, with a tie as half."""
    weights = np.ones(votes.score.size) if weights is None else weights
    won, played = _tally(votes, np.zeros_like(votes.first), 1, weights)
    return dict(zip(votes.models, (won[0] / played[0]).tolist(), strict=True))


def peer_consensus(votes: Votes, judges: Sequence[str]) -> Consensus:
    """Iterates judges' weights to a fixed point.

    Where every judge is also a contestant, a weight is the judge's own weighted win rate, stretched so that the
    worst has none (peer rank: Li, Patel and Du 2023). Otherwise it is how far the judge's votes follow the other
    judges' weighted win rates, drawn towards the average for a judge with few votes.
    """
    names, judge = numbered(judges)
    won, played = _tally(votes, judge, len(names), np.ones(judge.size))
    place = {model: i for i, model in enumerate(votes.models)}
    peers = [place[name] for name in names] if place.keys() >= set(names) else None
    cast = np.bincount(judge)

    def by_standing(weights: Floats) -> Floats:
        standing = (weights @ won / (weights @ played))[peers]
        return standing - standing.min()

    def by_agreement(weights: Floats) -> Floats:
        def others_rate(model: Ints) -> Floats:
            own_won, own_played = weights[judge] * won[judge, model], weights[judge] * played[judge, model]
            return ((weights @ won)[model] - own_won + 0.5) / ((weights @ played)[model] - own_played + 1)

        agrees = (2 * votes.score - 1) * (others_rate(votes.first) - others_rate(votes.second))
        return (np.bincount(judge, agrees) + PRIOR_VOTES * agrees.mean()) / (cast + PRIOR_VOTES)

    weights = np.ones(len(names))
    for _ in range(200):
        # Half steps, because whole ones can swap two judges back and forth for ever.
        step = (relative_weights(by_standing(weights) if peers else by_agreement(weights)) - weights) / 2
        weights += step
        if np.abs(step).max() < 1e-9:
            break
    shares = dict(zip(names, (weights / weights.sum()).tolist(), strict=True))
    return Consensus(shares, weights[judge] / weights.max(), "standing" if peers else "agreement")


def relative_weights(merit: Floats) -> Floats:
    """Weights in proportion to merit, with the best at 1. Where nobody has merit, all are equal."""
    return np.maximum(merit / merit.max(), LEAST_WEIGHT) if merit.max() > 1e-12 else np.ones(merit.size)


def _tally(votes: Votes, judge: Ints, judges: int, weights: Floats) -> tuple[Floats, Floats]:
    """Wins and battles, by judge and model."""
    size = len(votes.models)
    cell = np.tile(judge, 2) * size + np.append(votes.first, votes.second)
    both = np.tile(weights, 2)
    won = np.bincount(cell, both * np.append(votes.score, 1 - votes.score), judges * size)
    played = np.bincount(cell, both, judges * size)
    return won.reshape(judges, size).astype(float), played.reshape(judges, size).astype(float)
