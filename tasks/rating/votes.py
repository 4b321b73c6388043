"""Importing and rating pairwise votes."""

import numpy as np
import polars as pl

from ...formats.votes import read_votes
from ...schemas.errors import InputError
from ...schemas.tables.base import Row
from ...schemas.tables.ratings import DiagnosticRow, VoteRow
from ...schemas.tables.runs import SetAsideRow
from ...scoring.intervals import Estimate
from ...scoring.ratings.bradley_terry import fit_bradley_terry
from ...scoring.ratings.scale import Floats
from ...scoring.ratings.votes import Votes, peer_consensus, win_rates
from ...warehouse.suites import Gate
from ..ingest import bad_rows_gate, set_aside
from ..runner.stage import Context, Stage
from ..scores import score_row
from .rows import rating_rows

_SHARE_OF_A_WIN = {"model_a": 1.0, "tie": 0.5, "model_b": 0.0}


async def _ingest(context: Context) -> list[Row]:
    found = read_votes(context.run.arguments["source"], context.config.read)
    return [*found.votes, *set_aside(context, found.bad_rows, found.notes)]


def _gates(context: Context) -> list[Gate]:
    return bad_rows_gate(context, VoteRow)


INGEST_VOTES = Stage("ingest", (VoteRow, SetAsideRow), _ingest, gates=_gates)


def _questions(ids: pl.Series) -> list[str] | None:
    """The cluster of each vote: its question, or itself if it names none."""
    if ids.null_count() == len(ids):
        return None
    return [f"vote {place}" if name is None else f"question {name}" for place, name in enumerate(ids)]


def rate_votes(context: Context, consensus: bool) -> list[Row]:
    table = pl.DataFrame(context.arrow(VoteRow))
    score = table["winner"].replace_strict(_SHARE_OF_A_WIN).to_numpy()
    votes = Votes.of(table["model_a"].to_list(), table["model_b"].to_list(), score)
    clusters = _questions(table["question_id"])
    weightings: dict[str, Floats | None] = {"": None}
    rows: list[Row] = []
    if consensus:
        if missing := table["judge"].null_count():
            raise InputError(f"Consensus weights need every vote's judge, and {missing:,} votes have no `judge`.")
        found = peer_consensus(votes, table["judge"].to_list())
        weightings = {"_consensus": found.votes} | weightings
        rows += [DiagnosticRow(metric="judge_weight", model=judge, value=w) for judge, w in found.judges.items()]
    battles = dict(zip(votes.models, np.bincount(np.append(votes.first, votes.second)).tolist(), strict=True))
    for suffix, weights in weightings.items():
        ratings = fit_bradley_terry(votes, weights=weights, clusters=clusters, seed=context.config.random_seed)
        rows += rating_rows({f"bradley_terry{suffix}": ratings})
        rows += [
            score_row("votes", f"win_rate{suffix}", model, Estimate(share, None, None, battles[model]))
            for model, share in win_rates(votes, weights).items()
        ]
    return rows
