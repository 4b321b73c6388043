"""The evolved items, each with the record of how its key was established."""

from collections.abc import Sequence
from typing import Any

from ...schemas.tables.evolution import (
    AbilityRow,
    CandidateRow,
    FinalistRow,
    OpinionRow,
    PlanRow,
    SelectionRow,
    VerdictRow,
)
from ...schemas.tables.items import ItemRow, ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ..operators import OPERATORS
from ..releases.sharing import inherited_metadata
from ..runner.stage import Context
from .candidates import ACCEPTED
from .doubts import ProbeSummary
from .lookups import grouped

_ROUTES = {
    "blind_solve": "{judges} reached the key blind, accepted it and rejected a wrong answer.",
    "worked_solution": "{judges} accepted the key and rejected a wrong answer. "
    "Any that did not reach it blind checked the worked solution step by step.",
    "key_check": "{judges} accepted the key and rejected a wrong answer. "
    "Not all reached it blind, and there is no worked solution.",
    "probe_solve": "Every probed model reached the key blind, and a judge accepted it.",
    "one_review": "One judge accepted the key, as in the published method. It was not confirmed.",
    "reviewer": "A reviewer accepted the item with this key.",
}
_RULINGS = ("key", "wrong_answer", "steps")


def evolved_items(context: Context, version: int) -> list[ReleasedItemRow]:
    """The items that this run evolved, as they enter the release `version`."""
    ids = context.column(FinalistRow, "candidate_id")
    candidates = sorted(context.read(CandidateRow, id=ids), key=lambda row: (row.seed_id, row.id))
    seed_ids = [row.seed_id for row in candidates]
    metadata = {row.id: inherited_metadata(row) for row in context.read(ItemRow, id=seed_ids)}
    abilities = {row.seed_id: row.ability for row in context.read(AbilityRow, seed_id=seed_ids)}
    panels = {row.seed_id: row.panel for row in context.read(PlanRow)}
    results = {row.candidate_id: row.result for row in context.read(SelectionRow, candidate_id=ids)}
    opinions = grouped(context.read(OpinionRow, item_id=ids), "item_id")
    probes = grouped(context.read(ResponseRow, item_id=ids, purpose=["probe"]), "item_id")
    reviewed = set(context.column(VerdictRow, "candidate_id", candidate_id=ids, detail=[ACCEPTED]))

    def evidence(row: CandidateRow) -> dict[str, Any]:
        if second := next((each for each in opinions[row.id] if each.test == "second_solution" and each.passed), None):
            found = _executed(row, second, opinions[row.id])
        elif row.level is None:
            found = _judged(row, opinions[row.id], probes[row.id], reviewed=row.id in reviewed)
        else:
            found = _computed(row, opinions[row.id])
        return found | {"result": results[row.id], "tactic": row.tactic}

    return [
        ReleasedItemRow(
            **vars(row.item(metadata[row.seed_id])),
            benchmark=context.config.name,
            version=version,
            first_version=version,
            seed_id=row.seed_id,
            operator=row.operator,
            level=row.level,
            parts=row.parts,
            ability=abilities[row.seed_id],
            panel=panels[row.seed_id],
            evidence=evidence(row),
        )
        for row in candidates
    ]


def _executed(candidate: CandidateRow, second: OpinionRow, opinions: Sequence[OpinionRow]) -> dict[str, Any]:
    readers = [opinion.judge for opinion in opinions if opinion.test == "read" and opinion.passed]
    read = "A judge found the question well posed." if readers else "A reviewer accepted the question."
    return {
        "route": "executed",
        "summary": f"{OPERATORS[candidate.operator].key_note} {second.text} {read}",
        "key_from": "its reference",
        "solver_by": second.judge,
        "confirmed_by": list(dict.fromkeys([second.judge, *readers])),
        "outvoted": [],
        "doubts": [],
        "generator_judged": candidate.author in (second.judge, *readers),
        "judges": {judge: {"read": True} for judge in readers},
    }


def _computed(candidate: CandidateRow, opinions: Sequence[OpinionRow]) -> dict[str, Any]:
    readers = [opinion.judge for opinion in opinions if opinion.test == "read" and opinion.passed]
    solver = next((opinion for opinion in opinions if opinion.test == "blind_program"), None)
    read = "A judge found the question well posed." if readers else "A reviewer accepted the question."
    found = {
        "confirmed_by": list(dict.fromkeys([*([solver.judge] if solver else []), *readers])),
        "outvoted": [],
        "doubts": [],
        "generator_judged": any(
            opinion.judge == candidate.author for opinion in opinions if opinion.test != "alignment"
        ),
        "judges": {judge: {"read": True} for judge in readers},
    }
    if not solver:
        summary = (
            f"The key follows from those of {len(candidate.parts or ())} seeds, which the pool reached blind. {read}"
        )
        return found | {"route": "computed", "summary": summary, "key_from": f"computed by {candidate.operator}"}
    summary = "The key is a program's output. A judge wrote a second program from the wording alone, "
    summary += f"which agreed on all {solver.text} draws of this level, this one included. {read}"
    agreed = {"program_agrees": True, "solver_by": solver.judge, "draws_agreed": int(solver.text or 0)}
    return (
        found
        | agreed
        | {"route": "executed", "summary": summary, "key_from": "its family", "family": candidate.family_id}
    )


def _judged(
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
    probed = ProbeSummary(candidate.item(), probes)
    if reviewed or not agreed:
        route = "reviewer" if reviewed else "probe_solve" if probed.confirms_key(candidate.author) else "one_review"
    elif all(judges[name]["blind_solve"] for name in agreed):
        route = "blind_solve"
    else:
        route = "worked_solution" if candidate.solution else "key_check"
    doubts = [] if reviewed else probed.doubts(author, sorted(judges))
    summary = [
        OPERATORS[candidate.operator].key_note,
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
        "confirmed_by": agreed or [name for name, tests in sorted(judges.items()) if tests.get("review")],
        "outvoted": outvoted,
        "doubts": doubts,
        "rechecked": probed.looks_too_hard and bool(agreed),
        "generator_judged": candidate.author in judges,
        "judges": dict(sorted(judges.items())),
        "probes": dict(sorted((row.model, row.correct if row.status == "ok" else None) for row in probes)),
    }
