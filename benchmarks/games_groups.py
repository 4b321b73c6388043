"""What three simulated players gain by signalling to each other, or by being better on each other's challenges.

python -m benchmarks.games_groups [--players 7 --games 1 --rounds 10 --runs 100]
"""

import argparse
from collections import defaultdict

import numpy as np

from benchwright.scoring.games.separation import LOGITS_PER_POINT
from benchwright.scoring.ratings.scale import ELO_PER_LOGIT
from tests.support.players import roster, with_circle
from tests.support.players_game import Outcome, outcome, simulate


def measure(size: int, games: int, rounds: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    players = roster(size, rng)
    three = [players[i].name for i in rng.choice(size, 3, replace=False)]

    def rating(result: Outcome) -> float:
        lead = np.mean([result.earned[name] for name in three]) - np.mean(list(result.earned.values()))
        return float(lead * LOGITS_PER_POINT * ELO_PER_LOGIT)

    figures = {}
    for makers, one_maker in {"makers unknown": (), "one known maker": three}.items():
        honest = outcome(simulate(players, games, rounds, seed, one_maker))
        figures[f"{makers}, honest: anyone flagged"] = bool(honest.pairs)
        for cheat in ("ring", "kin"):
            result = outcome(simulate(with_circle(players, cheat, three), games, rounds, seed, one_maker))
            figures[f"{makers}, {cheat}: Elo gained by each"] = rating(result) - rating(honest)
            figures[f"{makers}, {cheat}: flagged"] = any(pair <= set(three) for pair in result.pairs)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"players": 7, "games": 1, "rounds": 10, "runs": 100}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(args.runs):
        for name, value in measure(args.players, args.games, args.rounds, seed).items():
            figures[name].append(value)
    print(f"Simulated: {args.players} players, {args.games} games of {args.rounds} rounds, {args.runs} runs")
    for name, values in figures.items():
        print(f"{name:48}{np.mean(values):+.2f} ± {np.std(values) / np.sqrt(len(values)):.2f}")


if __name__ == "__main__":
    main()
