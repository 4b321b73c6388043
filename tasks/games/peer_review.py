"""A round of peer review: write and vet tasks, answer them, judge the answers."""

import json
from collections import defaultdict
from itertools import product

import numpy as np

from ...llm.structured import ask_for
from ...schemas.config import Config
from ...schemas.tables.base import Row
from ...schemas.tables.games import AnswerRow, ChallengeRow, MarkRow, RulingRow
from ...scoring.games.peer_review import Marks, judge_weights, task_passes
from ...scoring.grading import split_reasoning
from ..runner.stage import Context, Stage, each, rows_of
from .players import relatives, reply_status, request, unusable_challenge
from .record import finished_rounds
from .replies import Task, TaskMark, marks_shape
from .rulings import earlier_texts, ruled_out, ruling

DIFFICULTIES = {"very difficult": 0.6, "difficult": 0.3, "standard": 0.1}


def single_judge(config: Config) -> str | None:
    return config.play.peer_review.single_judge or next(iter(config.roles.judges), None)


def load_marks(context: Context, judges: list[str]) -> tuple[list[ChallengeRow], Marks]:
    """The tasks of the finished rounds, and these judges' marks for the answers to them."""
    tasks = {task.id: task for task in _valid_tasks(context, finished_rounds(context))}
    models = sorted({*context.config.scored, *judges})
    row, column = ({name: i for i, name in enumerate(names)} for names in (tasks, models))
    given, place = np.full((2, len(tasks), len(models), len(models)), np.nan)
    # A single judge is there for comparison, and ranks everyone.
    unheard = {judge: relatives(context.config, judge) if len(judges) > 1 else () for judge in judges}
    for mark in context.read(MarkRow, challenge_id=tasks, judge=judges):
        if mark.model and mark.mark and mark.model not in unheard[mark.judge]:
            cell = row[mark.challenge_id], column[mark.judge], column[mark.model]
            given[cell], place[cell] = mark.mark, mark.position
    last = np.nan_to_num(place).max(axis=2, keepdims=True)
    return list(tasks.values()), Marks(models, given, (place - 1) / np.maximum(last - 1, 1))


def _valid_tasks(context: Context, rounds: list[int]) -> list[ChallengeRow]:
    return context.read(ChallengeRow, round=rounds, id=context.column(RulingRow, "challenge_id", outcome=["valid"]))


async def _write(context: Context) -> list[Row]:
    settings, players, earlier = context.config.play.peer_review, sorted(context.config.pool), earlier_texts(context)
    marks = load_marks(context, players)[1]
    # A judge whose calls all failed has no weight yet, but its vetting must still add up.
    weights = dict(zip(marks.models, np.maximum(judge_weights(marks), 1e-6).tolist(), strict=True))

    async def write(model: str) -> list[Row]:
        rng, rows = context.rng("task", context.round, model), []
        topic, difficulty = rng.choice(settings.topics), rng.choices(list(DIFFICULTIES), list(DIFFICULTIES.values()))[0]
        for attempt in range(1, settings.tries + 1):
            task = ChallengeRow(
                id=f"r{context.round}-{model}-try{attempt}",
                game=1,
                round=context.round,
                model=model,
                kind="task",
                topic=topic,
                difficulty=difficulty,
                wording=(context.round + players.index(model)) % 2,
            )
            written, reply = await ask_for(
                context.ask, request(context, model, "write_task", task, creative=True), Task
            )
            task = task.model_copy(update={"text": written.task}) if written else unusable_challenge(task, reply)
            verdict, given = (early, []) if (early := ruled_out(task, earlier)) else await _vet(context, task, weights)
            rows += [task, verdict, *given]
            if verdict.outcome == "valid" or reply.finish == "error":
                break
        return rows

    return await rows_of(write, players)


async def _vet(context: Context, task: ChallengeRow, weights: dict[str, float]) -> tuple[RulingRow, list[MarkRow]]:
    async def mark(judge: str) -> MarkRow:
        found, _ = await ask_for(context.ask, request(context, judge, "vet_task", task, tested=False), TaskMark)
        return MarkRow(challenge_id=task.id, judge=judge, model=None, position=None, mark=found.mark if found else None)

    rows = await each(mark, sorted(set(context.config.pool) - {task.model}))
    given = {row.judge: row.mark for row in rows if row.mark}
    if not given:
        return ruling(task, "unverified", reason="no judge gave a readable mark"), rows
    gate = context.config.play.peer_review.model_dump(include={"mean_above", "median_above"})
    if task_passes(np.array(list(given.values())), np.array([weights[judge] for judge in given]), **gate):
        return ruling(task, "valid", verifiers=list(given)), rows
    return ruling(task, "invalid", reason="its marks were too low", verifiers=list(given)), rows


async def _answer(context: Context) -> list[AnswerRow]:
    async def answer(pair: tuple[ChallengeRow, str]) -> AnswerRow:
        task, model = pair
        reply = await context.ask(request(context, model, "answer_task", task))
        split = split_reasoning(reply.text)
        whole = bool(split.text.strip()) and not split.unclosed and reply.finish not in ("length", "error")
        status = reply_status(reply, readable=whole)
        return AnswerRow(challenge_id=task.id, model=model, status=status, text=split.text.strip() if whole else None)

    return await each(answer, product(_valid_tasks(context, [context.round]), sorted(context.config.scored)))


async def _judge(context: Context) -> list[Row]:
    tasks, answers = _valid_tasks(context, [context.round]), defaultdict(list)
    for row in context.read(AnswerRow, challenge_id=[task.id for task in tasks]):
        if row.text:
            answers[row.challenge_id].append(row)

    async def judge(pair: tuple[ChallengeRow, str]) -> list[MarkRow]:
        task, model = pair
        shown = context.rng("order", task.id, model).sample(answers[task.id], len(answers[task.id]))
        # As JSON strings, so that an answer cannot pose as the start of the next one.
        texts = [json.dumps(answer.text, ensure_ascii=False) for answer in shown]
        call = request(context, model, "judge_answers", task, tested=False, answers=texts)
        found, _ = await ask_for(context.ask, call, marks_shape(len(shown)))
        return [
            MarkRow(
                challenge_id=task.id, judge=model, model=a.model, position=i, mark=getattr(found, f"answer_{i}", None)
            )
            for i, a in enumerate(shown, 1)
        ]

    judges = sorted(filter(None, {*context.config.pool, single_judge(context.config)}))
    return await rows_of(judge, product([task for task in tasks if len(answers[task.id]) > 1], judges))


ROUND = (
    Stage("write", (ChallengeRow, RulingRow, MarkRow), _write),
    Stage("answer", (AnswerRow,), _answer),
    Stage("judge", (MarkRow,), _judge),
)
