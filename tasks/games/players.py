"""How the players and verifiers of a game are asked."""

from typing import Any

from ...llm.makers import maker_of
from ...schemas.calls import SOLVER_ROOM, Reply, Request
from ...schemas.config import Config
from ...schemas.errors import InputError
from ...schemas.tables.games import ChallengeRow
from ...schemas.tables.items import Status
from ...scoring.grading import split_reasoning
from ..prompting import prompt
from ..runner.stage import Context


def request(
    context: Context,
    model: str,
    template: str,
    challenge: ChallengeRow,
    *,
    creative: bool = False,
    tested: bool = True,
    draw: str | None = None,
    **values: Any,
) -> Request:
    """A call about a challenge. A `tested` model gets its system prompt; a judge or verifier does not.

    Each challenge has draws of its own, so two games never share a reply and call it two pieces of evidence.
    """
    messages = prompt(f"games/{template}", challenge=challenge, **values)
    if tested and (system := context.config.models[model].system):
        messages.insert(0, {"role": "system", "content": system})
    label = f"{draw or template}:{context.config.random_seed}:{challenge.id}"
    room = context.config.play.max_tokens
    return Request(
        model,
        messages,
        label,
        0,
        float(creative),
        max_tokens=room,
        subject=challenge.id,
        fixed_room=room != SOLVER_ROOM,
    )


def reply_status(reply: Reply, *, readable: bool) -> Status:
    if reply.finish in ("error", "refused", "filtered"):
        return reply.finish
    if readable:
        return "ok"
    split = split_reasoning(reply.text)
    if reply.finish == "length" or split.unclosed:
        return "truncated"
    return "no_answer" if split.text.strip() else "empty"


def unusable_challenge(challenge: ChallengeRow, reply: Reply) -> ChallengeRow:
    """The challenge whose reply could not be used. Only a complete reply is the author's fault."""
    at_fault = reply_status(reply, readable=False) in ("no_answer", "refused")
    return challenge.model_copy(update={"defect": "malformed" if at_fault else "no_reply"})


def relatives(config: Config, model: str) -> set[str]:
    """The other models of its maker, which neither answer its challenges nor mark its answers.

    With fewer than three makers there are none: no challenge would then compare one maker's models with another's.
    """
    makers = {name: maker_of(spec) or name for name, spec in config.models.items()}
    if len({makers[name] for name in config.pool}) < 3:
        return set()
    return {name for name, maker in makers.items() if maker == makers[model]} - {model}


def verifiers_of(context: Context, challenge: ChallengeRow) -> list[str]:
    """Judges other than the author or, failing any, other players."""
    config = context.config
    able = sorted(set(config.roles.judges) - {challenge.model} or set(config.pool) - {challenge.model})
    return sorted(context.rng("verifiers", challenge.id).sample(able, min(config.play.verifiers, len(able))))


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
