"""Putting a suspect item to the judges, and weighing what they find."""

import textwrap
from collections import Counter
from collections.abc import Sequence

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.replies import KeyCheck
from ...schemas.tables.audit import Finding, FindingRow
from ...scoring.grading import grade, same_answer
from ...scoring.suspicion import Suspicion
from ..evolution.judging import wrong_answer
from ..runner.stage import Context
from ..solving import consult

_FAULTS = {"wrong_key": "the key wrong", "ill_posed": "it ill-posed"}
_QUOTED = 240


async def hear(context: Context, judge: str, item: Item, suggested: str | None) -> FindingRow:
    """The key and its rival are shown unmarked and in a shuffled order, so that the judge cannot defer to either."""
    rival = suggested or wrong_answer(item)
    order = context.rng("audit", item.id, judge).choice([1, -1])
    first, second = (item.answer, rival)[::order]
    check, reply = await consult(context, judge, "audit/hear", KeyCheck, item, first=first, second=second)
    if check is None:
        return FindingRow(item_id=item.id, judge=judge, finding=None, answer=None, reasoning=reply.error or reply.text)
    on_key, on_rival = (check.first_correct == "yes", check.second_correct == "yes")[::order]
    own = _own_answer(item, check.answer)
    finding: Finding | None = None
    if check.well_posed == "no":
        finding = "ill_posed"
    elif not on_key and own != item.answer:
        finding, own = "wrong_key", own or (rival if on_rival else None)
    elif on_key and (not kind_of(item).closed or (own in (None, item.answer) and not on_rival)):
        finding = "sound"
    return FindingRow(item_id=item.id, judge=judge, finding=finding, answer=own, reasoning=check.explanation)


def _own_answer(item: Item, stated: str) -> str | None:
    if same_answer(item, stated):
        return item.answer
    if kind_of(item).tests_conduct:
        return wrong_answer(item) if stated.strip(" .").lower() == wrong_answer(item) else None
    own = grade(item, f"Answer: {stated}")
    return own.answer if own.status == "ok" else None


def weigh(pattern: Suspicion, findings: Sequence[FindingRow]) -> tuple[Suspicion, bool | None]:
    """The suspicion after the hearing, and whether most of the judges, silent ones included, found a fault.

    The pattern of responses counts as one more judge.
    """
    against = [row for row in findings if row.finding in _FAULTS]
    sound, judges = sum(row.finding == "sound" for row in findings), len(findings)
    confirmed = True if 2 * len(against) > judges else False if 2 * sound > judges else None
    suspicion = (pattern.suspicion + len(against)) / (1 + len(against) + sound)

    counts = Counter(_FAULTS.get(row.finding, "it sound") for row in findings if row.finding)
    views = ", ".join(f"{count} of {judges} judges find {view}" for view, count in counts.most_common())
    reason = f"{pattern.reason}; {views or 'no judge gave a usable ruling'}"
    if quoted := next((row for row in against if row.reasoning and confirmed is not False), None):
        reason += f" ({quoted.judge}: {_ending(quoted.reasoning or '')})"

    keys = Counter(row.answer for row in against if row.finding == "wrong_key" and row.answer)
    agreed = next((answer for answer, count in keys.items() if 2 * count > judges), None)
    return Suspicion(suspicion, reason, pattern.suggested_answer if confirmed is None else agreed), confirmed


def _ending(reasoning: str) -> str:
    """A judge's conclusion comes last."""
    backwards = textwrap.shorten(" ".join(reversed(reasoning.split())), _QUOTED, placeholder=" …")
    return " ".join(reversed(backwards.split()))
