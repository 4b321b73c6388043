"""The watch on 200 anchors, over many simulated months: how soon it flags a regression, and how often nothing.

Usage: python -m benchmarks.drift [--months 200]
"""

import argparse

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from benchwright.scoring.drift import CHANGED, NIGHTS_KEPT_APART, SECOND_LOOKS, SUSPECT, likeliest_shift

ANCHORS, NIGHTS, ABILITIES, REGRESSION = 200, 30, (-1.5, -0.5, 0.3, 1.0, 1.5), 0.10


def alarms(chances: np.ndarray, rng: np.random.Generator) -> list[int]:
    """The nights, from 0, on which a model with these chances on each night and anchor is flagged."""
    history, flagged = [], []

    def p_value(tonight: np.ndarray) -> float:
        shift = likeliest_shift(*np.array([*history, tonight]).transpose(1, 0, 2))
        return shift.p_value if shift else 1.0

    for night, chance in enumerate(chances):
        tonight = np.array([rng.binomial(1, chance), np.ones(ANCHORS, int)])
        if p_value(tonight) < SUSPECT:
            tonight += np.array([rng.binomial(SECOND_LOOKS, chance), np.full(ANCHORS, SECOND_LOOKS)])
            if p_value(tonight) < CHANGED:
                history.clear()
                flagged.append(night)
        history.append(tonight)
        if len(history) > NIGHTS_KEPT_APART:
            history[:2] = [history[0] + history[1]]
    return flagged


def month(rng: np.random.Generator) -> tuple[int, int | None]:
    """The false alarms among five models, and the nights that one model's regression took to be flagged."""
    difficulty, slope = rng.normal(0, 1.3, ANCHORS), rng.lognormal(0, 0.35, ANCHORS)
    victim, planted = rng.choice(ABILITIES), rng.integers(5, NIGHTS - 2)

    def chance(ability: float) -> np.ndarray:
        return expit(slope * (ability - difficulty))

    false, delay = 0, None
    for ability in ABILITIES:
        chances = np.tile(chance(ability), (NIGHTS, 1))
        if ability == victim:
            chances[planted:] = chance(
                brentq(lambda at: np.mean(chance(victim) - chance(at)) - REGRESSION, -20, victim)
            )
        flagged = alarms(chances, rng)
        true = [night for night in flagged if ability == victim and night >= planted][:1]
        false += len(flagged) - len(true)
        delay = true[0] - planted + 1 if true else delay
    return false, delay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=200)
    results = [month(np.random.default_rng(seed)) for seed in range(parser.parse_args().months)]
    false, delays = np.array(results, dtype=float).T
    print(f"Flagged on the first night {np.mean(delays == 1):.1%}, within two {np.mean(delays <= 2):.1%}")
    print(f"False alarms a month {false.mean():.3f}; months with more than one {np.mean(false > 1):.1%}")


if __name__ == "__main__":
    main()
