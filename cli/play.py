"""`benchwright play`."""

from enum import StrEnum
from typing import Annotated

import typer

from ..schemas.errors import InputError
from . import options
from .launching import run_flow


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


def register(app: typer.Typer) -> None:
    app.command()(play)
