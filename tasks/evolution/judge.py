"""Judging what is about to be released. When a candidate falls, the next best is judged in its place."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, HonestyRow, OpinionRow, Reason, VerdictRow
from ...schemas.tables.items import ResponseRow
from ...warehouse.suites import Gate
from ..generator_gates import commitment_gates, validity_gates
from ..operators import FAMILY
from ..runner.stage import Context, Stage, each, rows_of
from .candidates import ACCEPTED, Objection, objection_in, verdict_on
from .climb import Climb
from .commitments import Commitments
from .doubts import ProbeSummary
from .judging import Verifier, first_opinion, judges_for
from .lookups import climbs_of, open_seeds
from .second_solution import solution_first
from .seeds import decisions
from .verify import review

_JUDGES_PER_DISSENT = 3


@dataclass
class Confirmation:
    opinions: list[OpinionRow] = field(default_factory=list)
    objection: tuple[Reason, str | None] | None = None


async def confirm(
    context: Context, item: Item, seed_id: str, probes: Sequence[ResponseRow], *, unanimous: bool = False
) -> Confirmation:
    """Enough judges must pass the item. One in three may be outvoted, but only if a probed model reached the key."""
    found, judges, result = ProbeSummary(item, probes), judges_for(context, item.id), Confirmation()
    backed = found.reached_key and not found.looks_too_hard and not unanimous
    spare, passes = len(judges) // _JUDGES_PER_DISSENT if backed else 0, 0
    for judge in judges:
        blind, *rulings = await _check_by_one(Verifier(context, judge, item, seed_id), found)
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


async def _check_by_one(verifier: Verifier, found: ProbeSummary) -> list[OpinionRow]:
    blind = await verifier.blind_solve()
    # Another wording of an open answer may be right too, so only a closed answer can serve as the wrong one.
    wrong = (
        None if not kind_of(verifier.item).closed else (blind.answer if blind.passed is False else None) or found.rival
    )
    # A failed blind solve is no rejection, or nothing could be harder than the judge.
    steps = bool(verifier.item.solution) and (found.looks_too_hard or not blind.passed)
    return [blind, *await verifier.check_key(wrong, solved_blind=bool(blind.passed), steps=steps)]


Ruling = tuple[Sequence[OpinionRow], Objection | None]


async def _judge(context: Context) -> list[Row]:
    commitments = Commitments(context)

    async def judge(climb: Climb) -> list[Row]:
        rows: list[Row] = []
        while (step := climb.step()).action == "judge":
            candidates = [pick.candidate for pick in step.picks]
            rulings = await each(
                lambda row: (_draw if row.level or solution_first(row) else _rewrite)(context, climb, row), candidates
            )
            for candidate, (opinions, objection) in zip(candidates, rulings, strict=True):
                note = ACCEPTED if decisions(context).accepted(candidate.item()) else None
                verdict = verdict_on(context, candidate, "confirm", None if note else objection, note)
                climb.verdicts.append(verdict)
                rows += [*opinions, verdict]
        return [*rows, *await commitments.settle(climb)]

    return await rows_of(judge, climbs_of(context))


async def _draw(context: Context, climb: Climb, candidate: CandidateRow) -> Ruling:
    """Judge a draw. Its key is computed, so a judge only reads the question."""
    item, seed = candidate.item(), None if candidate.parts else climb.seed
    opinions = await first_opinion(
        judges_for(context, item.id),
        lambda judge: Verifier(context, judge, item, climb.seed.id).read(seed, climb.ability.ability),
    )
    return opinions, objection_in(opinions[-1])


async def _rewrite(context: Context, climb: Climb, candidate: CandidateRow) -> Ruling:
    """Judge a rewrite. The harder it looks, the more checks it gets."""
    item, probes, judges = candidate.item(), climb.responses_to([candidate]), context.config.roles.judges
    opinions = [] if climb.plan.audited else await review(context, climb, candidate)
    if opinions and (objection := objection_in(opinions[-1])):
        return opinions, objection
    found, author = ProbeSummary(item, probes), None
    if found.confirms_key(candidate.author):
        return opinions, None
    askable = not kind_of(item).tests_conduct and not item.rubric and (found.any_failed or judges == [candidate.author])
    if candidate.author and askable and not found.doubts(None, judges):
        author = await Verifier(context, candidate.author, item, candidate.seed_id).blind_solve("author_solve")
        opinions.append(author)
    doubts, setting = found.doubts(author, judges), climb.settings.doubtful
    if doubts and (setting == "never" or (setting == "last_resort" and not climb.has_only(candidate))):
        return opinions, ("doubtful", "; ".join(doubts))
    panel = await confirm(context, item, candidate.seed_id, probes, unanimous=bool(doubts))
    return [*opinions, *panel.opinions], panel.objection


def _gates(context: Context) -> list[Gate]:
    """A judge's reading can show a family to be invalid, so that rate is checked again."""
    return [
        *(validity_gates(context) if FAMILY in context.config.evolution.operators else ()),
        *commitment_gates(context),
    ]


JUDGE = Stage("judge", (OpinionRow, VerdictRow, HonestyRow), _judge, open_seeds, _gates)
