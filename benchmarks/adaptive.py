"""Adaptive against random questions on the HELM Lite matrices, with each tested model left out of the fit.

Usage: python -m benchmarks.adaptive FOLDER_OF_JBL_FILES
"""

import argparse
from pathlib import Path

import numpy as np
from scipy.stats import hypergeom

from benchwright.scoring.linking import Placement, calibrate, first_abilities
from tests.support.matrices import NAMES, read_matrix

QUESTIONS = 100
REPEATS = 10


def adaptive_errors(known: np.ndarray, tested: np.ndarray, repeats: int = 1) -> np.ndarray:
    """For each tested model, the error of its estimated full score and whether the interval holds the true one."""
    abilities = first_abilities(known)
    curves, results = calibrate(known, abilities), []
    for seed, marks in enumerate(np.repeat(tested, repeats, axis=0)):
        placement = Placement(curves, float(abilities.mean()), seed=seed)
        while places := placement.next_items(QUESTIONS - placement.graded):
            placement.learn(places, marks[places])
        score = placement.full_score()
        results.append((abs(score.value - marks.mean()), score.low <= marks.mean() <= score.high))
    return np.array(results)


def random_error(matrix: np.ndarray) -> float:
    """The exact mean error of the share right among random questions."""
    hits = np.arange(QUESTIONS + 1)
    chances = hypergeom.pmf(hits, matrix.shape[1], matrix.sum(axis=1, keepdims=True).astype(int), QUESTIONS)
    return float(np.mean(np.sum(chances * np.abs(hits / QUESTIONS - matrix.mean(axis=1, keepdims=True)), axis=1)))


def left_out(matrix: np.ndarray, folds: int) -> np.ndarray:
    fold = np.arange(len(matrix)) % folds
    return np.concatenate([adaptive_errors(matrix[fold != k], matrix[fold == k], REPEATS) for k in range(folds)])


def fitted_on(matrix: np.ndarray, models: int, draws: int) -> np.ndarray:
    orders = (np.random.default_rng(draw).permutation(len(matrix)) for draw in range(draws))
    return np.concatenate([adaptive_errors(matrix[order[:models]], matrix[order[models:]]) for order in orders])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="The folder of gsm.jbl and the others.")
    parser.add_argument("--draws", type=int, default=20, help="Random choices of the few models to fit on.")
    options = parser.parse_args()
    print(f"Mean error of the full score from {QUESTIONS} items, in points (how often the 95% interval holds it)")
    for name in NAMES:
        matrix = read_matrix(name, options.folder).astype(float)
        results = {"all others": left_out(matrix, len(matrix))}
        results |= {f"{count} models": fitted_on(matrix, count, options.draws) for count in (20, 10, 5, 3)}
        cells = [f"{fit} {100 * rows[:, 0].mean():.2f} ({rows[:, 1].mean():.0%})" for fit, rows in results.items()]
        print(f"{name}: random {100 * random_error(matrix):.2f}; fitted on {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
