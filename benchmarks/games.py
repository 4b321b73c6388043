"""The whole `play separation` command on simulated players: its time, and its ranking against their true abilities.

python -m benchmarks.games [--players 11 --games 10 --rounds 20 --seed 0]
"""

import argparse
import tempfile
import time

import numpy as np

from tests.support.players import roster
from tests.support.players_arena import arena_bench
from tests.support.players_game import spearman_with_truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"players": 11, "games": 10, "rounds": 20, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    players = roster(args.players, np.random.default_rng(args.seed))
    with tempfile.TemporaryDirectory() as folder, arena_bench(folder, players, arena={"seed": args.seed}) as bench:
        started = time.perf_counter()
        done = bench.cli("play", "separation", "--games", args.games, "--rounds", args.rounds)
        seconds = time.perf_counter() - started
        print(done.stderr, done.stdout, sep="\n")
        done.check_returncode()
        ratings = {row["model"]: row["rating"] for row in bench.sql("from ratings where method = 'separation'")}
    print(f"Simulated: {len(bench.provider.served):,} calls in {seconds:.0f} s")
    print(f"Spearman with the true abilities: {spearman_with_truth(players, ratings):.3f}")


if __name__ == "__main__":
    main()
