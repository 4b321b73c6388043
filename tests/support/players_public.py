"""Readers for the public data that the ratings are checked against."""

import csv
import json
import re

import numpy as np

from benchwright.scoring.ratings.votes import Votes

LSAT_SLOPE_1 = [-2.872, -1.063, -0.258, -1.388, -2.219]
LSAT_FREE_SLOPE = 0.7551, [-3.6153, -1.3224, -0.3176, -1.7301, -2.7802]
PEER_RANK_ORDER = ["gpt4", "claude", "vicuna-13b", "gpt35", "bard"]
"""As the human judges ranked them."""
PEER_RANK_ALL = [0.74984375, 0.66171875, 0.3934375, 0.37546875, 0.31953125]
PEER_RANK_GPT4 = [0.85625, 0.70859375, 0.3484375, 0.3421875, 0.24453125]


def responses_of(matrix):
    """Models, items and outcomes of a models-by-items matrix, less its NaN cells."""
    rows, columns = np.nonzero(~np.isnan(matrix))
    models, items = [f"m{i:05}" for i in range(matrix.shape[0])], [f"q{i:06}" for i in range(matrix.shape[1])]
    return [models[i] for i in rows.tolist()], [items[i] for i in columns.tolist()], matrix[rows, columns]


def lsat(data):
    raw = json.loads((data / "lsat/lsat.data.json").read_text())
    return np.repeat(np.array(raw["response"], dtype=float), np.diff([0, *raw["culm"]]), axis=0)


def llmfao_scores(data):
    with (data / "llmfao/llmfao-golden.csv").open() as file:
        return {row["item"]: float(row["score"]) for row in csv.DictReader(file) if row["algorithm"] == "bradley_terry"}


def llmfao_votes(data):
    sides = {"left": "model_a", "right": "model_b", "tie": "tie"}
    with (data / "llmfao/crowd-comparisons.csv").open() as file:
        return [
            {"model_a": row["left"], "model_b": row["right"], "winner": sides[row["winner"]], "judge": row["worker"]}
            for row in csv.DictReader(file)
        ]


def peer_rank_votes(data):
    votes = []
    for path in sorted(data.glob("peer-rank/ratings-*/*.jsonl")):
        judge = path.parent.name.removeprefix("ratings-")
        first, second = re.match(rf"answer_(.+)-vs-answer_(.+)-{judge}-reviewer", path.name).groups()
        for row in map(json.loads, path.read_text().splitlines()):
            winner = {1: "model_a", 2: "model_b", 3: "tie"}[row["score"]]
            votes.append(
                dict(model_a=first, model_b=second, winner=winner, judge=judge, question_id=row["question_id"])
            )
    return votes


def as_votes(rows):
    scores = [{"model_a": 1, "tie": 0.5, "model_b": 0}[row["winner"]] for row in rows]
    return Votes.of([row["model_a"] for row in rows], [row["model_b"] for row in rows], scores)


def strengths(ratings):
    """Bradley-Terry strengths that sum to 1, from a mapping of Elo ratings."""
    total = sum(10 ** (rating / 400) for rating in ratings.values())
    return {model: 10 ** (rating / 400) / total for model, rating in ratings.items()}
