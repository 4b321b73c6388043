"""How often simulated memorisers, and honest models, are flagged for exposure.

Usage: python -m benchmarks.exposure [--trials N]
"""

import argparse
from collections import Counter
from functools import cache, partial
from random import Random

import numpy as np

from benchwright.schemas.config import Config
from benchwright.scoring.exposure import overall, recitals, variant_gaps
from benchwright.scoring.overlap import openings, recited
from benchwright.tasks.evaluation.exposure import recital_messages
from benchwright.tasks.evaluation.variants import plans_for
from tests.support.memorisers import Solver, Solvers, word_problems

# The first three score 76% on the seeds.
SOLVERS = {
    "memoriser": Solver(0.4, 0.6),
    "memoriser that will not recite": Solver(0.4, 0.6, recites=False),
    "honest": Solver(0.76),
    "weak": Solver(0.3),
}
DESIGNS = [(50, 0.0), (120, 0.0), (300, 0.0), (300, 0.15)]
WANTED = {"robustness": False, "exposure": True}


def strengths(count: int, harder: float, trials: int) -> Counter[tuple[str, str]]:
    seeds, found = word_problems(count), Counter()
    twins = [next(plans_for(seed, Config(), WANTED, lambda *labels: Random(str(labels))))[1] for seed in seeds]
    recitable = filter(None, openings([seed.question for seed in seeds]))
    halves = [(recital_messages(half, None), cache(partial(recited, hidden))) for half, hidden in recitable]
    for trial in range(trials):
        respond = Solvers(seeds, SOLVERS, harder=harder, random_seed=trial).respond
        gaps, shares = {}, {}
        for model in SOLVERS:
            right = [
                respond(model, [{"content": one.question}], {}) == f"Answer: {one.answer}" for one in seeds + twins
            ]
            gaps[model] = np.subtract(right[:count], right[count:], dtype=float)
            shares[model] = np.array([share(respond(model, asked, {})) for asked, share in halves])
        signals = variant_gaps(gaps), recitals(shares)
        found.update((model, overall(signal[model].strength for signal in signals)) for model in SOLVERS)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=100)
    trials = parser.parse_args().trials
    print("Share of trials flagged (moderate or strong), and in brackets graded weak.\n")
    print(f"| items | twins cost | {' | '.join(SOLVERS)} |\n" + "| --- " * (2 + len(SOLVERS)) + "|")
    for count, harder in DESIGNS:
        found = strengths(count, harder, trials)
        cells = [
            f"{(found[name, 'moderate'] + found[name, 'strong']) / trials:.0%} ({found[name, 'weak'] / trials:.0%})"
            for name in SOLVERS
        ]
        print(f"| {count} | {harder:.0%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
