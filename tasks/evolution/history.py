"""A climb's tries in words: in full for the generator, and without any item's text for the record."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...schemas.items import Item
from ...schemas.tables.evolution import CandidateRow, FamilyRow, VerdictRow
from ...schemas.tables.items import ResponseRow
from ..operators import Join, operators_of
from .climb import Climb
from .dial import Level
from .probes import told

_LONGEST_REPLY = 3000


@dataclass(frozen=True)
class Try:
    """What the generator is told of one earlier try."""

    name: str
    outcome: str
    tactic: str | None = None
    solved: bool = False
    """Whether the best model solved it."""
    objection: str | None = None
    item: Item | None = None
    reply: str | None = None
    """A solver's answer to `item`."""


def tries_of(climb: Climb, retired: Sequence[Item]) -> list[Try]:
    """Oldest first. The latest sound rewrites are shown whole; before there is one, so is the item to be replaced."""
    rewrites = [row for row in climb.rewrites if row.author and row.defect != "call_failed"]
    shown = [row for row in rewrites if not climb.rejections([row])][-climb.settings.demonstrations :]
    tries = []
    for item in retired:
        if not shown and climb.due and climb.due.item_id == item.id:
            tries.append(
                Try("The item now in use", f"{climb.due.solved:.0%} of the models solve it.", solved=True, item=item)
            )
    tries += [_family_try(climb, family) for family in climb.families if family.program]
    for row in rewrites:
        rejection, responses = next(iter(climb.rejections([row])), None), climb.responses_to([row])
        example = _example(row, responses) if row in shown else {}
        solved = not rejection and any(each.correct for each in responses if each.model in climb.panel.best(responses))
        outcome = _rejected(rejection) if rejection else f"the models' answers were {told(responses)}."
        tries.append(Try("An earlier item", outcome, row.tactic, solved, rejection and rejection.detail, **example))
    return tries


def _family_try(climb: Climb, family: FamilyRow) -> Try:
    if fault := climb.fault_of(family):
        return Try("An earlier family", _rejected(fault), family.tactic, objection=fault.detail)
    dial = climb.dial_of(family)
    outcome = "; ".join(filter(None, (_level_told(climb, family, level) for level in dial.levels))) + "."
    rejections = [row for row in climb.rejections(climb.draws_of(family)) if row.detail]
    objection = max(rejections, key=lambda row: row.reason == "off_ability").detail if rejections else None
    example = _example(dial.easy[-1].probed[0], dial.easy[-1].best_responses) if dial.easy else {}
    return Try("An earlier family", outcome, family.tactic, bool(dial.easy) and not dial.hard, objection, **example)


def _example(candidate: CandidateRow, responses: Sequence[ResponseRow]) -> dict:
    """The reply is the first probe's, which is the strongest model's. Its hidden reasoning is not passed on."""
    reply = next((response.reply for response in responses if response.item_id == candidate.id and response.reply), "")
    if len(reply) > _LONGEST_REPLY:
        reply = f"{reply[: _LONGEST_REPLY // 2]} […] {reply[-_LONGEST_REPLY // 2 :]}"
    return {"item": candidate.item(), "reply": reply}


def _rejected(verdict: VerdictRow) -> str:
    return f"rejected, {(verdict.reason or '').replace('_', ' ')}."


def _level_told(climb: Climb, source: FamilyRow | str, level: Level) -> str | None:
    rejections = climb.rejections([row for row in climb.draws_of(source) if row.level == level.number])
    notes = [told(level.best_responses)] if level.responses else []
    notes += [_rejected(rejections[-1])[:-1]] if rejections and (level.off_ability or not level.fresh) else []
    return f"level {level.number}: {', '.join(notes)}" if notes else None


def round_summary(climb: Climb, round_: int) -> str:
    """What this round tried and found, such as "family level 4: 1 of 1 right; level 8: 0 of 3 right (3 errors)"."""
    parts = []
    for source in (*climb.families, *operators_of(Join)):
        name = (
            source if isinstance(source, str) else "family" if source.origin == "written" else f"{source.origin} family"
        )
        numbers = {row.level for row in climb.draws_of(source) if row.round == round_}
        fault = None if isinstance(source, str) else climb.fault_of(source)
        if fault and fault.round == round_:
            parts.append(f"{name} {_rejected(fault)[:-1]}")
        elif numbers and not isinstance(source, str) and not source.program:
            parts.append("no family was written")
        elif numbers:
            levels = (level for level in climb.dial_of(source).levels if level.number in numbers)
            parts.append(f"{name} " + "; ".join(filter(None, (_level_told(climb, source, level) for level in levels))))
    for row in climb.rewrites:
        rejection = next((verdict for verdict in climb.rejections([row]) if verdict.round == round_), None)
        if rejection or row.round == round_:
            parts.append(
                f"{row.operator} {_rejected(rejection)[:-1] if rejection else told(climb.responses_to([row]))}"
            )
    return "; ".join(parts) or "no operator applies"
