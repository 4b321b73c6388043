"""Replays selection on real right-or-wrong matrices of 83 models.

Items are dealt into groups of five, each standing for one seed's candidates. Six models choose one item a group, and
the other 77 score the choice. Usage: python -m benchmarks.selection_replay FOLDER_OF_JBL_FILES
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchwright.scoring.selection import merit, next_probes, published_loss
from tests.support.matrices import NAMES, read_matrix

GROUP = 5
CHOOSERS = 6

Group = dict[str, dict[str, bool]]
"""Candidate to model to correct: what a probe would find."""
Rule = Callable[[Group, list[str], dict[str, float]], tuple[str, int]]
"""Picks a candidate, given the panel and its strength, and says how many probes it bought."""


def random_pick(group: Group, panel: list[str], strength: dict[str, float]) -> tuple[str, int]:
    return next(iter(group)), 0


def published(group: Group, panel: list[str], strength: dict[str, float]) -> tuple[str, int]:
    """ArenaBencher: the highest mean loss on three of the six."""
    drawn = panel[:3]
    best = max(group, key=lambda candidate: published_loss({model: group[candidate][model] for model in drawn}))
    return best, len(group) * len(drawn)


def shipped(group: Group, panel: list[str], strength: dict[str, float]) -> tuple[str, int]:
    results: dict[str, dict[str, bool | None]] = {candidate: {} for candidate in group}
    while probes := next_probes(results, panel, strength):
        for candidate, model in probes:
            results[candidate][model] = group[candidate][model]
    best = max(results, key=lambda candidate: merit(results[candidate], panel, strength))
    return best, sum(map(len, results.values()))


def shipped_rotating(group: Group, panel: list[str], strength: dict[str, float]) -> tuple[str, int]:
    return shipped(group, panel[:3], strength)


RULES: dict[str, Rule] = {
    "random pick": random_pick,
    "published rule": published,
    "Benchwright": shipped,
    "Benchwright, 3 of 6 a seed": shipped_rotating,
}


def replay(matrix: np.ndarray, rule: Rule, random_seed: int) -> tuple[float, float, float, float]:
    """Held-out difficulty, separability and unevenness of the drops, and probes a candidate, for one deal."""
    random = np.random.default_rng(random_seed)
    models = random.permutation(len(matrix))
    choosers, held_out = matrix[models[:CHOOSERS]], matrix[models[CHOOSERS:]]
    items = random.permutation(matrix.shape[1])
    groups = items[: len(items) // GROUP * GROUP].reshape(-1, GROUP)
    names = [f"m{index}" for index in range(CHOOSERS)]
    # A real run knows each model's accuracy on its seeds and no more; one item a group plays the seed.
    seeds = groups[:, -1]
    strength = dict(zip(names, choosers[:, seeds].mean(axis=1).tolist(), strict=True))
    answers = [dict(zip(names, column, strict=True)) for column in choosers.T.tolist()]
    picks, probes = [], 0
    for group in groups.tolist():
        panel = [names[index] for index in random.permutation(CHOOSERS)]
        best, bought = rule({str(item): answers[item] for item in group}, panel, strength)
        picks.append(int(best))
        probes += bought
    accuracy = held_out[:, picks].mean(axis=1)
    drop = held_out.mean(axis=1) - accuracy
    return 1 - accuracy.max(), _deviation(accuracy), _deviation(drop), probes / groups.size


def _deviation(values: np.ndarray) -> float:
    return float(np.abs(values - values.mean()).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--deals", type=int, default=200, help="random groupings and splits")
    arguments = parser.parse_args()
    print("| matrix | rule | difficulty | separability | unevenness of drops | probes a candidate |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in NAMES:
        matrix = read_matrix(name, arguments.folder)
        for label, rule in RULES.items():
            figures = np.array([replay(matrix, rule, deal) for deal in range(arguments.deals)])
            mean, error = figures.mean(axis=0), figures.std(axis=0) / arguments.deals**0.5
            print(
                f"| {name} | {label} | {mean[0]:.3f} ± {error[0]:.3f} | {mean[1]:.4f} ± {error[1]:.4f} "
                f"| {mean[2]:.3f} | {mean[3]:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
