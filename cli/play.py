"""`benchwright play`."""

from collections import Counter
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from ..schemas.errors import InputError
from . import options, rate
from .launching import run_flow
from .printing import plain

if TYPE_CHECKING:
    from ..tasks.runner.run import Run


class Game(StrEnum):
    separation = "separation"
    peer_review = "peer-review"
    duel = "duel"


def play(
    game: Annotated[Game, typer.Argument(metavar="GAME", help="separation, peer-review or duel.")],
    rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Each player sets one challenge a round.")
    ] = None,
    games: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Separation games to play side by side.")
    ] = None,
    config: options.ConfigFile = None,
    warehouse: options.WarehouseDir = options.DEFAULT_WAREHOUSE,
    estimate: options.Estimate = False,
    settings: options.Settings = None,
) -> None:
    """Rank the pool by the questions that its models set each other."""
    from ..formats.config import load_config
    from ..tasks.games.players import require_players

    if games and game is not Game.separation:
        raise InputError(f"--games is for the separation game. For a longer {game}, raise --rounds.")
    flags = {"rounds": rounds, "games": games}
    pairs = [*(settings or []), *(f"play.{game.name}.{name}={value}" for name, value in flags.items() if value)]
    config = options.require_config(config)
    setup = load_config(config, pairs)
    require_players(setup.config)
    if estimate:
        from .estimating import estimate_game

        estimate_game(setup, warehouse, game.value)
    else:
        run_flow("play.play", game.value, config=config, settings=pairs, warehouse=warehouse)


def summarise(run: "Run") -> None:
    from ..schemas.tables.games import RulingRow
    from ..tasks.games.seeds import separating_challenges

    rate.summarise(run)
    _print_missing(run)
    if unverified := len(run.read(RulingRow, outcome=["unverified"])):
        print(f"\nUnverified, and counted against nobody: {unverified:,}. The `rulings` table has the reasons.")
    if run.flow.has_keys and (seeds := separating_challenges(run)):
        command = run.command(f"export {run.id} --out seeds")
        print(f"\nValid challenges that separate the players: {len(seeds):,}. Save them as seeds with: {command}")


def _print_missing(run: "Run") -> None:
    """Cut-offs cluster on hard challenges, so a rating that leaves many out flatters its model."""
    from ..schemas.tables.games import AnswerRow, ForecastRow
    from ..schemas.tables.items import ResponseRow

    answers = [row for table in (ForecastRow, AnswerRow, ResponseRow) for row in run.read(table)]
    asked = Counter(row.model for row in answers)
    if missing := Counter(row.model for row in answers if row.status in ("truncated", "empty", "error")):
        counts = ", ".join(f"{model} {count:,} of {asked[model]:,}" for model, count in missing.most_common())
        print(plain(f"\nAnswers left out as failed, empty or cut off: {counts}."))


def register(app: typer.Typer) -> None:
    app.command()(play)
