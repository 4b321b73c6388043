"""The evolved items, each with the record of how its key was established."""

from collections.abc import Sequence
from typing import Any

from ...schemas.tables.evolution import AbilityRow, CandidateRow, OpinionRow, OutcomeRow, VerdictRow
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ..runner.stage import Context
from .doubts import Testimony
from .lookups import answers_in, grouped
from .verify import ACCEPTED

_ROUTES = {
    "blind_solve": "{judges} reached the key blind, accepted it and rejected a wrong answer.",
    "worked_solution": "{judges} accepted the key and rejected a wrong answer. "
    "Any that did not reach it blind checked the worked solution step by step.",
    "key_check": "{judges} accepted the key and rejected a wrong answer. "
    "Not all reached it blind, and there is no worked solution.",
    "one_review": "One judge accepted the key, as in the published method. It was not confirmed.",
    "reviewer": "A reviewer accepted the item with this key.",
}
_RULINGS = ("key", "wrong_answer", "steps")


def evolved_items(context: Context, version: int) -> list[ReleasedItemRow]:
    ids = context.column(OutcomeRow, "candidate_id", outcome=["evolved"])
    candidates = sorted(context.read(CandidateRow, id=ids), key=lambda row: row.seed_id)
    seed_ids = [row.seed_id for row in candidates]
    metadata = {row.id: row.metadata for row in context.read(ItemRow, id=seed_ids)}
    abilities = {row.seed_id: row.ability for row in context.read(AbilityRow, seed_id=seed_ids)}
    opinions = grouped(context.read(OpinionRow, item_id=ids), "item_id")
    probes = grouped(context.read(ResponseRow, item_id=ids, purpose=["probe"]), "item_id")
    reviewed = set(context.column(VerdictRow, "candidate_id", candidate_id=ids, detail=[ACCEPTED]))
    return [
        ReleasedItemRow(
            **vars(row.item(metadata[row.seed_id])),
            benchmark=context.config.name,
            version=version,
            seed_id=row.seed_id,
            operator=row.operator,
            ability=abilities[row.seed_id],
            evidence=_evidence(row, opinions[row.id], probes[row.id], reviewed=row.id in reviewed),
        )
        for row in candidates
    ]


def _evidence(
    candidate: CandidateRow, opinions: Sequence[OpinionRow], probes: Sequence[ResponseRow], *, reviewed: bool
) -> dict[str, Any]:
    single = {opinion.test: opinion for opinion in opinions}
    program, author = single.get("program"), single.get("author_solve")
    judges: dict[str, dict[str, bool | None]] = {}
    for opinion in opinions:
        if opinion.test in ("review", "blind_solve", *_RULINGS):
            judges.setdefault(opinion.judge, {})[opinion.test] = opinion.passed
    rulings = {name: [tests[test] for test in _RULINGS if test in tests] for name, tests in sorted(judges.items())}
    agreed = [name for name, marks in rulings.items() if marks and all(marks)]
    outvoted = [name for name, marks in rulings.items() if False in marks]
    if reviewed or not agreed:
        route = "reviewer" if reviewed else "one_review"
    elif all(judges[name]["blind_solve"] for name in agreed):
        route = "blind_solve"
    else:
        route = "worked_solution" if candidate.solution else "key_check"
    heard = Testimony(candidate.item(), probes)
    doubts = [] if reviewed else heard.doubts(author, sorted(judges))
    summary = [
        "The key was recomputed from a worked solution." if candidate.operator == "new_numbers" else None,
        "Its program gives the key." if program and program.passed else None,
        _ROUTES[route].format(judges="One judge" if len(agreed) == 1 else f"{len(agreed)} judges"),
        f"{', '.join(outvoted)} objected." if outvoted else None,
        f"In doubt: {'; '.join(doubts)}." if doubts else None,
    ]
    return {
        "route": route,
        "summary": " ".join(filter(None, summary)),
        "key_from": candidate.author or f"computed by {candidate.operator}",
        "program_agrees": program.passed if program else None,
        "author_agrees": author.passed if author else None,
        "confirmed_by": agreed,
        "outvoted": outvoted,
        "doubts": doubts,
        "rechecked": heard.looks_too_hard and bool(agreed),
        "generator_judged": candidate.author in judges,
        "judges": dict(sorted(judges.items())),
        "probes": dict(sorted(answers_in(probes).items())),
    }
