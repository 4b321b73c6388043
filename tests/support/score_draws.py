"""Simulated scores whose true means are known, for checking intervals and tests."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from benchwright.scoring.comparisons import compare
from benchwright.scoring.intervals import mean_interval


@dataclass(frozen=True)
class Design:
    """Each seed has from one to `variants` items. They share its difficulty, and each model's knack for it."""

    seeds: int
    variants: int
    accuracy: float

    def draw(self, rng: np.random.Generator, gaps: list[float]) -> tuple[np.ndarray, np.ndarray]:
        """Right or wrong for each model and item, with each item's seed. A model's true mean is accuracy - gap."""
        seeds = np.repeat(np.arange(self.seeds), rng.integers(1, self.variants + 1, self.seeds))
        shared = rng.normal(size=self.seeds) * 0.4**0.5 + rng.normal(size=(len(gaps), self.seeds)) * 0.3**0.5
        luck = rng.normal(size=(len(gaps), len(seeds))) * 0.3**0.5
        bars = np.array([NormalDist().inv_cdf(self.accuracy - gap) for gap in gaps])
        return (shared[:, seeds] + luck < bars[:, None]).astype(float), seeds


def coverage(design: Design, trials: int, *, clustered: bool = True) -> tuple[float, float]:
    """How often the intervals hold a model's true accuracy, and a true gap of five points."""
    rng, held = np.random.default_rng(0), []
    for _ in range(trials):
        (a, b), seeds = design.draw(rng, [0, 0.05])
        clusters = seeds if clustered else None
        score, gap = mean_interval(a, clusters), compare([(a, b)], clusters, noticeable=0.03)[0].gap
        held.append((score.low <= design.accuracy <= score.high, gap.low <= 0.05 <= gap.high))
    return tuple(np.mean(held, axis=0))


def called_different(design: Design, trials: int, gaps: list[float]) -> float:
    """How often any pair of the models is called different."""
    rng, called = np.random.default_rng(1), 0
    for _ in range(trials):
        scores, seeds = design.draw(rng, gaps)
        pairs = [(a, b) for index, a in enumerate(scores) for b in scores[:index]]
        called += any(one.finding in ("measurable", "noticeable") for one in compare(pairs, seeds, noticeable=0.03))
    return called / trials
