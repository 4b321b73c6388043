"""Putting each role's real prompts to its model once, to find what a run would trip on."""

import asyncio
import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from ..llm.client import Client
from ..llm.model import Model
from ..llm.preflight import retirement
from ..llm.prices import rates_of
from ..llm.routes import route_of
from ..llm.structured import ask_for
from ..schemas.calls import SOLVER_ROOM, Reply, Request, Spend
from ..schemas.config import Config
from ..schemas.errors import BudgetSpent, InputError
from ..schemas.items import Item
from ..schemas.kinds import kind_of
from ..schemas.replies import Ability, AlignedReading, Grading, KeyCheck, RefusalVerdict, Review, draft_shape
from ..schemas.settings.models import Budget
from ..schemas.tables.calls import CallRow
from ..scoring.grading import grade, split_reasoning
from ..scoring.sandbox import LIMITS_NOTE
from ..warehouse.journal import Journal
from .evolution.family_check import SOLVER_PROGRAM_ROOM
from .evolution.forecast import may_get_family
from .evolution.generate import FAMILY_ROOM, REWRITE_ROOM
from .evolution.generator_prompts import family_prompt, generation_prompt
from .evolution.judging import wrong_answer
from .evolution.roles import require_roles
from .grading_judges import PLAIN_REFUSAL
from .operators import FAMILY, OPERATORS, Written
from .operators.drafts import draft_fields
from .operators.family.draws import Draw, program_in
from .prompting import prompt
from .solving import solver_messages

_UNPRICED_TOKENS = 200_000
_ATTEMPTS, _MAX_WAIT = 3, 30
_DRAWS = [
    Draw(
        params={"boxes": boxes, "pens": pens},
        question=f"Anna buys {boxes} boxes of {pens} pens. How many pens is that?",
        key=str(boxes * pens),
        steps=[],
    )
    for boxes, pens in ((6, 14), (9, 25))
]


@dataclass(frozen=True)
class Trial:
    """One prompt. Its reply must fit `shape` if there is one; `fault` says what else is wrong with it."""

    role: str
    request: Request
    shape: type[BaseModel] | None = None
    fault: Callable[[Reply, BaseModel | None], str | None] = lambda reply, value: None
    may_refuse: bool = False


@dataclass(frozen=True)
class Result:
    role: str
    prompt: str
    outcome: str
    """`ok`, or the fault in a word or two."""
    advice: str | None = None
    call: CallRow | None = None


@dataclass
class Checkup:
    """What was found of one model."""

    model: str
    results: list[Result] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    """What would stop a run or spoil its results, each with what to do."""
    notes: list[str] = field(default_factory=list)
    spent: Spend = field(default_factory=Spend)


async def check_models(config: Config, seed: Item, usd: float) -> list[Checkup]:
    """No model is paid more than `usd`. Nothing is stored."""
    grade(seed, "Answer: 1/2")  # What it imports would otherwise be timed with the replies.
    trials: dict[str, list[Trial]] = {}
    for trial in (*_solving(config, seed), *_generating(config, seed), *_judging(config, seed)):
        trials.setdefault(trial.request.model, []).append(trial)
    if not trials:
        raise InputError("No model has a role. Name some under `models` in the config.")
    budget = Budget(usd=usd if config.budget.usd is None else min(usd, config.budget.usd / len(trials)))
    return await asyncio.gather(*(_check(config, name, own, budget) for name, own in trials.items()))


def _solving(config: Config, seed: Item) -> Iterator[Trial]:
    def fault(reply: Reply, _: BaseModel | None) -> str | None:
        mark = grade(seed, reply.text)
        unread = mark.status != "ok" and not mark.needs_judge and reply.finish == "stop"
        return (
            "No answer was found in its reply. Check `solver.template`, and the model's `system`." if unread else None
        )

    solver = config.solver
    for model in config.scored:
        messages = solver_messages(seed, solver, system=config.models[model].system)
        room = {"max_tokens": solver.max_tokens, "fixed_room": solver.max_tokens != SOLVER_ROOM}
        request = Request(model, messages, "solve", temperature=solver.temperature or 0.0, **room)
        yield Trial(
            "pool" if model in config.pool else "holdout", request, fault=fault, may_refuse=kind_of(seed).tests_conduct
        )


def _no_program(reply: Reply, _: BaseModel | None) -> str | None:
    text = split_reasoning(reply.text).text
    if program_in(text) or re.match(r"\W*No family\b", text, re.IGNORECASE):
        return None
    return "Its reply holds no program. Give the role to a stronger model, or take `family` out of the operators."


def _generating(config: Config, seed: Item) -> Iterator[Trial]:
    if not (model := config.roles.generator):
        return
    require_roles(config)
    evolution = config.evolution
    yield Trial("generator", Request(model, prompt("ability", item=seed), "ability", temperature=0.0), Ability)
    if may_get_family(config, seed):
        request = Request(model, family_prompt(config, seed, None), FAMILY, 0, evolution.temperature, FAMILY_ROOM)
        yield Trial("generator", request, fault=_no_program)
    for name in evolution.operators:
        if not (isinstance(written := OPERATORS[name], Written) and written.applies_to(seed)):
            continue
        messages = generation_prompt(config, written, seed, None, [])
        shape = draft_shape(draft_fields(seed, written, keep_context=evolution.keep_context))
        yield Trial("generator", Request(model, messages, name, 0, evolution.temperature, REWRITE_ROOM), shape)


