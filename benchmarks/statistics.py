"""Coverage, false alarms and power of the intervals and comparisons, on simulated scores.

Usage: python -m benchmarks.statistics [--trials N]
"""

import argparse

import numpy as np

from benchwright.scoring.comparisons import compare
from benchwright.scoring.metrics import change_metrics, difficulty, separability, set_metrics
from tests.support.score_draws import Design, called_different, coverage

DESIGNS = [
    Design(15, 8, 0.6),
    Design(30, 8, 0.6),
    Design(30, 8, 0.9),
    Design(100, 1, 0.6),
    Design(100, 8, 0.6),
    Design(100, 8, 0.95),
    Design(1000, 8, 0.6),
]
POOLS = {"spread over 40 points": np.linspace(0, 0.4, 6), "equal": np.zeros(6)}


def power(design: Design, trials: int) -> float:
    """How often a true gap of the size reported as detectable is found."""
    rng = np.random.default_rng(2)
    draws = (design.draw(rng, [0, 0.05]) for _ in range(100))
    gap = np.mean([compare([(a, b)], seeds, noticeable=0.03)[0].detectable for (a, b), seeds in draws])
    return called_different(design, trials, [0, float(gap)])


def rare_flips(trials: int) -> float:
    """Coverage of a gap that comes from one seed in twenty, on which one model alone gets every variant right."""
    rng, held = np.random.default_rng(4), 0
    for _ in range(trials):
        seeds = np.repeat(np.arange(50), rng.integers(1, 9, 50))
        a, b = np.where((rng.random(50) < 0.05)[seeds], [[1], [0]], rng.random((2, len(seeds))) < 0.9)
        gap = compare([(a, b)], seeds, noticeable=0.03)[0].gap
        held += gap.low <= 0.05 <= gap.high
    return held / trials


def metric_coverage(gaps: np.ndarray, trials: int) -> dict[str, float]:
    """Six models on 200 seeds, each scored on a random half of them, before and after a drop of 15 points."""
    rng, design = np.random.default_rng(3), Design(200, 1, 0.8)
    true = design.accuracy - gaps
    truths = {"difficulty": difficulty(true), "separability": separability(true), "mean_accuracy": true.mean()}
    changes = {"difficulty": 0.15, "separability": 0.0, "mean_accuracy": -0.15, "drop_evenness": 1.0}
    held = []
    for trial in range(trials):
        scores, _ = design.draw(rng, [*gaps, *(gaps + 0.15)])
        before, after = np.where(rng.random((6, design.seeds)) < 0.5, scores.reshape(2, 6, -1), np.nan)
        level, change = set_metrics(before, seed=trial), change_metrics(before, after, seed=trial)
        pairs = [(level[name], truths[name]) for name in truths] + [(change[name], changes[name]) for name in changes]
        held.append([estimate.low - 1e-9 <= truth <= estimate.high + 1e-9 for estimate, truth in pairs])
    return dict(zip([*truths, *(f"change: {name}" for name in changes)], np.mean(held, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    trials = parser.parse_args().trials
    print("| seeds | items a seed | accuracy | score covered | gap covered | score, unclustered ", end="")
    print("| 2 equal models differ | any of 4 differ | power |\n" + "| --- " * 9 + "|")
    for design in DESIGNS:
        shares = [
            *coverage(design, trials),
            coverage(design, trials // 4, clustered=False)[0],
            called_different(design, trials, [0, 0]),
            called_different(design, trials // 2, [0] * 4),
            power(design, trials // 2),
        ]
        cells = " | ".join(f"{share:.1%}" for share in shares)
        print(f"| {design.seeds} | 1 to {design.variants} | {design.accuracy:.0%} | {cells} |", flush=True)
    print(f"\nA gap that rests on a few of 50 seeds is covered {rare_flips(trials):.1%} of the time.")
    for name, gaps in POOLS.items():
        shares = metric_coverage(gaps, trials // 4)
        print(f"\nSix models, {name}: " + ", ".join(f"{metric} {share:.1%}" for metric, share in shares.items()))


if __name__ == "__main__":
    main()
