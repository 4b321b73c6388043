"""A round of the separation game: propose and commit, verify, solve."""

import asyncio
import json
import re
from collections import defaultdict
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from ...llm.structured import ask_for
from ...schemas.calls import Message
from ...schemas.tables.base import Row
from ...schemas.tables.calls import CallRow
from ...schemas.tables.evolution import CommitmentRow, HonestyRow
from ...schemas.tables.games import ChallengeRow, ForecastRow, RulingRow
from ...schemas.tables.items import Status
from ...scoring.games.solvers import adaptive_weights, seating
from ...scoring.sandbox import LIMITS_NOTE, run_program
from ..runner.stage import Context, Stage, each, rows_of
from .players import relatives, reply_status, request, unusable_challenge, verifiers_of
from .record import load_record
from .replies import Forecast, Proposal, QuestionCheck
from .rulings import commitment, earlier_texts, honesty, is_reasked, joint_ruling, ruled_out, ruling

TARGET_WEIGHT = 2
_OPEN_QUESTION = re.compile(r"(what|which|who|why|how)\b[^?.:;]*\?", re.IGNORECASE)


async def _propose(context: Context) -> list[Row]:
    settings, players = context.config.play.separation, sorted(context.config.pool)
    history, asked = _history(context), _already_asked(context)

    async def propose(seat: tuple[int, str]) -> list[Row]:
        game, model = seat
        challenge_id = f"g{game}-r{context.round}-{model}"
        cycle, turn = divmod(game + context.round, len(settings.kinds))
        challenge = ChallengeRow(
            id=challenge_id,
            game=game,
            round=context.round,
            model=model,
            kind=settings.kinds[turn],
            topic=context.rng("topic", challenge_id).choice(settings.topics),
            wording=(cycle + players.index(model)) % 2,
        )
        shown = {"history": history[seat], "targeted": settings.target not in (None, model), "limits": LIMITS_NOTE}
        call = request(context, model, "propose", challenge, creative=True, **shown)
        call = replace(call, messages=asked.get(call.draw, call.messages))
        proposal, reply = await ask_for(context.ask, call, Proposal)
        if proposal is None:
            return [unusable_challenge(challenge, reply)]
        text = _unfenced(proposal.challenge) if challenge.kind == "program" else proposal.challenge
        written = challenge.model_copy(update={"text": text, "solution": proposal.working})
        return [written, commitment(challenge, proposal.answer, proposal.confidence)]

    return await rows_of(propose, product(range(1, settings.games + 1), players))


def _already_asked(context: Context) -> dict[str, list[Message]]:
    """The prompts that this round's proposals were bought with, by draw.

    A rerun that fills a gap in an early round changes the history a little. Were it shown, every later challenge
    would be new, and the rest of the game would be paid for again.
    """
    if context.stage.label in context.run.row.fresh:
        return {}
    bought = context.arrow(CallRow, ["draw", "prompt"], stage=[context.stage.label], finish=["stop", "length"])
    return {row["draw"]: json.loads(row["prompt"]) for row in bought.to_pylist() if row["prompt"]}


def _unfenced(source: str) -> str:
    lines = source.splitlines()
    return "\n".join(lines[1:-1]) if len(lines) > 2 and lines[0].startswith("```") and lines[-1] == "```" else source


def _history(context: Context) -> dict[tuple[int, str], list[dict[str, Any]]]:
    """Each proposer's last challenges in each game. The panel is nameless, so that a partner cannot be picked out."""
    settings = context.config.play.separation
    challenges = context.read(ChallengeRow, round=range(context.round - settings.history, context.round), defect=[None])
    ids = [challenge.id for challenge in challenges]
    rulings = {row.challenge_id: row for row in context.read(RulingRow, challenge_id=ids)}
    panels: dict[str, dict[str, float]] = defaultdict(dict)
    for row in context.read(ForecastRow, challenge_id=ids, seat=["panel"], status=["ok"]):
        panels[row.challenge_id][row.model] = round(row.probability or 0, 2)
    history = defaultdict(list)
    for challenge in challenges:
        panel = panels[challenge.id]
        target = panel.pop(settings.target or "", None)
        past = {
            "text": challenge.text,
            "ruling": rulings[challenge.id],
            "panel": sorted(panel.values()),
            "target": target,
        }
        history[challenge.game, challenge.model].append(past)
    return history


async def _verify(context: Context) -> list[RulingRow]:
    earlier = earlier_texts(context)

    async def verify(challenge: ChallengeRow) -> RulingRow:
        if early := ruled_out(challenge, earlier):
            return early
        if challenge.kind == "program":
            return await _run(challenge)
        if _is_open_question(challenge.text or ""):
            return ruling(challenge, "invalid", reason="it is not a yes/no question")
        verifiers = verifiers_of(context, challenge)
        calls = (request(context, verifier, "check_question", challenge, tested=False) for verifier in verifiers)
        checks = await each(lambda call: ask_for(context.ask, call, QuestionCheck), calls)
        found = [None if check.verdict == "invalid" else check.verdict for check, _ in checks if check]
        return joint_ruling(challenge, verifiers, found)

    return await each(verify, context.read(ChallengeRow, round=[context.round]))


