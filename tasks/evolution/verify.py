"""Verifying each new candidate with the checks that need no judge's opinion: screens, programs and the blind solver.

The rewrites of the audited seeds are also reviewed, so that the quality checks see more than the winners.
"""

import asyncio
from collections.abc import Sequence

from ...schemas.items import Item
from ...schemas.plugins import PluginError, plugin_errors
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import BlindSolverRow, CandidateRow, OpinionRow, VerdictRow
from ...schemas.tables.items import ItemRow
from ...scoring.similarity import CopyIndex
from ..generator_gates import validity_gates
from ..operators import OPERATORS
from ..runner.stage import Context, Stage, rows_of
from .candidates import ACCEPTED, Objection, objection_in, verdict_on, warn_of_plugin
from .checks import Candidate, checks_for, run_its_program
from .climb import Climb
from .family_check import FamilyCheck
from .judging import Verifier, first_opinion, judges_for
from .lookups import by_seed, climbs_of, grouped, open_seeds
from .second_solution import second_solution, solution_first
from .seeds import decisions


async def _verify(context: Context) -> list[Row]:
    solvers = by_seed(context, BlindSolverRow)

    async def verify(climb: Climb) -> list[Row]:
        earlier: list[Item] = []
        rows, screened = [], []
        for candidate in climb.candidates:
            if candidate.round == context.round:
                if objection := _screen(context, candidate, climb.seed, earlier):
                    rows.append(verdict_on(context, candidate, "verify", objection))
                else:
                    screened.append(candidate)
            if not candidate.defect:
                earlier.append(candidate.item())
        by_family = grouped(screened, "family_id")
        for family in (family for family in climb.families if family.id in by_family):
            draws, known = by_family[family.id], [row for row in solvers[climb.seed.id] if row.family_id == family.id]
            objections, found = await FamilyCheck(context, climb.seed, family, draws).verify(
                known[-1] if known else None
            )
            rows += [*found, *(verdict_on(context, row, "verify", objections[row.id]) for row in draws)]
        others = [row for row in screened if not row.family_id]
        return rows + await rows_of(lambda candidate: _examine(context, climb, candidate), others)

    return await rows_of(verify, climbs_of(context))


def _screen(context: Context, candidate: CandidateRow, seed: Item, earlier: Sequence[Item]) -> Objection | None:
    if candidate.defect:
        return candidate.defect, candidate.detail
    item = candidate.item()
    if fault := decisions(context).broken(item):
        return "reviewer", fault
    if context.config.evolution.published_method:
        return None
    shown = Candidate(item, seed, OPERATORS[candidate.operator], earlier, _known_items(context))
    for check in checks_for(context.config.evolution.checks):
        try:
            with plugin_errors(f"check {check.name}"):
                if objection := check.objection(shown):
                    return check.name, objection
        except PluginError as error:
            warn_of_plugin(context, error)
            return "plugin_failed", error.trace
    return None


def _known_items(context: Context) -> CopyIndex:
    if CopyIndex not in context.run.memo:
        index = CopyIndex()
        for row in context.read(ItemRow):
            index.add(row.item)
        context.run.memo[CopyIndex] = index
    return context.run.memo[CopyIndex]


async def review(context: Context, climb: Climb, candidate: CandidateRow) -> list[OpinionRow]:
    """One judge's review of a rewrite, last in the list."""
    item, seed = candidate.item(), climb.seed
    return await first_opinion(
        judges_for(context, item.id),
        lambda judge: Verifier(context, judge, item, seed.id).review(seed, climb.ability.ability),
    )


async def _examine(context: Context, climb: Climb, candidate: CandidateRow) -> list[Row]:
    opinions = []
    if candidate.program and not context.config.evolution.published_method:
        opinions.append(await asyncio.to_thread(run_its_program, candidate))
    objection = objection_in(opinions[0]) if opinions and opinions[0].passed is False else None
    if operator := solution_first(candidate):
        opinions.append(await second_solution(context, candidate, operator))
        objection = objection_in(opinions[-1])
    elif climb.plan.audited and candidate.level is None and not objection:
        opinions += await review(context, climb, candidate)
        objection = objection_in(opinions[-1])
    if decisions(context).accepted(candidate.item()):
        return [*opinions, verdict_on(context, candidate, "verify", None, ACCEPTED)]
    return [*opinions, verdict_on(context, candidate, "verify", objection)]


VERIFY = Stage("verify", (OpinionRow, VerdictRow, BlindSolverRow), _verify, open_seeds, validity_gates)
