"""The `rate` stage. It calls no model, so it can be added to any run, and redone with other options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ...formats.columns import listed
from ...formats.leaderboard import Leaderboard
from ...schemas.errors import InputError
from ...schemas.tables.base import Row
from ...schemas.tables.evaluation import ConfidenceBinRow
from ...schemas.tables.games import RewardRow
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.ratings import DiagnosticRow, DifficultyRow, RatingRow
from ...scoring.ratings.stability import rank_correlation
from ...warehouse.suites import Gate
from ..games.duel_rating import rate_duel
from ..games.peer_review_rating import rate_peer_review
from ..games.separation_rating import rate_separation
from ..runner.execute import current_attempt, run_stage
from ..runner.lifecycle import holding, next_step
from ..runner.progress import say
from ..runner.resume import mark_pending
from ..runner.run import Run
from ..runner.stage import Context, Stage
from .responses import rate_responses
from .rows import diagnostic
from .votes import rate_votes

_GAMES: dict[str, Callable[[Context], list[Row]]] = {
    "separation": rate_separation,
    "peer_review": rate_peer_review,
    "duel": rate_duel,
}
_WRITES = (RatingRow, DifficultyRow, ConfidenceBinRow, DiagnosticRow, RewardRow, ScoreRow)


@dataclass(frozen=True)
class RateOptions:
    consensus: bool = False
    spread: float | None = None
    against: Leaderboard | None = None


def rate_stage(options: RateOptions) -> Stage:
    return Stage("rate", _WRITES, partial(_rate, options), gates=_gates)


def _gates(context: Context) -> list[Gate]:
    meaning = "Too few replies could be used to rate anyone. If they were cut off, raise play.max_tokens."
    query = "select model, finish, count(*) from calls where run_id = '{run}' group by all order by all"
    return [
        Gate("rated_models", [len(set(context.column(RatingRow, "model")))], 1, meaning, query=query, at_least=True)
    ]


def rate_run(run: Run, options: RateOptions) -> None:
    """Replace the run's ratings. The old ones stay if the new ones cannot be made."""
    with holding(run.warehouse, run.id):
        _require_ratable(run, options)
        stage = rate_stage(options)
        rows = _rows(options, Context(run, stage))
        if previous := current_attempt(run, stage):
            mark_pending(run.warehouse, run.id, [previous])
        try:
            run_stage(run, replace(stage, work=partial(_ready, rows)))
        finally:
            run.close()


def _require_ratable(run: Run, options: RateOptions) -> None:
    flow = run.flow
    if options.consensus and flow.rates_from != "votes":
        raise InputError(f"--consensus weights imported votes, and run {run.id} is of {flow.name}.")
    if options.spread is not None and flow.rates_from in ("game", "votes"):
        raise InputError(f"--spread is for a Rasch fit to responses, and run {run.id} is of {flow.name}.")
    # Ratings of a run that broke off would silently go stale when it is carried on.
    if run.row.status not in ("done", "degraded", "partial"):
        raise InputError(f"Run {run.id} has not finished. {next_step(run)}")


async def _rate(options: RateOptions, context: Context) -> list[Row]:
    return _rows(options, context)


async def _ready(rows: list[Row], context: Context) -> list[Row]:
    return rows


def _rows(options: RateOptions, context: Context) -> list[Row]:
    flow = context.run.flow
    if flow.game:
        rows = _GAMES[flow.game](context)
    else:
        rows = (
            rate_votes(context, options.consensus)
            if flow.rates_from == "votes"
            else rate_responses(context, options.spread)
        )
    ratings = [row for row in rows if isinstance(row, RatingRow)]
    return [*rows, _compared(context, ratings, options.against)] if options.against else rows


def _compared(context: Context, ratings: list[RatingRow], board: Leaderboard) -> DiagnosticRow:
    """The main ranking, in its largest pool, against a leaderboard that may know a model by its provider's name."""
    ours = {r.model: r.rating for r in ratings if r.method == ratings[0].method and r.pool == 1 and r.rank}
    provided = {name: [spec.model, spec.model.rpartition("/")[2]] for name, spec in context.config.models.items()}
    theirs = board.matched({model: [model, *provided.get(model, [])] for model in ours})
    found = rank_correlation(ours, theirs)
    if found is None:
        raise InputError(
            f"A rank correlation needs three models, not all tied, and {board.name} shares {len(theirs)} with the run. "
            f"It lists {listed(board.scores, 8)}; the run has {listed(ours, 8)}."
        )
    if unmatched := [model for model in ours if model not in theirs]:
        say(f"Not in {board.name}, and so left out of the correlation: {listed(unmatched)}.")
    return diagnostic("rank_correlation", None, found, other=board.name)
