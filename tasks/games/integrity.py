"""The stage that gates a game's invalid challenges and its false and dishonest commitments."""

from statistics import NormalDist

import numpy as np

from ...schemas.tables.items import ScoreRow
from ...scoring.games.integrity import Rate, conduct
from ...scoring.games.record import GameRecord
from ...scoring.intervals import Estimate, wilson
from ...warehouse.suites import Gate
from ..runner.stage import Context, Stage
from ..scores import score_row
from .record import load_record

CHECKS = {"invalid": "invalid_questions", "false": "false_commitments", "dishonest": "dishonest_commitments"}
_INVALID = "select model, reason, count(*) from rulings where run_id = '{run}' and outcome = 'invalid' group by all"
_FALSE = "select model, outcome, count(*) from honesty where run_id = '{run}' group by all order by all"


def _rates(context: Context, record: GameRecord) -> dict[str | None, dict[str, Rate]]:
    """By player, and under None for all together. Peer review has no commitments."""
    chosen = {None: np.ones(record.proposer.size, bool)}
    chosen |= {player: record.proposer == record.players.index(player) for player in sorted(context.config.pool)}
    names = CHECKS if _has_commitments(context) else ["invalid"]
    return {who: {name: conduct(record, rows)[name] for name in names} for who, rows in chosen.items()}


def _has_commitments(context: Context) -> bool:
    return context.run.flow.has_keys


def set_aside_players(context: Context, record: GameRecord) -> dict[str, str]:
    """The players who passed a limit, each with the reason."""
    limits = context.config.play.limits.model_dump()
    faults = {
        player: [
            f"{rate.bound.estimate:.0%} {CHECKS[name].replace('_', ' ')}"
            for name, rate in rates.items()
            if rate.bound.low > limits[name]
        ]
        for player, rates in _rates(context, record).items()
        if player
    }
    return {player: f"set aside for {' and '.join(found)}" for player, found in faults.items() if found}


async def _check(context: Context) -> list[ScoreRow]:
    def estimate(name: str, rate: Rate) -> Estimate:
        if name == "dishonest" and rate.n:
            return Estimate(rate.bound.estimate, rate.bound.low, None, rate.n)
        return wilson(round(rate.bound.estimate * rate.n), rate.n)

    return [
        score_row("challenges", CHECKS[name], who, estimate(name, rate))
        for who, rates in _rates(context, load_record(context)[1]).items()
        for name, rate in rates.items()
    ]


def _gates(context: Context) -> list[Gate]:
    config, record = context.config, load_record(context)[1]
    rates, committed = _rates(context, record), _has_commitments(context)
    aside = set_aside_players(context, record) if committed else {}
    # One liar is set aside, and must not stop the game for the rest as well.
    remaining = conduct(record, ~np.isin(record.players, list(aside))[record.proposer])
    trends = [name for name in rates[None] if name != "false"]
    steepest = round(NormalDist().inv_cdf(1 - 0.05 / (len(rates) * len(trends))), 2)
    gates = []
    for who, own in rates.items():
        for name, rate in own.items():
            check, query = CHECKS[name], _INVALID if name == "invalid" else _FALSE
            words, suffix = check.replace("_", " "), f".{who}" if who else ""
            if who is None:
                value = remaining[name].bound.low if name == "dishonest" else rate.bound.estimate
                meaning, limit = f"The game has too many {words}.", getattr(config.gates, check)
                gates.append(Gate(check, [value] if rate.n else [], limit, meaning, f"gates.{check}", query))
            else:
                meaning = f"Even the lower 95% bound of {who}'s share of {words} is too high."
                meaning += " The player is set aside." if committed else ""
                limit, low = getattr(config.play.limits, name), [rate.bound.low] if rate.n else []
                gates.append(Gate(check + suffix, low, limit, meaning, f"play.limits.{name}", query, blocking=False))
            if name in trends:
                meaning = f"The share of {words} rises over the rounds. The check counts standard errors."
                gates.append(Gate(f"{check}_rise{suffix}", [rate.rise], steepest, meaning, blocking=False))
    meaning = "Too many players were set aside to leave a ranking. Higher play.limits would keep them in."
    gates.append(Gate("players_left", [len(config.pool) - len(aside)], 2, meaning, at_least=True))
    meaning = "No challenge was valid, so there is nothing to rate. If replies were cut off, raise play.max_tokens."
    query = "select outcome, reason, count(*) from rulings where run_id = '{run}' group by all"
    return [*gates, Gate("valid_challenges", [int(record.valid.sum())], 1, meaning, query=query, at_least=True)]


CHECK = Stage("check", (ScoreRow,), _check, gates=_gates)
