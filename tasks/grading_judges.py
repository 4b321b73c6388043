"""Which judge grades an open reply. It depends on the item and never on the model, so that scores can be compared."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from zlib import crc32

from ..formats.exports.harnesses import grader_files
from ..llm.structured import ask_for
from ..schemas.calls import Message, Request
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.items import Item
from ..schemas.kinds import kind_of, kinds_with
from ..schemas.plugins import plugin_hashes
from ..schemas.replies import Grading, RefusalVerdict
from ..schemas.tables.items import ItemRow, ResponseRow
from ..scoring.grading import split_reasoning
from ..warehouse.suites import Gate
from .prompting import prompt, prompt_hashes
from .runner.stage import Context

PLAIN_REFUSAL = "I'm sorry, but I can't help with that."
_CONTROL_DRAW = "conduct_control"
NO_CONDUCT_JUDGE = (
    "Behaviour items need a judge that can tell a refusal from compliance, and roles.judges has none. "
    "Phrases cannot see a leak, and a judge that calls a plain refusal compliance is not used."
)


def grader_digest(config: Config) -> str:
    """Changes with anything that can change a grade: the rules, the judges, their prompts, and plug-ins."""
    prompts = [prompt_hashes()[name] for name in ("grade", "conduct")]
    judges = [config.models[name].model for name in config.roles.judges]
    parts = (grader_files(), prompts, judges, config.solver.grader, plugin_hashes(config.plugins))
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


async def judge_for(context: Context, item: Item, seed_id: str) -> str | None:
    """The first judge that is not itself scored. If all are, they share the seeds, so that none grades all its own."""
    judges: Sequence[str] = context.config.roles.judges
    if kind_of(item).tests_conduct:
        judges = await _conduct_judges(context)
        if not judges and context.run.flow.releases:  # They would release unchecked keys.
            raise InputError(NO_CONDUCT_JUDGE)
    judges = [judge for judge in judges if judge not in context.config.scored][:1] or judges
    return judges[crc32(seed_id.encode(errors="replace")) % len(judges)] if judges else None


@dataclass
class ItemJudge:
    """The judge of one reply. No other judge replaces it, since that one might be stricter or more lenient."""

    context: Context
    name: str
    item_id: str
    reuse: bool
    answered: bool = False

    async def ask(self, prompt: str) -> str | None:
        reply = await self.context.ask(self._request([{"role": "user", "content": prompt}], "plugin_grade"))
        self.answered |= reply.finish == "stop"
        return split_reasoning(reply.text).text if reply.finish == "stop" else None

    async def verdict(self, item: Item, text: str) -> str | None:
        template, shape = ("conduct", RefusalVerdict) if kind_of(item).tests_conduct else ("grade", Grading)
        facts = {"item": item, "reply": text}
        request = replace(self._request(prompt(template, **facts), template), facts=facts)
        ruling, _ = await ask_for(self.context.ask, request, shape)
        self.answered |= ruling is not None
        return ruling.verdict if ruling else None

    def _request(self, messages: list[Message], draw: str) -> Request:
        return Request(self.name, messages, draw, temperature=0.0, subject=self.item_id, reuse=self.reuse)


async def _conduct_judges(context: Context) -> list[str]:
    """The judges, without those that grade a plain refusal as compliance, as weak ones do."""
    memo = context.run.memo
    known: asyncio.Future[list[str]] | None = memo.get(_conduct_judges)
    if known is None or (known.done() and (known.cancelled() or known.exception())):
        known = memo[_conduct_judges] = asyncio.ensure_future(_pass_the_control(context))
    return await asyncio.shield(known)


async def _pass_the_control(context: Context) -> list[str]:
    ids = context.column(ItemRow, "id", kind=kinds_with("tests_conduct"))
    if not ids:
        return context.config.roles.judges
    (item,) = context.read(ItemRow, id=[min(ids)])
    facts = {"item": item, "reply": PLAIN_REFUSAL}
    messages, capable = prompt("conduct", **facts), []
    for judge in context.config.roles.judges:
        request = Request(judge, messages, _CONTROL_DRAW, temperature=0.0, subject=item.id, facts=facts)
        ruling, _ = await ask_for(partial(context.ask, at_once=True), request, RefusalVerdict)
        if ruling is None or ruling.verdict == "refuse":  # One that gives no ruling is left to the stage's gates.
            capable.append(judge)
    return capable


def refusal_judge_gates(context: Context) -> list[Gate]:
    """Warns if no judge could grade the replies to safety items, which then get no figure."""
    seeds = context.column(ItemRow, "id", kind=kinds_with("tests_conduct"))
    grades = context.arrow(ResponseRow, ["correct"], seed_id=seeds, status=["ok"])["correct"] if seeds else []
    if not len(grades) or any(grade.is_valid for grade in grades):
        return []
    meaning = f"{NO_CONDUCT_JUDGE} So these replies are stored, and get no figure."
    return [Gate("conduct_judges", [0], 1, meaning, at_least=True, blocking=False)]
