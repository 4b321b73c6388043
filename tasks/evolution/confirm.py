"""The full panel, for an item that is about to be used. The harder it looks, the harder it is checked."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.tables.evolution import OpinionRow, Reason
from ...schemas.tables.items import ResponseRow
from ..runner.stage import Context
from .doubts import Testimony
from .judging import Hearing, judges_for

_JUDGES_PER_DISSENT = 3


@dataclass
class Confirmation:
    opinions: list[OpinionRow] = field(default_factory=list)
    objection: tuple[Reason, str | None] | None = None


async def confirm(
    context: Context, item: Item, seed_id: str, probes: Sequence[ResponseRow], *, unanimous: bool = False
) -> Confirmation:
    """Enough judges must pass the item. One in three may be outvoted, but only if a probed model reached the key."""
    heard, judges, result = Testimony(item, probes), judges_for(context, item.id), Confirmation()
    backed = heard.reached_key and not heard.looks_too_hard and not unanimous
    spare, passes = len(judges) // _JUDGES_PER_DISSENT if backed else 0, 0
    for judge in judges:
        blind, *rulings = await _hear(Hearing(context, judge, item, seed_id), heard)
        result.opinions += [blind, *rulings]
        if against := next((opinion for opinion in rulings if opinion.passed is False), None):
            if not spare:
                result.objection = against.reason or "wrong_key", f"{judge} objected in the {against.test} check"
                return result
            spare -= 1
        passes += all(opinion.passed for opinion in rulings)
    needed = min(len(judges), context.config.gates.min_judges or len(judges) // 2 + 1)
    if passes < needed:
        result.objection = "unjudged", f"{passes} of the {needed} judges needed passed it"
    return result


async def _hear(hearing: Hearing, heard: Testimony) -> list[OpinionRow]:
    blind = await hearing.blind_solve()
    # Another wording of an open answer may be right too, so only a closed answer can serve as the wrong one.
    wrong = (
        None if not kind_of(hearing.item).closed else (blind.answer if blind.passed is False else None) or heard.rival
    )
    # A failed blind solve is no rejection, or nothing could be harder than the judge.
    steps = bool(hearing.item.solution) and (heard.looks_too_hard or not blind.passed)
    return [blind, *await hearing.check_key(wrong, solved_blind=bool(blind.passed), steps=steps)]
