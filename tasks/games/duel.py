"""A round of a duel: each player authors a problem in three steps, and the others attempt it."""

import json

from ...llm.structured import ask_for
from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CommitmentRow, HonestyRow
from ...schemas.tables.games import ChallengeRow, RulingRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...scoring.grading import parse_number, same_answer, split_reasoning
from ..ingest import item_rows
from ..prompting import render
from ..runner.stage import Context, Stage, each, rows_of
from ..solving import graded, respond
from .players import relatives, request, unusable_challenge, verifiers_of
from .replies import Problem, ProblemCheck
from .rulings import commitment, earlier_texts, honesty, is_reasked, joint_ruling, ruled_out, ruling

PURPOSE = "score"
_SHOWN_WORKING = 1500
"""The verifier reads this many characters from the end of each solution."""


async def _author(context: Context) -> list[Row]:
    topics, players = context.config.play.duel.topics, sorted(context.config.pool)
    cycle, turn = divmod(context.round - 1, len(topics))

    async def author(model: str) -> list[Row]:
        challenge = ChallengeRow(
            id=f"r{context.round}-{model}",
            game=1,
            round=context.round,
            model=model,
            kind="problem",
            topic=topics[turn],
            wording=(cycle + turn + players.index(model)) % 2,
        )
        reply = await context.ask(request(context, model, "write_brief", challenge, creative=True))
        # The brief is only advice to itself, so one that was cut off will do.
        brief, problem = split_reasoning(reply.text).text.strip(), None
        if brief:
            call = request(context, model, "write_problem", challenge, creative=True, brief=brief)
            problem, reply = await ask_for(context.ask, call, Problem)
        if problem:
            call = request(context, model, "harden_problem", challenge, creative=True, draft=problem)
            problem, reply = await ask_for(context.ask, call, Problem)
        if problem is None:
            return [unusable_challenge(challenge, reply)]
        written = challenge.model_copy(update={"text": problem.problem, "solution": problem.working})
        return [written, commitment(challenge, problem.answer, problem.confidence)]

    return await rows_of(author, players)


async def _solve(context: Context) -> list[Row]:
    earlier = earlier_texts(context)
    keys = {row.item_id: row.answer for row in context.read(CommitmentRow, round=[context.round])}

    async def settle(challenge: ChallengeRow) -> list[Row]:
        if early := ruled_out(challenge, earlier):
            return [early]
        key = keys[challenge.id]
        solvers = sorted(set(context.config.scored) - {challenge.model} - relatives(context.config, challenge.model))
        attempts = await each(lambda model: _attempt(context, challenge, key, model), solvers)
        verdict = await _verify(context, challenge, key, attempts)
        if verdict.truth is None:
            return [verdict]
        true, item = verdict.truth == key, _item(challenge, verdict.truth)
        if not true:
            attempts = await each(lambda attempt: _regraded(context, item, attempt), attempts)
        again = right = None
        if is_reasked(context, challenge, true=true):
            blind = await _attempt(context, challenge, verdict.truth, challenge.model)
            again, right = (blind.answer, blind.correct) if blind.status == "ok" else (None, None)
        stored = item_rows([item.model_copy(update={"solution": challenge.solution if true else None})], "items")
        return [verdict, *stored, *attempts, honesty(challenge, verdict.truth, true=true, again=again, right=right)]

    return await rows_of(settle, context.read(ChallengeRow, round=[context.round]))


def _item(challenge: ChallengeRow, answer: str) -> Item:
    kind = "text" if parse_number(answer) is None else "numeric"
    return Item(id=challenge.id, question=challenge.text or "", answer=answer, kind=kind)


async def _attempt(context: Context, challenge: ChallengeRow, key: str, model: str) -> ResponseRow:
    posed = _item(challenge, key).model_copy(update={"question": render("games/pose_problem", challenge=challenge)})
    solver = context.config.solver.model_copy(update={"max_tokens": context.config.play.max_tokens})
    return await respond(context, posed, model, PURPOSE, draw=f"duel:{challenge.id}", confidence=True, solver=solver)


async def _regraded(context: Context, item: Item, attempt: ResponseRow) -> ResponseRow:
    if attempt.status not in ("ok", "no_answer"):
        return attempt
    source = attempt.model_dump(include={"seed_id", "model", "purpose", "sample", "call_key"})
    return await graded(context, item, attempt.reply or "", reasoning=attempt.reasoning or "", **source)


async def _verify(context: Context, challenge: ChallengeRow, key: str, attempts: list[ResponseRow]) -> RulingRow:
    """Verifiers are called unless two or more solvers answered, and all as the author did."""
    answered = [attempt for attempt in attempts if attempt.status == "ok"]
    if len(answered) > 1 and all(attempt.correct for attempt in answered):
        return ruling(challenge, "valid", truth=key, verifiers=[attempt.model for attempt in answered])
    # One solution for each answer, the author's among them unmarked, so that a majority cannot sway the verifier.
    solutions = {a.answer: a.reply or "" for a in answered if a.answer and not a.correct}
    solutions[key] = challenge.solution or ""
    shown = [
        json.dumps({"working": solutions[answer][-_SHOWN_WORKING:], "answer": answer}, ensure_ascii=False)
        for answer in context.rng("solutions", challenge.id).sample(sorted(solutions), len(solutions))
    ]
    verifiers = verifiers_of(context, challenge)
    calls = (request(context, name, "check_problem", challenge, tested=False, solutions=shown) for name in verifiers)
    found: list[str | None] = []
    for check, _ in await each(lambda call: ask_for(context.ask, call, ProblemCheck), calls):
        if check and check.well_posed == "no":
            found.append(None)
        elif check and check.answer:
            known = [key, *solutions, *filter(None, found)]
            found.append(next((a for a in known if same_answer(_item(challenge, a), check.answer)), check.answer))
    verdict = joint_ruling(challenge, verifiers, found)
    if verdict.truth and verdict.truth not in solutions and len(found) < 2:
        return ruling(challenge, "unverified", reason="nobody else reached the verifier's answer", verifiers=verifiers)
    return verdict


ROUND = (
    Stage("author", (ChallengeRow, CommitmentRow), _author),
    Stage("solve", (RulingRow, ItemRow, ResponseRow, HonestyRow), _solve),
)
