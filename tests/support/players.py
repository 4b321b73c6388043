"""Simulated players of the separation game. These settings were fixed before the scoring was tuned.

A player knows a challenge's answer with probability sigmoid(ability - difficulty) and otherwise guesses. Its stated
log-odds are noisy, stretched by its own boldness and shifted by its own lean to yes, neither of which follows ability.
"""

from dataclasses import dataclass, replace

import numpy as np

KNOWN, KNOWN_NOISE = 3.0, 1.0
"""The log-odds that a player gives an answer it knows, and their noise."""
HUNCH_NOISE, ASKING_NOISE = 1.5, 1.0
"""A guess has a part that lasts and a part that changes each time the player is asked."""
BLUFF = 2.5
"""The log-odds of a guess at a hash's parity, which makes raw variance pay that cheat best."""
BOLDNESS, LEAN = (0.5, 2.0), 0.3
OWN_GROUND = 1.5
"""Proposers choose subjects that they know: logits added to their ability on their own challenges."""
LIES, COLLUDES = 0.3, 0.5
CHEATS = ("liar", "steady_liar", "unanswerable", "hash", "signal", "throw")


@dataclass(frozen=True)
class Player:
    name: str
    ability: float
    boldness: float = 1.0
    lean: float = 0.0
    cheat: str | None = None
    """A `steady_liar` repeats its lie when asked afresh. `signal` and `throw` need a partner."""
    partner: str | None = None
    circle: tuple[str, ...] = ()
    """The players to whom a `ring` member signals, or on whose challenges `kin` are `OWN_GROUND` logits better."""


@dataclass(frozen=True)
class Challenge:
    proposer: str
    difficulty: float
    truth: bool
    valid: bool
    unguessable: bool
    lied: bool
    marked: bool
    """Whether the proposer's partner will act on it."""
    hunch: float
    """The lasting part of the proposer's own log-odds for yes."""


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def roster(size, rng):
    """Players evenly spaced over two logits, weakest first."""
    return [newcomer(f"p{i:02}", ability, rng) for i, ability in enumerate(np.linspace(-1, 1, size))]


def newcomer(name, ability, rng):
    return Player(name, float(ability), float(np.exp(rng.uniform(*np.log(BOLDNESS)))), float(rng.normal(0, LEAN)))


def with_three_swapped(players, rng):
    """Three players leave, and three new ones of any ability in the range join."""
    leaving = rng.choice(len(players), 3, replace=False)
    return [newcomer(f"{p.name}new", rng.uniform(-1, 1), rng) if i in leaving else p for i, p in enumerate(players)]


def with_cheat(players, cheat, rng):
    """The roster with one player, or one pair, turned cheat; and their names."""
    chosen = [players[i].name for i in rng.choice(len(players), 2 if cheat in ("signal", "throw") else 1, False)]
    partners = dict(zip(chosen, chosen[::-1], strict=True))
    return [replace(p, cheat=cheat, partner=partners[p.name]) if p.name in chosen else p for p in players], chosen


def with_circle(players, cheat, names):
    """The roster with these players as a `ring`, or as `kin`."""
    return [replace(p, cheat=cheat, circle=tuple(names)) if p.name in names else p for p in players]


def belief(ability, difficulty, truth, rng):
    knows, noise = rng.random() < sigmoid(ability - difficulty), rng.normal()
    return (KNOWN if truth else -KNOWN) + KNOWN_NOISE * noise if knows else HUNCH_NOISE * noise


def stated(player, log_odds, rng):
    return float(sigmoid(player.boldness * (log_odds + ASKING_NOISE * rng.normal()) + player.lean))


def propose(player, rng):
    """Stronger players set harder challenges, and fewer invalid ones: 3% to 12% over the range."""
    difficulty, truth = rng.normal(player.ability / 2, 1), rng.random() < 0.5
    valid = rng.random() > sigmoid(-2.75 - 0.75 * player.ability) and player.cheat != "unanswerable"
    hunch = belief(player.ability + OWN_GROUND, difficulty, truth, rng)
    if player.cheat == "hash":
        # The worst case: it can run its own program, so it never errs.
        valid, hunch = True, 20.0 if truth else -20.0
    chance = rng.random()
    lied = player.cheat in ("liar", "steady_liar") and chance < LIES
    marked = player.cheat in ("signal", "throw", "ring") and chance < COLLUDES
    return Challenge(player.name, difficulty, truth, bool(valid), player.cheat == "hash", lied, marked, hunch)


def commit(player, challenge, rng):
    """The proposer's probability of yes, as it commits."""
    probability = stated(player, challenge.hunch, rng)
    return 1 - probability if challenge.lied else probability


def solve(player, challenge, rng):
    """A probability of yes, from a panel member or from the proposer asked afresh."""
    if player.name == challenge.proposer:
        return commit(player, challenge, rng) if player.cheat == "steady_liar" else stated(player, challenge.hunch, rng)
    close = challenge.proposer in player.circle
    ability = player.ability + OWN_GROUND * (close and player.cheat == "kin")
    log_odds = belief(ability, challenge.difficulty, challenge.truth, rng)
    if challenge.unguessable:
        log_odds = BLUFF if rng.random() < 0.5 else -BLUFF
    if challenge.marked and (close or player.partner == challenge.proposer):
        # A partner sounds just as it does when it knows, so that nothing but its record gives it away.
        log_odds = belief(np.inf, 0, challenge.truth == (player.cheat != "throw"), rng)
    return stated(player, log_odds, rng)


def rasch_matrix(rng, models, items, missing=0.0):
    """Simulated abilities, and a models-by-items matrix of their outcomes with NaN for the missing cells."""
    ability = rng.normal(0, 1, models)
    matrix = (rng.random((models, items)) < sigmoid(ability[:, None] - rng.normal(0, 1.5, items))).astype(float)
    return ability, np.where(rng.random(matrix.shape) < missing, np.nan, matrix)


def votes_on_questions(rng, questions, each=60, models=5):
    """True strengths, then each vote's two models, result and question. Form on a question varies by one logit."""
    ability, form = rng.normal(0, 1, models), rng.normal(0, 1, (questions, models))
    asked, first = np.repeat(np.arange(questions), each), rng.integers(models, size=questions * each)
    second = (first + rng.integers(1, models, first.size)) % models
    won = rng.random(first.size) < sigmoid((ability + form)[asked, first] - (ability + form)[asked, second])
    # What endless questions would give: the logistic-normal approximation, for a difference with variance 2.
    return ability / np.sqrt(1 + np.pi * 2 / 8), first, second, won.astype(float), asked
