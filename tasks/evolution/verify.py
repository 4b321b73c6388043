"""Verifying each new candidate, cheapest check first."""

import asyncio
from collections.abc import Sequence
from typing import Literal

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.evolution import INVALID, CandidateRow, HonestyRow, OpinionRow, Reason, VerdictRow
from ...schemas.tables.items import ItemRow
from ...scoring.similarity import CopyIndex
from ...warehouse.suites import Gate
from ..runner.stage import Context, Stage, rows_of
from .commitments import commitment_gates, settle_commitment
from .judging import Hearing, judges_for
from .lookups import abilities_of, batch_seeds, by_seed, plans_of, seeds_of
from .rates import once_telling
from .screening import copied, gives_key_away, run_its_program
from .seeds import decisions

Objection = tuple[Reason, str | None]
ACCEPTED = "a reviewer accepted it"


def verdict_on(
    context: Context,
    candidate: CandidateRow,
    step: Literal["verify", "confirm"],
    objection: Objection | None,
    note: str | None = None,
) -> VerdictRow:
    reason, detail = objection or (None, note)
    return VerdictRow(
        candidate_id=candidate.id,
        seed_id=candidate.seed_id,
        round=context.round,
        step=step,
        passed=objection is None,
        reason=reason,
        detail=detail,
    )


async def _verify(context: Context) -> list[Row]:
    seeds, abilities, plans = seeds_of(context), abilities_of(context), plans_of(context)
    screened = []
    for seed_id, candidates in by_seed(context, CandidateRow).items():
        earlier: list[Item] = []
        for candidate in candidates:
            if candidate.round == context.round:
                screened.append((candidate, _screen(context, candidate, seeds[seed_id], earlier)))
            if not candidate.defect:
                earlier.append(candidate.item())

    async def verify(entry: tuple[CandidateRow, Objection | None]) -> list[Row]:
        candidate, objection = entry
        if objection:
            return [verdict_on(context, candidate, "verify", objection)]
        opinions = await _examine(context, candidate, seeds[candidate.seed_id], abilities[candidate.seed_id])
        if decisions(context).accepted(candidate.item()):
            return [*opinions, verdict_on(context, candidate, "verify", None, ACCEPTED)]
        ruling = opinions[-1]
        if not ruling.passed:
            found = f"{ruling.judge}'s answer is {ruling.answer}" if ruling.answer else ruling.text
            objection = ruling.reason or "unjudged", found
        honesty = await settle_commitment(context, candidate, ruling, plans[candidate.seed_id].position)
        return [*opinions, verdict_on(context, candidate, "verify", objection), *honesty]

    return await rows_of(verify, screened)


def _screen(context: Context, candidate: CandidateRow, seed: Item, earlier: Sequence[Item]) -> Objection | None:
    if candidate.defect:
        return candidate.defect, candidate.detail
    item = candidate.item()
    if fault := decisions(context).broken(item):
        return "reviewer", fault
    if context.config.evolution.published_method:
        return None
    if original := copied(item, candidate.operator, seed, earlier, _known_items(context)):
        return "copy", original
    return ("key_given_away", None) if gives_key_away(item, seed) else None


def _known_items(context: Context) -> CopyIndex:
    if CopyIndex not in context.run.memo:
        index = CopyIndex()
        for row in context.read(ItemRow):
            index.add(row.item)
        context.run.memo[CopyIndex] = index
    return context.run.memo[CopyIndex]


async def _examine(context: Context, candidate: CandidateRow, seed: Item, ability: str | None) -> list[OpinionRow]:
    """The program's opinion and one judge's, the deciding one last. A judge that gives none hands on to the next."""
    opinions = []
    if candidate.program and not context.config.evolution.published_method:
        opinions.append(await asyncio.to_thread(run_its_program, candidate))
        if opinions[-1].passed is False:
            return opinions
    for judge in judges_for(context, candidate.id):
        opinions.append(await Hearing(context, judge, candidate.item(), seed.id).review(seed, ability))
        if opinions[-1].passed is not None:
            break
    return opinions


def _gates(context: Context) -> list[Gate]:
    """The rates cover the whole run so far, so that a small batch cannot trip them by chance."""
    limits = context.config.gates
    reasons = [reason for reason in context.column(VerdictRow, "reason", step=["verify"]) if reason != "call_failed"]
    reviews = context.column(OpinionRow, "reason", test=["review"])
    gates = [
        Gate(
            "invalid_questions",
            [reason in INVALID for reason in reasons],
            limits.invalid_questions,
            "Too many candidates are malformed, ill-posed or wrongly keyed.",
            "gates.invalid_questions",
            "select candidate_id, reason, detail from verdicts where run_id = '{run}' and not passed",
        ),
        Gate(
            "unreadable_replies",
            [reason == "unjudged" for reason in reviews if reason != "call_failed"],
            limits.unreadable_replies,
            "Too many of the judges' reviews are empty, cut off or not the JSON asked for.",
            "gates.unreadable_replies",
            "select judge, item_id, text from opinions where run_id = '{run}' and reason = 'unjudged'",
        ),
        *commitment_gates(context),
    ]
    return once_telling(context, gates)


VERIFY = Stage("verify", (OpinionRow, VerdictRow, HonestyRow), _verify, batch_seeds, _gates)
