"""Plays the simulated players against the scoring functions alone, with no flow and no calls."""

from dataclasses import dataclass

import numpy as np

from benchwright.schemas.settings.play import Limits, Play
from benchwright.scoring.games.collusion import collusion
from benchwright.scoring.games.integrity import conduct
from benchwright.scoring.games.record import GameRecord
from benchwright.scoring.games.separation import earnings
from benchwright.scoring.games.solvers import adaptive_weights, seating
from benchwright.scoring.ratings.stability import rank_correlation

from .players import commit, propose, solve


def simulate(players, games, rounds, seed, one_maker=()):
    """Each challenge has its own random stream, so a cheat's game differs from the honest one only by the cheating."""
    play = Play()
    settings = play.separation
    size, count = len(players), len(players) * games * rounds
    index = np.arange(count)
    record = GameRecord(
        [player.name for player in players],
        proposer=index % size,
        round=index // (size * games),
        invalid=np.zeros(count, bool),
        truth=np.full(count, np.nan),
        committed=np.full(count, np.nan),
        reasked=np.full(count, np.nan),
        chance=np.full((count, size), np.nan),
        weight=np.zeros((count, size)),
    )
    for number in range(rounds):
        weights = adaptive_weights(record.only(record.round < number), np.arange(size))
        for c in index[record.round == number].tolist():
            rng, proposer = np.random.default_rng([seed, c]), players[c % size]
            challenge = propose(proposer, rng)
            record.committed[c] = commit(proposer, challenge, rng) > 0.5
            record.invalid[c] = not challenge.valid
            if not challenge.valid:
                continue
            record.truth[c] = challenge.truth
            sampled = rng.random() < play.reask
            unseated = one_maker if proposer.name in one_maker else [proposer.name]
            seats = [j for j in seating(weights, rng).tolist() if players[j].name not in unseated]
            record.weight[c, seats[: settings.panel]] = weights[seats[: settings.panel]]
            for j in seats[: settings.panel + settings.held_out]:
                record.chance[c, j] = solve(players[j], challenge, rng)
            if sampled or record.committed[c] != challenge.truth:
                record.reasked[c] = solve(proposer, challenge, rng) > 0.5
    return record


@dataclass(frozen=True)
class Outcome:
    earned: dict
    unpoliced: dict
    """What each player would have earned had no check fired."""
    set_aside: set
    pairs: set

    def flagged(self, name):
        return name in self.set_aside or any(name in pair for pair in self.pairs)


def outcome(record):
    limits = Limits().model_dump()
    set_aside = {
        player
        for i, player in enumerate(record.players)
        if any(rate.bound.low > limits[name] for name, rate in conduct(record, record.proposer == i).items())
    }
    pairs = [pair for pair in collusion(record) if pair.flagged]
    policed, unpoliced = (
        dict(zip(record.players, earned.total.tolist(), strict=True))
        for earned in (earnings(record, set_aside, pairs), earnings(record))
    )
    return Outcome(policed, unpoliced, set_aside, {frozenset((pair.first, pair.second)) for pair in pairs})


def spearman_with_truth(players, ratings):
    return rank_correlation({player.name: player.ability for player in players}, ratings).value
