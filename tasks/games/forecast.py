"""The calls that a game is expected to take."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...schemas.config import Config
from ...schemas.tables.games import ChallengeRow
from ...scoring.intervals import Floats
from ...scoring.sandbox import LIMITS_NOTE
from ..forecasting import CostEstimate, filler
from ..past_calls import Lengths
from ..prompting import prompt
from .peer_review import single_judge
from .players import relatives

# Round guesses: the share of challenges that are valid, and the tokens of a challenge and of a short reply.
_VALID = np.array([0.5, 0.85, 1])
_CHALLENGE, _REPLY = 100, 150


def forecast_game(config: Config, game: str, lengths: Lengths) -> CostEstimate:
    forecast = CostEstimate(config, lengths, basis="The number of calls depends on how many challenges are valid.")
    for author in config.pool:
        _GAMES[game](forecast, author)
    return forecast


def _expect(
    forecast: CostEstimate,
    models: Sequence[str],
    template: str,
    calls: float | Floats,
    reply: float = _REPLY,
    draw: str | None = None,
    **values: Any,
) -> None:
    challenge = ChallengeRow(
        id="", game=1, round=1, model="", kind="question", topic="logic", wording=0, text=filler(_CHALLENGE)
    )
    messages = prompt(f"games/{template}", challenge=challenge, **values)
    forecast.expect(models, draw or template, calls, messages, reply, rough=True)


def _others(config: Config, models: Sequence[str], author: str) -> list[str]:
    return sorted(set(models) - {author} - relatives(config, author))


def _verifiers(config: Config, author: str) -> tuple[list[str], int]:
    able = sorted(set(config.roles.judges) - {author} or set(config.pool) - {author})
    return able, min(config.play.verifiers, len(able))


def _separation(forecast: CostEstimate, author: str) -> None:
    config, settings = forecast.config, forecast.config.play.separation
    challenges = settings.games * settings.rounds
    questions = settings.kinds.count("question") / len(settings.kinds)
    shown = {"history": [], "targeted": False, "limits": LIMITS_NOTE}
    _expect(forecast, [author], "propose", challenges, _CHALLENGE + _REPLY, **shown)
    verifiers, count = _verifiers(config, author)
    _expect(forecast, verifiers, "check_question", challenges * questions * count)
    players, outside = _others(config, config.pool, author), _others(config, config.roles.holdout, author)
    _expect(forecast, players, "forecast", challenges * _VALID * min(len(players), settings.panel + settings.held_out))
    _expect(forecast, outside, "forecast", challenges * _VALID * len(outside))
    _expect(forecast, [author], "forecast", challenges * _VALID * _reasked(config), draw="reask")


def _peer_review(forecast: CostEstimate, author: str) -> None:
    config, settings = forecast.config, forecast.config.play.peer_review
    tasks, tries = settings.rounds, np.minimum([1, 1.2, settings.tries], settings.tries)
    _expect(forecast, [author], "write_task", tasks * tries, _CHALLENGE)
    vetters = sorted(set(config.pool) - {author})
    _expect(forecast, vetters, "vet_task", tasks * tries * len(vetters), _CHALLENGE / 2)
    passed = np.array([_VALID[0], 1, 1])
    _expect(forecast, config.scored, "answer_task", tasks * passed * len(config.scored))
    judges = sorted(filter(None, {*config.pool, single_judge(config)}))
    answers = [filler(_REPLY)] * len(config.scored)
    _expect(forecast, judges, "judge_answers", tasks * passed * len(judges), answers=answers)


def _duel(forecast: CostEstimate, author: str) -> None:
    config, problems = forecast.config, forecast.config.play.duel.rounds
    _expect(forecast, [author], "write_brief", problems, _CHALLENGE)
    _expect(forecast, [author], "write_problem", problems, _CHALLENGE + _REPLY, brief=filler(_CHALLENGE))
    draft = {"problem": filler(_CHALLENGE), "answer": "1"}
    _expect(forecast, [author], "harden_problem", problems, _CHALLENGE + _REPLY, draft=draft)
    solvers = _others(config, config.scored, author)
    _expect(forecast, solvers, "pose_problem", problems * _VALID * len(solvers), draw="duel")
    _expect(forecast, [author], "pose_problem", problems * _VALID * _reasked(config), draw="duel")
    verifiers, count = _verifiers(config, author)
    disputed = np.array([0, 0.7, 1])
    _expect(forecast, verifiers, "check_problem", problems * disputed * count, solutions=[filler(_REPLY)] * 2)


def _reasked(config: Config) -> Floats:
    """Every false commitment is asked again, and a share of the true ones."""
    return np.array([config.play.reask, config.play.reask, 1])


_GAMES: dict[str, Callable[[CostEstimate, str], None]] = {
    "separation": _separation,
    "peer-review": _peer_review,
    "duel": _duel,
}
