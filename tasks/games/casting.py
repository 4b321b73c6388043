"""What a config needs before a game can start."""

from ...schemas.config import Config
from ...schemas.errors import InputError

LEAST_PLAYERS = 3


def require_players(config: Config) -> None:
    if len(config.pool) < LEAST_PLAYERS:
        raise InputError(
            f"A game needs at least {LEAST_PLAYERS} players, so that each challenge has two solvers to compare, "
            f"and the pool has {len(config.pool)}. Add models to the config, or to roles.pool."
        )
    target, judge = config.play.separation.target, config.play.peer_review.single_judge
    if target and target not in config.pool:
        raise InputError(f"play.separation.target names {target!r}, which is not a player ({', '.join(config.pool)}).")
    if judge and judge not in config.models:
        raise InputError(f"play.peer_review.single_judge names {judge!r}, which is not in models.")
