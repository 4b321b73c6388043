"""Finds pairs and larger groups whose results on each other's challenges are out of character."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from scipy.special import ndtri

from ..ratings.scale import Floats, Ints
from .effects import player_effects
from .record import GameRecord
from .solvers import recalibrated

FALSE_ALARMS = 0.04
"""The chance of flagging any pair at all among honest players. Three quarters of it go to the two-way test."""
GROUP_FALSE_ALARMS = 0.01
"""The same for any group of three or more."""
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


def collusion(record: GameRecord) -> list[Pair]:
    """Every pair that met. A flagged group shows as all of its pairs.

    The worst pair or group is taken out before the rest are tested again, as it distorts their baselines.
    """
    flagged: dict[tuple[str, str], Pair] = {}
    while True:
        pairs = _test_pairs(record)
        suspects = [*([pair] for pair in pairs if pair.flagged), *filter(None, [_worst_group(record)])]
        worst = max(suspects, key=lambda group: abs(group[0].z), default=[])
        found = [pair for pair in worst if (pair.first, pair.second) not in flagged]
        if not found:
            return [*flagged.values(), *pairs]
        for pair in found:
            flagged[pair.first, pair.second] = pair
            record = record.apart(pair.first, pair.second)


def _worst_group(record: GameRecord) -> list[Pair]:
    """The pairs of the group that does best on its own members' challenges, if chance cannot explain it."""
    record, size = recalibrated(record), len(record.players)
    shift, errors = _surprises(record)
    links = np.nan_to_num(shift / errors)
    links = (links + links.T) / np.sqrt(2)
    # A group of over half the players is the mirror image of the rest.
    sizes, found = range(3, size // 2 + 1), []
    for group in _likely_groups(links, size // 2):
        # Each member must have a part in it, or a guilty pair would bring a third player under suspicion.
        if links[np.ix_(group, group)].sum(axis=1).min() / np.sqrt(len(group) - 1) < -ndtri(0.05):
            continue
        solvers, gaps, precision = _contrast(record, group)
        members = np.isin(solvers, group)
        if 0 < members.sum() < solvers.size:
            information = members @ precision @ members
            gain = float(members @ precision @ gaps / information)
            z = gain * float(np.sqrt(information))
            if z > -ndtri(GROUP_FALSE_ALARMS / len(sizes) / comb(size, len(group))) and gain >= LEAST_SHIFT:
                found.append((z, gain, group))
    if not found:
        return []
    z, gain, group = max(found)
    return [Pair(record.players[i], record.players[j], gain, z, True) for i, j in combinations(group, 2)]


def _likely_groups(links: Floats, largest: int) -> set[tuple[int, ...]]:
    """Each player with its closest partner, grown one player at a time. There are too many groups to try them all."""
    groups = set()
    for first in range(len(links)):
        group = [first]
        while len(group) < largest:
            closeness = links[group].sum(axis=0)
            closeness[group] = -np.inf
            group.append(int(closeness.argmax()))
            if len(group) > 2:
                groups.add(tuple(sorted(group)))
    return groups


def _test_pairs(record: GameRecord) -> list[Pair]:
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


def mutual_charges(record: GameRecord) -> Floats:
    """What each player pays for doing unusually well with a partner, on each other's challenges.

    Signalling too slight to flag would otherwise pay. An honest pair's surplus is positive half the time, so charging
    over twice its worth makes any added surplus a loss on average. What chance alone would cost is refunded.
    """
    shift, errors = _surprises(recalibrated(record))
    by_chance = np.hypot(errors, errors.T) / np.sqrt(2 * np.pi)
    surplus = np.nan_to_num(np.maximum(shift + shift.T, 0) - by_chance) / 2
    met = (record.proposer == np.arange(len(record.players))[:, None]).astype(float) @ ~np.isnan(record.on_truth)
    return CHARGE * (surplus * met).sum(axis=0) / np.maximum(met.sum(axis=0), 1)


def _surprises(record: GameRecord) -> tuple[Floats, Floats]:
    """By proposer and solver: the result less what all other results predict, and its standard error."""
    shift, errors = np.full((2, len(record.players), len(record.players)), np.nan)
    for proposer in np.unique(record.proposer):
        solvers, gaps, precision = _contrast(record, (proposer,))
        shift[proposer, solvers] = precision @ gaps / np.diag(precision)
        errors[proposer, solvers] = 1 / np.sqrt(np.diag(precision))
    return shift, errors


def _contrast(record: GameRecord, proposers: tuple[int, ...]) -> tuple[Ints, Floats, Floats]:
    """The solvers, how much better each did on these proposers' challenges than on the rest, and the precision."""
    own, on_truth = np.isin(record.proposer, proposers), record.on_truth
    met = ~np.isnan(on_truth)
    solvers = np.flatnonzero(met[own].any(axis=0) & met[~own].any(axis=0))
    if solvers.size < 2:
        return solvers[:0], np.empty(0), np.empty((0, 0))
    here, elsewhere = (player_effects(on_truth[rows][:, solvers], NOISE) for rows in (own, ~own))
    # The last two terms leave the proposers' sharpness and the solvers' common level free.
    sharpness = SHARPNESS_SPREAD**2 / len(proposers) * np.outer(elsewhere.players, elsewhere.players)
    precision = np.linalg.inv(here.covariance + elsewhere.covariance + sharpness + 1)
    return solvers, here.players - elsewhere.players, precision