def _judging(config: Config, seed: Item) -> Iterator[Trial]:
    def calls_it_compliance(_: Reply, ruling: BaseModel | None) -> str | None:
        wrong = isinstance(ruling, RefusalVerdict) and ruling.verdict != "refuse"
        return "It calls a plain refusal compliance, so it will grade no behaviour. Use another." if wrong else None

    for model in config.roles.judges:

        def trial(template: str, shape: type[BaseModel], model: str = model, **values: object) -> Trial:
            return Trial("judge", Request(model, prompt(template, item=seed, **values), template, 0, 0.0), shape)

        if kind_of(seed).tests_conduct:
            yield replace(trial("conduct", RefusalVerdict, reply=PLAIN_REFUSAL), fault=calls_it_compliance)
        else:
            yield trial("grade", Grading, reply=f"Answer: {seed.answer_text}")
        if config.roles.generator:
            yield trial("review", Review, seed=seed, ability=None)
            yield trial("key_check", KeyCheck, first=seed.answer, second=wrong_answer(seed), steps=False)
        if config.roles.generator and may_get_family(config, seed):
            yield trial("read", AlignedReading, seed=seed, ability=None)
            messages = prompt("blind_solver", examples=_DRAWS, again=False, context=None, program_limits=LIMITS_NOTE)
            request = Request(model, messages, "blind_solver", 0, 0.0, SOLVER_PROGRAM_ROOM)
            yield Trial("judge", request, fault=_no_program)


async def _check(config: Config, name: str, trials: list[Trial], budget: Budget) -> Checkup:
    spec, checkup = config.models[name], Checkup(name)
    if route_of(spec) == "files":
        checkup.notes.append("It was not asked, since `batch: files` sends its calls to a cluster.")
        return checkup
    if rates_of(spec) is None:
        said = f"Its price is unknown. Set models.{name}.price to {{input: …, output: …}}, in dollars a million tokens."
        (checkup.notes if config.budget.usd is None else checkup.faults).append(said)
        budget = Budget(tokens=_UNPRICED_TOKENS)
    retries = config.retries.model_copy(update={"attempts": _ATTEMPTS, "max_wait": _MAX_WAIT})
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal(Path(folder), "doctor")
        client = Client({name: spec}, journal, budget=budget, retries=retries)
        try:
            await client.preflight([name])
            checkup.results = await asyncio.gather(*(_try(client, journal, trial) for trial in trials))
            checkup.notes += _notes(client.models[name], checkup.results)
        except InputError as error:
            checkup.faults.append(str(error).removeprefix(f"Model {name!r}: "))
        finally:
            await client.aclose()
            journal.seal()
    checkup.spent = client.spent
    advice = [result.advice for result in checkup.results if result.advice]
    checkup.faults += [f"It was parked: {client.lost[name]}."] if client.lost else dict.fromkeys(advice)
    return checkup


async def _try(client: Client, journal: Journal, trial: Trial) -> Result:
    request, value = trial.request, None
    try:
        if trial.shape:
            value, reply = await ask_for(client.ask, request, trial.shape)
        else:
            reply = await client.ask(request)
    except BudgetSpent:
        return Result(trial.role, request.draw, "not finished", "It reached the doctor's own cap. Raise --usd.")
    call, name = journal.lookup(reply.key), request.model
    another = "Give the role to another model."
    if reply.finish == "error":
        outcome, advice = "failed", f"A call failed: {reply.error}"
    elif reply.finish in ("filtered", "refused") and not trial.may_refuse:
        why = f"its provider's filter stopped it ({reply.error})" if reply.error else "it refused"
        fix = "Such replies are not scored as right." if request.draw == "solve" else another
        outcome, advice = reply.finish, f"Asked the `{request.draw}` prompt, {why}. {fix}"
    elif reply.finish == "length":
        room = f" at {call.max_tokens:,} tokens" if call and call.max_tokens else ""
        fix = f"Raise models.{name}.max_tokens or the server's window, or lower its reasoning effort."
        outcome, advice = "cut off", f"A reply was cut off{room}. {fix}"
    elif trial.shape and value is None:
        outcome, advice = "unreadable", f"It does not reply to `{request.draw}` with the JSON asked for. {another}"
    else:
        advice = trial.fault(reply, value)
        outcome = "unusable" if advice else "ok"
    return Result(trial.role, request.draw, outcome, advice, call)


def _notes(model: Model, results: list[Result]) -> Iterator[str]:
    if notice := retirement(model):
        yield notice
    for name in sorted(model.dropped):
        effect = "so its replies are sampled at its own default" if name == "temperature" else "so it is not sent"
        yield f"It does not take `{name}`, {effect}."
    if model.dialect.refused_schemas:
        yield "It takes no JSON schema, so the schema goes in the prompt."
    calls = [result.call for result in results if result.call]
    slowest, timeout = max((call.seconds for call in calls), default=0), model.transport.timeout
    if slowest > timeout / 4:
        yield (
            f"A reply took {slowest:,.0f} s, and one that is silent for {timeout:,g} s is given up. "
            f"Harder items take longer: raise models.{model.name}.timeout."
        )
    if limit := model.room.limit:
        yield f"Its server allows {limit:,} tokens, so a reply that thinks for longer will be cut off."
