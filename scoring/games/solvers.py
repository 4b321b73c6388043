"""Solvers' losses in the separation game, and the adaptive weights that follow from them."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logit, ndtr

from ..ratings.scale import Floats, Ints
from .effects import Effects, player_effects
from .record import Record

SUREST = 0.999
LOSS_NOISE = 0.25


def recalibrated(record: Record) -> Record:
    """The record with each player's log-odds stretched and shifted to fit the truth (Platt 1999).

    A raw Brier score mixes what a player knows with how boldly it speaks; this leaves the first. A weak prior holds
    a short record near what was said, and no player's answers are ever reversed.
    """
    answered = ~np.isnan(record.on_truth)
    odds = np.where(answered, logit(np.clip(record.chance, 1 - SUREST, SUREST)), 0)
    truth = np.nan_to_num(record.truth)[:, None]
    stretch, shift = np.zeros((2, len(record.players)))
    for _ in range(50):
        fitted = expit(stretch * odds + shift)
        miss, curve = (truth - fitted) * answered, fitted * (1 - fitted) * answered
        pull, push = (miss * odds).sum(axis=0) + 1 - stretch, miss.sum(axis=0) - 4 * shift
        a, b, c = (curve * odds**2).sum(axis=0) + 1, (curve * odds).sum(axis=0), curve.sum(axis=0) + 4
        step = np.clip((c * pull - b * push) / (a * c - b * b), -stretch, 1)
        stretch, shift = stretch + step, shift + (drift := (push - b * step) / c)
        if max(np.abs(step).max(), np.abs(drift).max()) < 1e-6:
            break
    return replace(record, chance=np.where(answered, expit(stretch * odds + shift), np.nan))


def skill(record: Record) -> Effects:
    """How much less Brier loss each player had than the others, on the same challenges."""
    return player_effects(-((1 - record.on_truth) ** 2), LOSS_NOISE)


def adaptive_weights(record: Record, playing: Ints) -> Floats:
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
