"""Checking that the statement of a code or SQL item says what its reference does.

A judge solves the item from the statement alone. If its solution fails, the difference is settled.
"""

import asyncio
from collections.abc import Sequence
from zlib import crc32

from ...schemas.calls import Message, Request
from ...schemas.items import Item
from ...schemas.replies import Settlement
from ...schemas.tables.evolution import CandidateRow, OpinionRow, Reason
from ...scoring.grading import grade
from ..operators import OPERATORS, REVIEWER_EDIT, SolutionFirst, operators_of
from ..runner.stage import Context
from ..solving import ask_judge, solver_messages
from .judging import judges_for

_MOST_SOLUTIONS = 3
_ROOM = 6000


def solution_first(candidate: CandidateRow) -> SolutionFirst | None:
    """The operator that settles its disputes, if a second solution checks it. An edit is checked as a new item is."""
    if candidate.operator == REVIEWER_EDIT:
        return next((one for one in operators_of(SolutionFirst).values() if one.applies_to(candidate.item())), None)
    return operator if isinstance(operator := OPERATORS[candidate.operator], SolutionFirst) else None


async def second_solution(context: Context, candidate: CandidateRow, operator: SolutionFirst) -> OpinionRow:
    """It passes if a judge's solution agrees with the reference, at once or after each difference went against it."""
    item, judges = candidate.item(), judges_for(context, candidate.id)
    messages, settled = solver_messages(item, context.config.solver.for_judging), 0

    def opinion(reason: Reason | None, text: str) -> OpinionRow:
        passed = None if reason in ("unjudged", "call_failed") else reason is None
        where = {"item_id": item.id, "seed_id": candidate.seed_id, "judge": judges[0]}
        return OpinionRow(**where, test="second_solution", passed=passed, reason=reason, text=text)

    for _ in range(_MOST_SOLUTIONS):
        request = Request(judges[0], messages, "second_solution", temperature=0.0, max_tokens=_ROOM, subject=item.id)
        reply = await context.ask(request)
        if reply.finish == "error":
            return opinion("call_failed", reply.error or "")
        found = await asyncio.to_thread(grade, item, reply.text, cut_off=reply.finish == "length")
        if found.correct:
            after = f", once {settled} of its differences had been settled against it" if settled else ""
            return opinion(None, f"A judge's solution, from the statement alone, agrees{after}.")
        if found.correct is None:
            return opinion("unjudged", found.detail or f"the judge's solution is {found.status}")
        dispute = await asyncio.to_thread(operator.dispute, item, found.answer) if found.answer else None
        told = "It has no code, does not run, or is too slow."
        if dispute:
            if objection := await _settle(context, judges, item, dispute.about, dispute.reference, dispute.other):
                return opinion(*objection)
            if not operator.mends:
                return opinion(
                    None, "A judge's solution differed. Shown both unmarked, the judges chose the reference."
                )
            told, settled = (
                f"{dispute.about} It must give {dispute.reference}, and yours gives {dispute.other}.",
                settled + 1,
            )
        again: list[Message] = [
            {"role": "assistant", "content": found.text},
            {"role": "user", "content": f"Your solution fails. {told} Follow the task's wording, and write it again."},
        ]
        messages = [*messages, *again]
    return opinion("disputed" if settled else "unjudged", "No second solution came to agree with the reference.")


async def _settle(
    context: Context, judges: Sequence[str], item: Item, about: str, reference: str, other: str
) -> tuple[Reason, str] | None:
    """The reference must win in both orders, so that a judge which favours a place settles nothing."""
    start = crc32(item.id.encode())
    for turn in (0, 1):
        own, (first, second) = (("first", (reference, other)), ("second", (other, reference)))[(start + turn) % 2]
        others = [judge for judge in judges if judge != context.config.roles.generator] or judges
        judge = others[(turn + 1) % len(others)]
        ruling, _ = await ask_judge(context, judge, "settle", Settlement, item, about=about, first=first, second=second)
        if ruling is None:
            return "unjudged", "the difference from a second solution was not settled"
        if ruling.verdict != own:
            reason = "ill_posed" if ruling.verdict == "unclear" else "wrong_key"
            return reason, f"{about}\nThe reference: {reference}\nA second solution: {other}\n{ruling.explanation}"
    return None
