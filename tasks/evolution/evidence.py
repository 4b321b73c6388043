"""The evolved items, each with the record of how its key was established."""

from collections.abc import Sequence
from typing import Any

from ...schemas.tables.evolution import AbilityRow, CandidateRow, OpinionRow, OutcomeRow, VerdictRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ..runner.stage import Context
from .lookups import answers_in, grouped
from .select import RECHECKED

_ROUTES = {
    "blind_solve": "Every judge reached the key blind, accepted it and rejected a wrong answer.",
    "worked_solution": "Not every judge reached the key blind; those checked the worked solution step by step, "
    "and all accepted the key and rejected a wrong answer.",
    "key_check": "Not every judge reached the key blind, and there is no worked solution; "
    "all accepted the key and rejected a wrong answer.",
    "one_review": "One judge accepted the key, as in the published method. It was not confirmed.",
}


def evolved_items(context: Context, version: int) -> list[ReleasedItemRow]:
    ids = context.column(OutcomeRow, "candidate_id", outcome=["evolved"])
    candidates = sorted(context.read(CandidateRow, id=ids), key=lambda row: row.seed_id)
    seed_ids = [row.seed_id for row in candidates]
    metadata = {row.id: row.metadata for row in context.read(ItemRow, id=seed_ids)}
    abilities = {row.seed_id: row.ability for row in context.read(AbilityRow, seed_id=seed_ids)}
    opinions = grouped(context.read(OpinionRow, item_id=ids), "item_id")
    probes = grouped(context.read(ResponseRow, item_id=ids, purpose=["probe"]), "item_id")
    rechecked = set(context.column(VerdictRow, "candidate_id", candidate_id=ids, detail=[RECHECKED]))
    return [
        ReleasedItemRow(
            **vars(row.item(metadata[row.seed_id])),
            benchmark=context.config.name,
            version=version,
            seed_id=row.seed_id,
            operator=row.operator,
            ability=abilities[row.seed_id],
            evidence=_evidence(row, opinions[row.id])
            | {"rechecked": row.id in rechecked, "probes": dict(sorted(answers_in(probes[row.id]).items()))},
        )
        for row in candidates
    ]


def _evidence(candidate: CandidateRow, opinions: Sequence[OpinionRow]) -> dict[str, Any]:
    judges: dict[str, dict[str, bool | None]] = {}
    program = None
    for opinion in opinions:
        if opinion.test == "program":
            program = opinion.passed
        elif opinion.test != "alignment":
            judges.setdefault(opinion.judge, {})[opinion.test] = opinion.passed
    agreed = {name: tests for name, tests in judges.items() if tests.get("key") and tests.get("steps", True)}
    if not agreed:
        route = "one_review"
    elif all(tests["blind_solve"] for tests in agreed.values()):
        route = "blind_solve"
    else:
        route = "worked_solution" if candidate.solution else "key_check"
    return {
        "route": route,
        "summary": ("Its program gives the key. " if program else "") + _ROUTES[route],
        "key_from": candidate.author or f"computed by {candidate.operator}",
        "program_agrees": program,
        "confirmed_by": sorted(agreed),
        "judges": dict(sorted(judges.items())),
        "generator_judged": candidate.author in judges,
    }
