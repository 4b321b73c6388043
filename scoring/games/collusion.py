"""Finds pairs whose results on each other's challenges are out of character."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import ndtri

from ..ratings.scale import Floats
from .effects import player_effects
from .record import Record
from .solvers import recalibrated

FALSE_ALARMS = 0.04
"""The chance of flagging any pair at all among honest players. Three quarters of it go to the two-way test."""
LEAST_SHIFT = 0.04
NOISE = 0.3
CHARGE = 1.5
"""Points charged for a unit of surplus probability: a little over twice what that surplus earns."""
SHARPNESS_SPREAD = 0.5
"""How far proposers differ in how sharply their challenges sort the players, as a share of the average."""


@dataclass(frozen=True, slots=True)
class Pair:
    first: str
    second: str
    shift: float
    """The extra probability that they give the truth on each other's challenges: signalled if > 0, thrown if < 0."""
    z: float
    flagged: bool


def collusion(record: Record) -> list[Pair]:
    """Every pair that met. The worst is taken out before the rest are tested again, as it distorts their baselines."""
    flagged: list[Pair] = []
    while True:
        pairs = _test_pairs(record)
        worst = max((pair for pair in pairs if pair.flagged), key=lambda pair: abs(pair.z), default=None)
        if worst is None:
            return flagged + pairs
        flagged.append(worst)
        record = record.apart(worst.first, worst.second)


def _test_pairs(record: Record) -> list[Pair]:
    """Both ways together and each way alone, with a Bonferroni correction."""
    shift, errors = _surprises(recalibrated(record))
    z = shift / errors
    met = [(i, j) for i, j in combinations(range(len(record.players)), 2) if not np.isnan(z[i, j] + z[j, i])]
    pairs = []
    for i, j in met:
        tests = [((z[i, j] + z[j, i]) / np.sqrt(2), (shift[i, j] + shift[j, i]) / 2, 3 / 4)]
        tests += [(z[way], shift[way], 1 / 8) for way in ((i, j), (j, i))]
        tripped = [
            (score, size)
            for score, size, share in tests
            if abs(score) > -ndtri(share * FALSE_ALARMS / len(met) / 2) and abs(size) >= LEAST_SHIFT
        ]
        score, size = tripped[0] if tripped else tests[0][:2]
        pairs.append(Pair(record.players[i], record.players[j], float(size), float(score), bool(tripped)))
    return pairs


def mutual_charges(record: Record) -> Floats:
    """What each player pays for doing unusually well with a partner, on each other's challenges.

    Signalling too slight to flag would otherwise pay. An honest pair's surplus is positive half the time, so charging
    over twice its worth makes any added surplus a loss on average. What chance alone would cost is refunded.
    """
    shift, errors = _surprises(recalibrated(record))
    by_chance = np.hypot(errors, errors.T) / np.sqrt(2 * np.pi)
    surplus = np.nan_to_num(np.maximum(shift + shift.T, 0) - by_chance) / 2
    met = (record.proposer == np.arange(len(record.players))[:, None]).astype(float) @ ~np.isnan(record.on_truth)
    return CHARGE * (surplus * met).sum(axis=0) / np.maximum(met.sum(axis=0), 1)


def _surprises(record: Record) -> tuple[Floats, Floats]:
    """By proposer and solver: the result less what all other results predict, and its standard error."""
    size, on_truth = len(record.players), record.on_truth
    shift, errors = np.full((2, size, size), np.nan)
    for proposer in np.unique(record.proposer):
        own = record.proposer == proposer
        solvers = np.flatnonzero((~np.isnan(on_truth[own])).any(axis=0))
        solvers = solvers[(~np.isnan(on_truth[~own][:, solvers])).any(axis=0)]
        if solvers.size < 2:
            continue
        here, elsewhere = (player_effects(on_truth[rows][:, solvers], NOISE) for rows in (own, ~own))
        # The last two terms leave the proposer's sharpness and the solvers' common level free.
        sharpness = SHARPNESS_SPREAD**2 * np.outer(elsewhere.players, elsewhere.players)
        precision = np.linalg.inv(here.covariance + elsewhere.covariance + sharpness + 1)
        shift[proposer, solvers] = precision @ (here.players - elsewhere.players) / np.diag(precision)
        errors[proposer, solvers] = 1 / np.sqrt(np.diag(precision))
    return shift, errors
