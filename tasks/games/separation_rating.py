"""Rating the separation game."""

import numpy as np
import polars as pl

from ...schemas.tables.base import Row
from ...schemas.tables.games import RewardRow
from ...schemas.tables.ratings import DiagnosticRow
from ...scoring.games.collusion import collusion
from ...scoring.games.record import GameRecord
from ...scoring.games.rewards import Rewards, transfer
from ...scoring.games.separation import Earnings, earnings, separation_ratings
from ...scoring.ratings.scale import Flags
from ..rating.calibration import calibration_rows
from ..rating.rows import rating_rows, stability_rows
from ..runner.stage import Context
from .integrity import set_aside_players
from .record import load_record

LEAST_SEPARATION = 0.01
"""The least variance times alignment that makes a challenge a seed."""


def rate_separation(context: Context) -> list[Row]:
    ids, record, wordings = load_record(context)
    aside, pairs = set_aside_players(context, record), collusion(record)
    colluders = [pair for pair in pairs if pair.flagged]
    notes: dict[str, str] = {}
    for pair in colluders:
        fault = "did suspiciously well with" if pair.shift > 0 else "did suspiciously badly with"
        for one, other in ((pair.first, pair.second), (pair.second, pair.first)):
            notes[one] = "; ".join(filter(None, [notes.get(one), f"{fault} {other}"]))
    earned = earnings(record, aside, colluders)
    ratings = separation_ratings(
        record.players, earned, set_aside=aside, notes=notes | aside, seed=context.config.random_seed
    )

    def rerank(chosen: Flags, without: str | None) -> dict[str, float]:
        again = earnings(record.only(chosen, without), aside, colluders)
        rated = (again.answered > 0) & (again.proposed > 0) & ~np.isin(record.players, list(aside))
        return {record.players[i]: float(again.total[i]) for i in np.flatnonzero(rated)}

    return [
        *rating_rows(ratings),
        *_reward_rows(ids, record, earned.rewards),
        *_player_rows(record, earned),
        *calibration_rows(_stated(ids, record)),
        *(
            DiagnosticRow(metric="collusion", model=p.first, other=p.second, value=p.shift, flagged=p.flagged)
            for p in pairs
        ),
        *stability_rows(rerank, sorted(context.config.pool), record.round, wordings),
    ]


def _reward_rows(ids: list[str], record: GameRecord, due: Rewards) -> list[Row]:
    def known(value: float) -> float | None:
        return None if np.isnan(value) else float(value)

    return [
        RewardRow(
            challenge_id=ids[i],
            model=record.players[record.proposer[i]],
            variance=known(due.variance[i]),
            alignment=known(due.alignment[i]),
            held_out_alignment=known(due.held_out_alignment[i]),
            reward=float(due.paid[i]),
            separates=bool(due.signed[i] >= LEAST_SEPARATION and not due.held_out_alignment[i] < 0),
        )
        for i in np.flatnonzero(record.valid)
    ]


def _stated(ids: list[str], record: GameRecord) -> pl.DataFrame:
    """Each probability that a solver stated, as an answer with a confidence. An even chance is taken as yes."""
    solver, challenge = np.nonzero(~np.isnan(record.on_truth + record.weight).T)
    chance = record.chance[challenge, solver]
    return pl.DataFrame(
        {
            "seed_id": np.array(ids)[challenge],
            "model": np.array(record.players)[solver],
            "correct": (chance >= 0.5) == record.truth[challenge],
            "confidence": np.maximum(chance, 1 - chance),
        }
    )


def _player_rows(record: GameRecord, earned: Earnings) -> list[Row]:
    rows: list[Row] = []
    for i, player in enumerate(record.players):
        if not (n := int(earned.proposed[i])):
            continue
        points = {"reward": earned.proposer.players, "pair_charge": earned.charges, "earnings": earned.total}
        rows += [DiagnosticRow(metric=name, model=player, value=values[i], n=n) for name, values in points.items()]
        if found := transfer(earned.rewards, record.proposer == i, tests=len(record.players)):
            rows += [
                DiagnosticRow(metric=metric, model=player, value=value, n=found.n, flagged=found.flagged)
                for metric, value in (("panel_alignment", found.panel), ("held_out_alignment", found.held_out))
            ]
    return rows
