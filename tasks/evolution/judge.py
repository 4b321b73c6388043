"""Judging what is about to be released. When a candidate falls, the next best is judged in its place."""

from collections.abc import Sequence

from ...schemas.kinds import kind_of
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import CandidateRow, HonestyRow, OpinionRow, VerdictRow
from ...warehouse.suites import Gate
from ..operators import FAMILY, OPERATORS, SolutionFirst
from ..runner.stage import Context, Stage, each, rows_of
from .candidates import ACCEPTED, Objection, objection_in, verdict_on
from .climb import Climb
from .commitments import Commitments
from .confirm import confirm
from .doubts import Testimony
from .gates import commitment_gates, validity_gates
from .judging import Hearing, first_opinion, judges_for
from .lookups import climbs_of, open_seeds
from .seeds import decisions
from .verify import review

Ruling = tuple[Sequence[OpinionRow], Objection | None]


async def _judge(context: Context) -> list[Row]:
    commitments = Commitments(context)

    async def judge(climb: Climb) -> list[Row]:
        rows: list[Row] = []
        while (step := climb.step()).action == "judge":
            candidates = [pick.candidate for pick in step.picks]
            rulings = await each(
                lambda row: (_draw if row.level or _is_executed(row) else _rewrite)(context, climb, row), candidates
            )
            for candidate, (opinions, objection) in zip(candidates, rulings, strict=True):
                note = ACCEPTED if decisions(context).accepted(candidate.item()) else None
                verdict = verdict_on(context, candidate, "confirm", None if note else objection, note)
                climb.verdicts.append(verdict)
                rows += [*opinions, verdict]
        return [*rows, *await commitments.settle(climb)]

    return await rows_of(judge, climbs_of(context))


def _is_executed(candidate: CandidateRow) -> bool:
    return isinstance(OPERATORS[candidate.operator], SolutionFirst)


async def _draw(context: Context, climb: Climb, candidate: CandidateRow) -> Ruling:
    """The key is computed, so a judge only reads the question. A chain or combination is true to its seed."""
    item, seed = candidate.item(), None if candidate.parts else climb.seed
    opinions = await first_opinion(
        judges_for(context, item.id),
        lambda judge: Hearing(context, judge, item, climb.seed.id).read(seed, climb.ability.ability),
    )
    return opinions, objection_in(opinions[-1])


async def _rewrite(context: Context, climb: Climb, candidate: CandidateRow) -> Ruling:
    """The harder it looks, the harder it is checked."""
    item, probes, judges = candidate.item(), climb.responses_to([candidate]), context.config.roles.judges
    opinions = [] if climb.plan.audited else await review(context, climb, candidate)
    if opinions and (objection := objection_in(opinions[-1])):
        return opinions, objection
    heard, author = Testimony(item, probes), None
    if heard.confirms_key(candidate.author):
        return opinions, None
    askable = not kind_of(item).tests_conduct and not item.rubric and (heard.any_failed or judges == [candidate.author])
    if candidate.author and askable and not heard.doubts(None, judges):
        author = await Hearing(context, candidate.author, item, candidate.seed_id).blind_solve("author_solve")
        opinions.append(author)
    doubts, setting = heard.doubts(author, judges), climb.settings.doubtful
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
