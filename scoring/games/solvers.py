"""Solvers' losses in the separation game, and the adaptive weights that follow from them."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtr

from ..ratings.scale import Floats, Ints
from .effects import Effects, player_effects
from .record import GameRecord

SUREST = 0.999
LOSS_NOISE = 0.25
SWEEPS = 10


def recalibrated(record: GameRecord) -> GameRecord:
    """The record with each player's log-odds stretched and shifted to fit the truth (Platt 1999).

    A raw Brier score mixes what a player knows with how boldly it speaks; this leaves the first. Each proposer has a
    stretch too, or unguessable challenges would flatten the curves of everyone but their author. Weak priors hold a
    short record near what was said, and no answer is ever reversed.
    """
    challenge, solver = np.nonzero(~np.isnan(record.on_truth))
    odds = logit(np.clip(record.chance[challenge, solver], 1 - SUREST, SUREST))
    truth, proposer, size = record.truth[challenge], record.proposer[challenge], len(record.players)
    boldness, sharpness, lean = np.zeros(size), np.ones(size), np.zeros(size)

    def fitted() -> Floats:
        return expit(boldness[solver] * sharpness[proposer] * odds + lean[solver])

    def step(values: Floats, owner: Ints, feature: Floats, *, prior: float, precision: float) -> Floats:
        chance = fitted()
        pull = np.bincount(owner, (truth - chance) * feature, size) + precision * (prior - values)
        return np.clip(pull / (np.bincount(owner, chance * (1 - chance) * feature**2, size) + precision), -0.5, 0.5)

    for _ in range(SWEEPS):
        boldness = np.maximum(boldness + step(boldness, solver, sharpness[proposer] * odds, prior=1, precision=1), 0)
        lean = lean + step(lean, solver, np.ones(odds.size), prior=0, precision=4)
        sharpness = np.maximum(sharpness + step(sharpness, proposer, boldness[solver] * odds, prior=1, precision=2), 0)
    chance = np.full_like(record.chance, np.nan)
    chance[challenge, solver] = fitted()
    return replace(record, chance=chance)


def skill(record: GameRecord) -> Effects:
    """How much less Brier loss each player had than the others, on the same challenges."""
    return player_effects(-((1 - record.on_truth) ** 2), LOSS_NOISE)


def adaptive_weights(record: GameRecord, playing: Ints) -> Floats:
    """A weight for each of the playing, averaging 1: half is even, and half follows the doubt about its place.

    That doubt is the expected number of rivals whose order against the player is wrong.
    """
    fit = skill(recalibrated(record))
    effects, covariance = fit.players[playing], fit.covariance[np.ix_(playing, playing)]
    variance = np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance
    swapped = ndtr(-np.abs(effects[:, None] - effects) / np.sqrt(np.maximum(variance, 1e-12)))
    doubt = swapped.sum(axis=1) - 0.5 + 1e-9
    return 0.5 + 0.5 * doubt / doubt.mean()


def seating(weights: Floats, rng: np.random.Generator) -> Ints:
    """An order in which to seat the players, drawn in proportion to weight (Efraimidis and Spirakis 2006)."""
    return np.argsort(rng.exponential(size=weights.size) / weights)
