"""Speed of the Rasch fit, coverage of the ratings' intervals in simulation, and the published figures.

python -m benchmarks.ratings DATA_FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchwright.scoring.ratings.bradley_terry import fit_bradley_terry
from benchwright.scoring.ratings.rasch import fit_rasch
from benchwright.scoring.ratings.scale import CENTRE, ELO_PER_LOGIT, Rating
from benchwright.scoring.ratings.votes import Votes, peer_consensus, win_rates
from tests.support import players_public as public
from tests.support.matrices import read_matrix
from tests.support.players import rasch_matrix, sigmoid, votes_on_questions


def covered(ratings: list[Rating], ability: np.ndarray) -> float:
    truth = CENTRE + ELO_PER_LOGIT * (ability - ability.mean())
    return float(np.mean([r.low <= truth[int(r.model[1:])] <= r.high for r in ratings]))


def published(data: Path) -> None:
    fit = fit_rasch(*public.responses_of(public.lsat(data)), spread=1)
    print(f"LSAT: largest gap {np.abs(fit.difficulty - public.LSAT_SLOPE_1).max():.4f}, {fit.log_likelihood:.3f}")
    ours = public.strengths({r.model: r.rating for r in fit_bradley_terry(public.as_votes(public.llmfao_votes(data)))})
    gaps = [abs(ours[model] - score) for model, score in public.llmfao_scores(data).items()]
    print(f"LLMFAO: largest gap {max(gaps):.1e} over {len(gaps)} models")
    rows = public.peer_rank_votes(data)
    votes = public.as_votes(rows)
    for label, weights in {"plain": None, "consensus": peer_consensus(votes, [r["judge"] for r in rows]).votes}.items():
        rates = win_rates(votes, weights)
        print(f"Peer rank, {label}:", ", ".join(f"{model} {rates[model]:.4f}" for model in public.PEER_RANK_ORDER))


def speed(data: Path, rng: np.random.Generator) -> None:
    matrices = {"HELM Lite GSM8K": read_matrix("gsm", data / "helm-lite-matrices").astype(float)}
    for models, items, missing in [(100, 10_000, 0), (1000, 1000, 0), (10_000, 100, 0), (20, 100_000, 0.5)]:
        matrices[f"simulated {models:,} models, {missing:.0%} missing"] = rasch_matrix(rng, models, items, missing)[1]
    for label, matrix in matrices.items():
        responses = public.responses_of(matrix)
        started = time.perf_counter()
        fit_rasch(*responses)
        print(f"Rasch, {label}: {len(responses[0]):,} responses in {time.perf_counter() - started:.2f} s")


def coverage(rng: np.random.Generator) -> None:
    for models, items, missing, runs in [(3, 50, 0, 500), (10, 200, 0.3, 200), (83, 1000, 0, 25), (300, 30, 0, 25)]:
        draws = (rasch_matrix(rng, models, items, missing) for _ in range(runs))
        share = np.mean([covered(fit_rasch(*public.responses_of(table)).ratings, truth) for truth, table in draws])
        print(f"Rasch coverage, simulated {models} x {items}, {missing:.0%} missing, {runs} runs: {share:.1%}")
    shares = []
    for _ in range(100):
        ability, first = rng.normal(0, 1, 10), rng.integers(10, size=1000)
        second = (first + rng.integers(1, 10, 1000)) % 10
        won = rng.random(1000) < sigmoid(ability[first] - ability[second])
        votes = Votes([f"m{i}" for i in range(10)], first, second, won.astype(float))
        shares.append(covered(fit_bradley_terry(votes), ability))
    print(f"Bradley-Terry coverage, simulated 10 models, 1,000 votes, 100 runs: {np.mean(shares):.1%}")
    for questions in (2, 3, 5, 9, 40):
        shares = []
        for _ in range(100):
            truth, *columns, asked = votes_on_questions(rng, questions)
            votes = Votes([f"m{i}" for i in range(5)], *columns)
            shares.append(covered(fit_bradley_terry(votes, clusters=list(map(str, asked))), truth))
        print(f"The same, 5 models, 60 votes on each of {questions} questions, 100 runs: {np.mean(shares):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds lsat/, llmfao/, peer-rank/ and helm-lite-matrices/")
    folder = parser.parse_args().data
    published(folder)
    speed(folder, np.random.default_rng(0))
    coverage(np.random.default_rng(0))
