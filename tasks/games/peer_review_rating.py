"""Rating peer review."""

import numpy as np

from ...schemas.tables.base import Row
from ...schemas.tables.ratings import DiagnosticRow
from ...scoring.games import peer_review as scoring
from ...scoring.ratings.scale import Flags
from ...scoring.ratings.stability import rank_correlation
from ..rating.rows import by_model, diagnostic, rating_rows, stability_rows
from ..runner.stage import Context
from .peer_review import load_marks, single_judge


def rate_peer_review(context: Context) -> list[Row]:
    players, seed = sorted(context.config.pool), context.config.random_seed
    tasks, marks = load_marks(context, players)
    weights = scoring.judge_weights(marks)
    ratings = {"peer_review": scoring.peer_ratings(marks.models, marks.by_peers, weights, seed)}
    rows: list[Row] = []
    if judge := single_judge(context.config):
        alone = load_marks(context, [judge])[1]
        only = np.array([float(model == judge) for model in alone.models])
        ratings["single_judge"] = scoring.peer_ratings(alone.models, alone.given, only, seed)
        if agreement := rank_correlation(*map(by_model, ratings.values())):
            rows.append(diagnostic("rank_correlation", None, agreement, other=f"{judge} as the single judge"))

    shares = {model: weight for model, weight in zip(marks.models, weights.tolist(), strict=True) if model in players}
    for metric, values in (("judge_weight", shares), ("judge_agreement", scoring.judge_agreement(marks))):
        rows += [DiagnosticRow(metric=metric, model=model, value=value) for model, value in values.items()]
    biases = {"self_preference": scoring.self_preference(marks), "position_bias": scoring.position_bias(marks)}
    tests = sum(map(len, biases.values()))
    rows += [
        diagnostic(metric, model, bias, flagged=scoring.beyond_chance(bias, tests))
        for metric, found in biases.items()
        for model, bias in found.items()
    ]

    def rerank(chosen: Flags, without: str | None) -> dict[str, float]:
        kept = chosen & np.array([task.model != without for task in tasks], bool)
        absent = np.array([model == without for model in marks.models])
        given = np.where(absent[:, None] | absent, np.nan, marks.by_peers[kept])
        rest = scoring.Marks(marks.models, given, marks.position[kept])
        return by_model(scoring.peer_ratings(marks.models, given, scoring.judge_weights(rest), seed))

    rounds, wordings = np.array([task.round for task in tasks]), np.array([task.wording for task in tasks])
    return [*rating_rows(ratings), *rows, *stability_rows(rerank, players, rounds, wordings)]