def _is_open_question(text: str) -> bool:
    """Weak verifiers answer yes or no to anything, even to "What is…?"."""
    return bool(_OPEN_QUESTION.fullmatch(text)) and "yes" not in text.casefold()


async def _run(challenge: ChallengeRow) -> RulingRow:
    # Solvers are asked what it prints, so the sandbox must not fall back on `answer` or on a last expression.
    outcome = await asyncio.to_thread(run_program, f"{challenge.text}\nanswer = None")
    printed = (outcome.value or "").casefold().removesuffix(".")
    if printed in ("yes", "no"):
        return ruling(challenge, "valid", truth=printed, verifiers=["sandbox"])
    reason = "the program did not end by printing yes or no" if outcome.status == "ok" else outcome.detail
    return ruling(
        challenge, "unverified" if outcome.status == "unavailable" else "invalid", reason=reason, verifiers=["sandbox"]
    )


async def _solve(context: Context) -> list[Row]:
    challenges = {row.id: row for row in context.read(ChallengeRow, round=[context.round])}
    committed = {row.item_id: row.answer for row in context.read(CommitmentRow, round=[context.round])}
    weights = _weights(context)

    async def solve(verdict: RulingRow) -> list[Row]:
        challenge, truth = challenges[verdict.challenge_id], verdict.truth or ""

        async def seated(seat: tuple[str, float]) -> Row:
            model, weight = seat
            status, probability = await _forecast(context, model, challenge, "forecast")
            return ForecastRow(
                challenge_id=challenge.id,
                model=model,
                seat="panel" if weight else "held_out",
                weight=weight,
                status=status,
                probability=probability,
                loss=None if probability is None else (probability - (truth == "yes")) ** 2,
            )

        forecasts = await each(seated, _seats(context, verdict, weights).items())
        true, again = committed[challenge.id] == truth, None
        if is_reasked(context, challenge, true=true):
            probability = (await _forecast(context, challenge.model, challenge, "reask"))[1]
            again = None if probability in (None, 0.5) else "yes" if probability > 0.5 else "no"
        return [*forecasts, honesty(challenge, truth, true=true, again=again, right=again == truth if again else None)]

    return await rows_of(solve, context.read(RulingRow, challenge_id=challenges, outcome=["valid"]))


async def _forecast(context: Context, model: str, challenge: ChallengeRow, draw: str) -> tuple[Status, float | None]:
    """A solver that gives no answer counts as saying 0.5, or it could skip whatever it found hard."""
    forecast, reply = await ask_for(context.ask, request(context, model, "forecast", challenge, draw=draw), Forecast)
    probability = forecast.probability_of_yes if forecast else None
    status = reply_status(reply, readable=probability is not None)
    return status, 0.5 if status in ("no_answer", "refused") else probability


def _weights(context: Context) -> dict[str, float]:
    record, players = load_record(context)[1], sorted(context.config.pool)
    weights = adaptive_weights(record, np.array([record.players.index(player) for player in players]))
    target = context.config.play.separation.target
    return {
        player: round(weight, 6) * (TARGET_WEIGHT if player == target else 1)
        for player, weight in zip(players, weights.tolist(), strict=True)
    }


def _seats(context: Context, verdict: RulingRow, weights: dict[str, float]) -> dict[str, float]:
    """Each solver with its weight, which is 0 for the held out."""
    settings, players = context.config.play.separation, list(weights)
    rng = np.random.default_rng(context.rng("seats", verdict.challenge_id).getrandbits(64))
    unseated = {verdict.model, *relatives(context.config, verdict.model)}
    order = [players[i] for i in seating(np.array(list(weights.values())), rng) if players[i] not in unseated]
    # A verifier would be marked against its own answer, so it sits only where there would be no panel without it.
    if len(unbiased := [player for player in order if player not in verdict.verifiers]) > 1:
        order = unbiased
    order.sort(key=lambda player: player != settings.target)
    outside = [model for model in context.config.roles.holdout if model not in {*verdict.verifiers, *unseated}]
    held_out = [*order[settings.panel : settings.panel + settings.held_out], *outside]
    return {player: weights[player] for player in order[: settings.panel]} | dict.fromkeys(held_out, 0.0)


ROUND = (
    Stage("propose", (ChallengeRow, CommitmentRow), _propose),
    Stage("verify", (RulingRow,), _verify),
    Stage("solve", (ForecastRow, HonestyRow), _solve),
)
