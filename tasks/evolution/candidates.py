"""Making the rows of candidates and of the verdicts on them."""

import hashlib
from typing import Any, Literal

from ...schemas.calls import Reply
from ...schemas.errors import BenchwrightError
from ...schemas.items import Item
from ...schemas.plugins import PluginError
from ...schemas.tables.evolution import CandidateRow, Defect, OpinionRow, Reason, VerdictRow
from ..prompting import posed
from ..runner.progress import say
from ..runner.stage import Context

Objection = tuple[Reason | str, str | None]
ACCEPTED = "a reviewer accepted it"


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def candidate_of(context: Context, seed: Item, slot: int, item: Item, **columns: Any) -> CandidateRow:
    graded_by = f"{item.tests}{item.answer}" if item.tests else ""  # An edit may change these alone.
    name = f"{seed.id}~{context.round}.{slot + 1}-{digest_of(posed(item) + graded_by)}"
    fields = item.model_dump(exclude={"id", "metadata"})
    return CandidateRow(**fields, id=name, seed_id=seed.id, round=context.round, **columns)


def no_candidate(context: Context, seed: Item, slot: int, defect: Defect, detail: str, **columns: Any) -> CandidateRow:
    name = f"{seed.id}~{context.round}.{slot + 1}"
    where = {"seed_id": seed.id, "round": context.round, "kind": seed.kind}
    return CandidateRow(id=name, defect=defect, detail=detail, **where | columns)


def defect_of(context: Context, author: str, reply: Reply) -> Defect:
    """For a reply of the generator's that gave no item. Raises if the generator will not answer again."""
    if author in context.run.client.lost:
        raise BenchwrightError(f"The generator is lost. {author}: {context.run.client.lost[author]}")
    return "call_failed" if reply.finish == "error" else "malformed"


def warn_of_plugin(context: Context, error: PluginError) -> None:
    """Once for each place that raises, however many candidates it fails."""
    if (place := (PluginError, error.trace.rstrip().rpartition("\n")[0])) not in context.run.memo:
        context.run.memo[place] = True
        say(f"Warning: {error} That candidate is dropped; `verdicts.detail` has the traceback.")


def objection_in(opinion: OpinionRow) -> Objection | None:
    if opinion.passed:
        return None
    own = (
        f"{opinion.judge}'s answer is {opinion.answer}." if opinion.answer and opinion.reason != "off_ability" else None
    )
    return opinion.reason or "unjudged", " ".join(filter(None, [own, opinion.text])) or None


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
