"""Ratings in the separation game. The game follows SepaRank (arXiv 2607.07040); the formulas are this project's."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..ratings.bootstrap import interval, shifts
from ..ratings.scale import Flags, Floats, Ints, Rating, on_elo_scale, rank_without
from .collusion import Pair, mutual_charges
from .effects import PRIOR_ANSWERS, Effects
from .record import GameRecord
from .rewards import Rewards, rewards
from .solvers import recalibrated, skill

LOGITS_PER_POINT = 16
"""Near an even chance of knowing an answer, one logit of ability saves 1/16 of Brier loss."""
REWARD_NOISE = 0.06


@dataclass(frozen=True, slots=True)
class Earnings:
    """Points a challenge, one entry a player."""

    rewards: Rewards
    solver: Effects
    proposer: Effects
    charges: Floats
    answered: Ints
    proposed: Ints

    @property
    def total(self) -> Floats:
        return self.solver.players + self.proposer.players - self.charges


def earnings(record: GameRecord, set_aside: Collection[str] = (), colluders: Sequence[Pair] = ()) -> Earnings:
    """Set-aside players and colluders forfeit their rewards.

    A colluder's answers to its partner are void if they were too good, and stand if they were thrown.
    """
    size, charges = len(record.players), mutual_charges(record)
    for pair in colluders:
        if pair.shift > 0:
            record = record.apart(pair.first, pair.second)
    forfeits = np.isin(
        record.players, [*set_aside, *(name for pair in colluders for name in (pair.first, pair.second))]
    )
    due, lost = rewards(record), forfeits[record.proposer]
    due = replace(due, signed=np.where(lost, 0, due.signed), paid=np.where(lost, 0, due.paid))

    own = (record.proposer[:, None] == np.arange(size)) & due.counted[:, None]
    proposed = own.sum(axis=0)
    count = np.maximum(proposed, 1)
    residuals = own * (due.signed[:, None] - due.signed @ own / count)
    variance = ((residuals**2).sum(axis=0) + PRIOR_ANSWERS * REWARD_NOISE**2) / (count - 1 + PRIOR_ANSWERS)
    proposer = Effects(due.paid @ own / count, np.diag(variance / count), residuals / count)
    met = ~np.isnan(record.on_truth)
    answered = met[met.sum(axis=1) > 1].sum(axis=0)
    return Earnings(due, skill(recalibrated(record)), proposer, charges, answered, proposed)


def separation_ratings(
    players: Sequence[str],
    earned: Earnings,
    *,
    set_aside: Collection[str] = (),
    notes: Mapping[str, str],
    seed: int = 0,
) -> dict[str, list[Rating]]:
    """The combined `separation` rating and its two parts. A set-aside player keeps a rating but takes no rank."""
    solver, proposer = earned.solver, earned.proposer
    combined = Effects(
        earned.total,
        solver.covariance + proposer.covariance,
        solver.influence + proposer.influence,
    )

    def rate(fit: Effects, rated: Flags, counts: Ints) -> list[Rating]:
        if not rated.any():
            return []
        names = [player for player, kept in zip(players, rated, strict=True) if kept]
        centring = LOGITS_PER_POINT * (np.eye(len(names)) - 1 / len(names))
        logits = fit.players[rated] @ centring
        errors = np.sqrt(np.maximum(np.diag(centring @ fit.covariance[np.ix_(rated, rated)] @ centring), 0))
        moved = shifts(fit.influence[:, rated] @ centring, np.arange(len(fit.influence)), seed)
        bounds = interval(logits, logits + moved, errors)
        ratings = on_elo_scale(names, logits, bounds, counts[rated], notes=[notes.get(name) for name in names])
        return rank_without(ratings, set_aside)

    solved, proposed = earned.answered > 0, earned.proposed > 0
    return {
        "separation": rate(combined, solved & proposed, earned.answered + earned.proposed),
        "solver": rate(solver, solved, earned.answered),
        "proposer": rate(proposer, proposed, earned.proposed),
    }
