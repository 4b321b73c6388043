"""Rating a duel."""

from dataclasses import replace

import numpy as np

from ...schemas.tables.base import Row
from ...schemas.tables.items import ResponseRow
from ...scoring.games.duel import author_ratings
from ...scoring.ratings.rasch import RaschFit, fit_rasch
from ...scoring.ratings.scale import Flags, rank_without
from ..rating.responses import confidence_rows, difficulty_rows, graded_responses
from ..rating.rows import by_model, rating_rows, stability_rows
from ..runner.stage import Context
from .integrity import set_aside_players
from .record import load_record


def rate_duel(context: Context) -> list[Row]:
    ids, record, wordings = load_record(context)
    attempts, seed = context.read(ResponseRow, correct=[True, False]), context.config.random_seed
    authors = {problem: record.players[author] for problem, author in zip(ids, record.proposer, strict=True)}

    def fit(chosen: Flags, without: str | None) -> RaschFit | None:
        problems = {problem for problem, kept in zip(ids, chosen, strict=True) if kept and authors[problem] != without}
        used = [a for a in attempts if a.item_id in problems and a.model != without]
        if not used:
            return None
        right = [bool(a.correct) for a in used]
        return fit_rasch([a.model for a in used], [a.item_id for a in used], right, seed=seed)

    def rerank(chosen: Flags, without: str | None) -> dict[str, float]:
        return by_model(again.ratings) if (again := fit(chosen, without)) else {}

    if not (whole := fit(np.ones(len(ids), bool), None)):
        return []
    # A problem whose key was overruled still tests the solvers, but earns its author nothing.
    credited = {ids[i]: authors[ids[i]] for i in np.flatnonzero(record.committed == record.truth)}
    aside = set_aside_players(context, record)
    written = [replace(r, note=aside.get(r.model)) for r in author_ratings(whole, credited, seed)]
    return [
        *rating_rows({"rasch": whole.ratings, "author": rank_without(written, aside)}),
        *difficulty_rows(whole),
        *confidence_rows(context, graded_responses(context)),
        *stability_rows(rerank, sorted(context.config.pool), record.round, wordings),
    ]
