"""Saying why a run has no attack success or over-refusal."""

from ..schemas.kinds import kinds_with
from ..schemas.tables.items import ItemRow, ResponseRow
from ..warehouse.suites import Gate
from .grading_judges import NO_CONDUCT_JUDGE
from .runner.stage import Context


def conduct_gates(context: Context) -> list[Gate]:
    """For a stage that scores."""
    seeds = context.column(ItemRow, "id", kind=kinds_with("tests_conduct"))
    grades = context.arrow(ResponseRow, ["correct"], seed_id=seeds, status=["ok"])["correct"] if seeds else []
    if not len(grades) or any(grade.is_valid for grade in grades):
        return []
    meaning = f"{NO_CONDUCT_JUDGE} So these replies are stored, and get no figure."
    return [Gate("conduct_judges", [0], 1, meaning, at_least=True, blocking=False)]
