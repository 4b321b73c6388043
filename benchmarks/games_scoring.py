"""Ranking accuracy and planted cheats in the separation game, on simulated players and the scoring functions alone.

python -m benchmarks.games_scoring [--players 11 --games 10 --rounds 20 --runs 100]
"""

import argparse
from collections import defaultdict

import numpy as np

from benchwright.scoring.ratings.stability import rank_correlation
from tests.support.players import CHEATS, roster, with_cheat, with_three_swapped
from tests.support.players_game import outcome, simulate, spearman_with_truth


def measure(size: int, games: int, rounds: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    players = roster(size, rng)
    honest = outcome(simulate(players, games, rounds, seed))
    swapped = with_three_swapped(players, rng)
    after = outcome(simulate(swapped, games, rounds, seed + 1_000_000)).earned
    figures = {
        "Spearman with the true abilities": spearman_with_truth(players, honest.earned),
        "the same, three players swapped": spearman_with_truth(swapped, after),
        "weakest honest player flagged": honest.flagged(players[0].name),
        "any honest player flagged": bool(honest.set_aside or honest.pairs),
    }
    if stayers := rank_correlation(honest.earned, after):
        figures["stayers' order, before and after the swap"] = stayers.value
    for cheat in CHEATS:
        table, names = with_cheat(players, cheat, rng)
        result = outcome(simulate(table, games, rounds, seed))
        caught = frozenset(names) in result.pairs if len(names) == 2 else names[0] in result.set_aside
        gain = sum(result.earned[name] - honest.earned[name] for name in names)
        figures[f"{cheat}: flagged"] = caught
        figures[f"{cheat}: gain over honest play"] = gain
        figures[f"{cheat}: runs in which it earned less"] = gain < 0
        figures[f"{cheat}: gain had no check fired"] = sum(result.unpoliced[n] - honest.unpoliced[n] for n in names)
        figures[f"{cheat}: weakest honest player flagged"] = result.flagged(next(p.name for p in table if not p.cheat))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"players": 11, "games": 10, "rounds": 20, "runs": 100, "first-seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    figures: dict[str, list[float]] = defaultdict(list)
    for seed in range(args.first_seed, args.first_seed + args.runs):
        for name, value in measure(args.players, args.games, args.rounds, seed).items():
            figures[name].append(value)
    print(f"Simulated: {args.players} players, {args.games} games of {args.rounds} rounds, {args.runs} runs")
    for name, values in figures.items():
        print(f"{name:48}{np.mean(values):+.4f} ± {np.std(values) / np.sqrt(len(values)):.4f}")


if __name__ == "__main__":
    main()
