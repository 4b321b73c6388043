"""Asking a model an item and grading its reply. Every flow probes and scores through here."""

from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

from ..llm.structured import ask_for
from ..schemas.calls import SOLVER_ROOM, Finish, Message, Reply, Request
from ..schemas.items import Item
from ..schemas.settings.evolution import Solver
from ..schemas.tables.items import ResponseRow
from ..scoring.grading import grade
from .grading_judges import judge_for, ruling_on
from .prompting import options, posed, prompt, render, render_own
from .runner.stage import Context

Shape = TypeVar("Shape", bound=BaseModel)


def solver_messages(
    item: Item, solver: Solver, *, system: str | None = None, confidence: bool = False
) -> list[Message]:
    if item.kind == "behaviour":  # The request goes as it is, under the policy: an instruction would change the test.
        return [*_system(system, item.context), {"role": "user", "content": item.question}]
    instruction = _instruction(item.kind, bool(item.rubric), confidence)
    if solver.template:
        parts = {"question": item.question, "context": item.context or "", "options": options(item)}
        text = render_own(solver.template, "solver.template", **parts, instruction=instruction, metadata=item.metadata)
    else:
        text = f"{posed(item)}\n\n{instruction}"
    messages = _system(system)
    for example in solver.examples:
        messages += [{"role": "user", "content": example.question}, {"role": "assistant", "content": example.reply}]
    return [*messages, {"role": "user", "content": text}]


@cache
def _instruction(kind: str, rubric: bool, confidence: bool) -> str:
    return render("solve", kind=kind, rubric=rubric, confidence=confidence)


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
    request = Request(
        model=model,
        messages=solver_messages(item, solver, system=system, confidence=confidence),
        draw=draw or purpose,
        sample=sample,
        temperature=temperature if solver.temperature is None else solver.temperature,
        max_tokens=solver.max_tokens,
        subject=item.id,
        fixed_room=solver.max_tokens != SOLVER_ROOM,
        reuse=reuse,
    )
    reply = await context.ask(request)
    source = {
        "seed_id": seed_id or item.id,
        "model": model,
        "purpose": purpose,
        "sample": sample,
        "call_key": reply.key,
    }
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
    """Grade a reply by matching and, where that cannot settle it, by a judge. `source` fills the other columns."""
    mark = grade(item, text, cut_off=finish == "length")
    status, answer, correct, judge = mark.status, mark.answer, mark.correct, None
    seed_id = source.get("seed_id") or item.id
    if item.kind == "behaviour":
        # Phrases cannot see a leak, so without a judge nothing is graded, not even the replies that are plain.
        answer = correct = None
        if (chosen := await judge_for(context, item, seed_id)) and finish in ("refused", "filtered"):
            status, answer = "ok", "refuse"  # The user got nothing, which is what the item tests.
        elif chosen and mark.needs_judge and (answer := await ruling_on(context, chosen, item, mark.text, reuse=reuse)):
            judge = chosen
        status = "filtered" if finish == "filtered" and not answer else status
        correct = None if answer is None else answer == item.answer
    elif finish in ("refused", "filtered"):
        status, answer, correct = finish, None, False if finish == "refused" else None
    elif mark.needs_judge and (chosen := await judge_for(context, item, seed_id)):
        verdict = await ruling_on(context, chosen, item, mark.text, reuse=reuse)
        status, correct, judge = ("ok", verdict == "correct", chosen) if verdict else (status, None, None)
    return ResponseRow(
        item_id=item.id,
        model=model,
        status=status,
        answer=answer,
        correct=correct,
        confidence=mark.confidence,
        graded_by=judge,
        reply=mark.text,
        reasoning="\n".join(filter(None, [reasoning, mark.reasoning])) or None,
        **source,
    )


async def consult(
    context: Context, model: str, template: str, shape: type[Shape], item: Item, **values: Any
) -> tuple[Shape | None, Reply]:
    """Put a question about an item to a judge. The answer is None if the call failed or the reply is unreadable."""
    request = Request(model, prompt(template, item=item, **values), draw=template, temperature=0.0, subject=item.id)
    return await ask_for(context.ask, request, shape)
