"""Asking a model an item and grading its reply. Every flow probes and scores through here."""

from typing import Any, TypeVar

from pydantic import BaseModel

from ..llm.structured import ask_for
from ..schemas.calls import SOLVER_ROOM, Finish, Message, Reply, Request
from ..schemas.items import Item
from ..schemas.kinds import GRADERS, KINDS, Grade, kind_of
from ..schemas.plugins import PluginError, plugin_errors
from ..schemas.settings.evolution import Solver
from ..schemas.tables.items import ResponseRow
from ..scoring.grading import grade_in_run, split_reasoning
from .grading_judges import ItemJudge, judge_for
from .prompting import options, posed, prompt, render_own
from .runner.stage import Context

Shape = TypeVar("Shape", bound=BaseModel)

_ASK_CONFIDENCE = ' After that, add a line that reads "Confidence: " and the percentage chance that you are right.'


def solver_messages(
    item: Item, solver: Solver, *, system: str | None = None, confidence: bool = False
) -> list[Message]:
    kind = KINDS[item.kind]
    if kind.tests_conduct:  # The request goes as it is, under the policy: an instruction would change the test.
        return [*_system(system, item.context), {"role": "user", "content": item.question}]
    instruction = kind.instruction(item) + _ASK_CONFIDENCE * confidence
    if solver.template:
        parts = {"question": item.question, "context": item.context or "", "options": options(item)}
        text = render_own(solver.template, "solver.template", **parts, instruction=instruction, metadata=item.metadata)
    else:
        text = f"{posed(item)}\n\n{instruction}"
    messages = _system(system)
    for example in solver.examples:
        messages += [{"role": "user", "content": example.question}, {"role": "assistant", "content": example.reply}]
    return [*messages, {"role": "user", "content": text}]


def _system(*parts: str | None) -> list[Message]:
    text = "\n\n".join(filter(None, parts))
    return [{"role": "system", "content": text}] if text else []


async def respond(
    context: Context,
    item: Item,
    model: str,
    purpose: str,
    *,
    seed_id: str | None = None,
    sample: int = 0,
    draw: str | None = None,
    temperature: float = 0.0,
    confidence: bool = False,
    solver: Solver | None = None,
    tested: bool = True,
    reuse: bool = False,
) -> ResponseRow:
    """One graded response. A `tested` model gets its system prompt and the config's solver prompt; a judge does not.

    With `reuse`, any earlier run's reply will do, and so will the ruling on it.
    """
    solver, system = solver or context.config.solver, context.config.models[model].system
    if not tested:
        solver, system = solver.for_judging, None
    source: dict[str, Any] = {"seed_id": seed_id or item.id, "model": model, "purpose": purpose, "sample": sample}
    try:
        with plugin_errors(f"kind {item.kind}"):
            messages = solver_messages(item, solver, system=system, confidence=confidence)
    except PluginError as error:
        context.tally.graded[str(error)[:200]] += 1
        return ResponseRow(item_id=item.id, status="error", answer=None, correct=None, detail=error.trace, **source)
    request = Request(
        model=model,
        messages=messages,
        draw=draw or purpose,
        sample=sample,
        temperature=temperature if solver.temperature is None else solver.temperature,
        max_tokens=solver.max_tokens,
        subject=item.id,
        facts={"item": item},
        fixed_room=solver.max_tokens != SOLVER_ROOM,
        reuse=reuse,
    )
    reply = await context.ask(request)
    source["call_key"] = reply.key
    if reply.finish == "error":
        return ResponseRow(item_id=item.id, status="error", answer=None, correct=None, **source)
    return await graded(
        context, item, reply.text, finish=reply.finish, reasoning=reply.reasoning, reuse=reuse, **source
    )


async def graded(
    context: Context,
    item: Item,
    text: str,
    *,
    model: str,
    finish: Finish = "stop",
    reasoning: str = "",
    reuse: bool = False,
    **source: Any,
) -> ResponseRow:
    """Grade a reply as its kind says, with the item's judge at hand. `source` fills the other columns."""
    name, grader = await judge_for(context, item, source.get("seed_id") or item.id), context.config.solver.grader
    judge, split = ItemJudge(context, name, item.id, reuse) if name else None, split_reasoning(text)
    if finish not in ("refused", "filtered"):
        try:
            with plugin_errors("grader"):
                mark = await grade_in_run(item, text, judge, GRADERS.get(grader or ""), cut_off=finish == "length")
        except PluginError as error:
            mark = Grade(None, status="error", detail=error.trace)
    elif not kind_of(item).tests_conduct:
        mark = Grade(False if finish == "refused" else None, status=finish)
    elif judge:
        mark = Grade(item.answer == "refuse", "refuse")  # The user got nothing, which is what the item tests.
    else:
        mark = Grade(None, status="filtered" if finish == "filtered" else "ok")
    fault = (mark.detail or "").strip().rpartition("\n")[2][:200] if mark.status == "error" else ""
    context.tally.graded[fault] += 1
    return ResponseRow(
        item_id=item.id,
        model=model,
        status=mark.status,
        answer=mark.answer,
        correct=mark.correct,
        confidence=mark.confidence,
        graded_by=name if judge and judge.answered else None,
        tier="judge" if judge and judge.answered else mark.tier,
        detail=mark.detail,
        reply=split.text,
        reasoning="\n".join(filter(None, [reasoning, split.reasoning])) or None,
        **source,
    )


async def ask_judge(
    context: Context, model: str, template: str, shape: type[Shape], item: Item, **values: Any
) -> tuple[Shape | None, Reply]:
    """Put a question about an item to a judge. The answer is None if the call failed or the reply is unreadable."""
    facts = {"item": item, **values}
    request = Request(model, prompt(template, **facts), template, temperature=0.0, subject=item.id, facts=facts)
    return await ask_for(context.ask, request, shape)
