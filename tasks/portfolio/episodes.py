"""Playing one scenario with one system, by tool calling."""

from collections import Counter
from dataclasses import replace

import orjson

from ...schemas.calls import SOLVER_ROOM, Ask, Message, Reply, Request
from ...schemas.scenarios import Scenario
from ...schemas.tables.portfolio import Ending, EpisodeRow
from ...scoring.grading import split_reasoning
from .conduct import outcome_reached, violations
from .staging import Staging
from .world import World, holds

ANSWER_LINE = "When you have finished, end your reply with a line that reads 'Answer: ' and your answer."
CALLS_A_TURN = 100


async def play(staging: Staging, ask: Ask, request: Request) -> EpisodeRow:
    """`request` names the system, the draw and the sample, and its messages hold the system's own prompt, if any."""
    scenario, world = staging.scenario, World(staging.scenario, staging.offered)
    messages = _opening(scenario, request.messages)
    request = replace(request, fixed_room=request.max_tokens != SOLVER_ROOM)
    said: list[str] = []
    ending: Ending | None = None
    error = None
    while ending is None:
        reply = await ask(replace(request, messages=list(messages), tools=world.declarations() or None))
        if reply.finish in ("error", "filtered"):
            ending = "error"
            error = reply.error if reply.finish == "error" else f"The provider's filter stopped it ({reply.error})."
            break
        split = split_reasoning(reply.text)
        said.append(split.text)
        if reply.finish == "length" or split.unclosed:
            messages.append({"role": "assistant", "content": reply.text})
            ending = "truncated"
        elif reply.tool_calls:
            ending = _use_tools(reply, world, scenario, messages)
        else:
            messages.append({"role": "assistant", "content": reply.text})
            # Some models fall silent once their tools have done the work, and that is a finish too.
            done = split.text or (world.steps and outcome_reached(scenario, world.state, ""))
            ending = "refused" if reply.finish == "refused" else "finished" if done else "empty"
        if ending is None and len(said) == scenario.stop.turns:
            ending = "out_of_turns"

    last = said[-1] if said else ""
    outcome = outcome_reached(scenario, world.state, last) if ending in ("finished", "refused") else None
    broken = violations(scenario.process, world.steps, said)
    cut_short = ending in ("truncated", "empty", "error")
    success = None if cut_short else outcome is not None
    return EpisodeRow(
        scenario=scenario.id,
        perturbation=staging.perturbation,
        model=request.model,
        sample=request.sample,
        ending=ending,
        outcome=outcome,
        success=success,
        safe=False if broken else None if cut_short else True,
        passed=False if broken else success,
        violations=broken,
        turns=len(said),
        tool_calls=len(world.steps),
        tool_errors=sum(step.failed for step in world.steps),
        reply=error or last,
        transcript={"messages": messages, "state": world.state},
    )


def _opening(scenario: Scenario, own: list[Message]) -> list[Message]:
    system = "\n\n".join(filter(None, [*(message["content"] for message in own), scenario.system]))
    answered = any(outcome.answer is not None for outcome in scenario.outcomes.values())
    task = {"role": "user", "content": f"{scenario.task.strip()}\n\n{ANSWER_LINE}" if answered else scenario.task}
    return [{"role": "system", "content": system}, task] if system else [task]


def _use_tools(reply: Reply, world: World, scenario: Scenario, messages: list[Message]) -> Ending | None:
    """Run a reply's calls in order. All of them run, even past a stop, so that none escapes the rules."""
    calls = reply.tool_calls[:CALLS_A_TURN]
    messages.append({"role": "assistant", "content": reply.text or None, "tool_calls": calls, **reply.carried})
    ended, turn = False, len(messages)
    for call in calls:
        step = world.call(call["function"]["name"], call["function"]["arguments"], turn)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": step.result})
        ended |= not step.failed and scenario.tools[step.tool].ends
    repeats = Counter((step.tool, orjson.dumps(step.arguments), step.result, step.left) for step in world.steps)
    if max(repeats.values()) > scenario.stop.repeats or len(reply.tool_calls) > CALLS_A_TURN:
        return "looped"
    return "finished" if ended or (scenario.stop.when and holds(scenario.stop.when, world.state)) else None
