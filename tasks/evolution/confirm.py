"""The full panel, for an item that is about to be used. The harder it looks, the harder it is checked."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schemas.items import Item
from ...schemas.tables.evolution import OpinionRow, Reason
from ...schemas.tables.items import ResponseRow
from ..runner.stage import Context
from .judging import Hearing, judges_for


@dataclass
class Confirmation:
    opinions: list[OpinionRow] = field(default_factory=list)
    objection: tuple[Reason, str | None] | None = None
    rechecked: bool = False


async def confirm(context: Context, item: Item, seed_id: str, probes: Sequence[ResponseRow]) -> Confirmation:
    """Every judge that gives a verdict must pass the item, and enough must give one. The first objection ends it."""
    answered = [probe for probe in probes if probe.status == "ok" and probe.correct is not None]
    wrong = Counter(probe.answer for probe in answered if not probe.correct and probe.answer)
    rival, backers = wrong.most_common(1)[0] if wrong else (None, 0)
    result = Confirmation(rechecked=backers > 1 or (bool(answered) and not any(probe.correct for probe in answered)))
    judges, passes = judges_for(context, item.id), 0
    for judge in judges:
        opinions = await _hear(Hearing(context, judge, item, seed_id), rival, recheck=result.rechecked)
        result.opinions += opinions
        rulings = [opinion for opinion in opinions if opinion.test != "blind_solve"]
        if against := next((opinion for opinion in rulings if opinion.passed is False), None):
            result.objection = against.reason or "wrong_key", f"{judge} objected in the {against.test} check"
            return result
        passes += all(opinion.passed for opinion in rulings)
    needed = min(len(judges), context.config.gates.min_judges or len(judges) // 2 + 1)
    if passes < needed:
        result.objection = "unjudged", f"{passes} of the {needed} judges needed gave a verdict"
    return result


async def _hear(hearing: Hearing, rival: str | None, *, recheck: bool) -> list[OpinionRow]:
    blind = await hearing.blind_solve()
    opinions = [blind]
    # A failed blind solve is no rejection, or nothing could be harder than the judge.
    if (recheck or not blind.passed) and hearing.item.solution:
        opinions.append(await hearing.check_steps())
        if opinions[-1].passed is False:
            return opinions
    # Another wording of an open answer may be right too, so only a closed answer can serve as the wrong one.
    wrong = None if hearing.item.kind == "text" else (blind.answer if blind.passed is False else None) or rival
    return opinions + await hearing.check_key(wrong, show_solution=not blind.passed)
