"""The `play` flows, in which models set each other's questions."""

from typing import Literal

from ..formats.config import load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.errors import BudgetSpent
from ..schemas.flows import FLOWS
from ..tasks.games import duel, peer_review, separation
from ..tasks.games.integrity import CHECK
from ..tasks.games.players import require_players
from ..tasks.ingest import connect
from ..tasks.rating.stage import RateOptions, rate_stage
from ..tasks.runner.run import Run, RunResult


@benchwright_flow("benchwright-play")
def play(
    game: Literal["separation", "peer-review", "duel"] = "separation",
    *,
    config: str | Config = "benchwright.yaml",
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Have the pool play a game, and rate the players.

    Args:
        game: Which game. The config's `play` section has its rounds.
    """
    setup = load_config(config, settings or [])
    require_players(setup.config)
    return launch(FLOWS[f"play-{game}"], setup, warehouse, {})


def stages(run: Run) -> None:
    config = run.config
    steps, rounds, helpers = {
        "separation": (separation.ROUND, config.play.separation.rounds, config.roles.judges),
        "peer_review": (peer_review.ROUND, config.play.peer_review.rounds, [peer_review.single_judge(config)]),
        "duel": (duel.ROUND, config.play.duel.rounds, config.roles.judges),
    }[run.flow.game or ""]
    run_task(run, connect(*config.scored, *helpers))
    for number in range(1, rounds + 1):
        try:
            for stage in steps:
                run_task(run, stage.at(round=number))
        except BudgetSpent:
            if number == 1:
                raise
            break  # The finished rounds are rated, and the run ends as partial.
    run_task(run, CHECK)
    run_task(run, rate_stage(RateOptions()))
