"""How the views join, for their comments and their page."""

from collections.abc import Sequence

from ..schemas.tables.base import Row

_SAME_RUN = {
    "seed_id": (("items", "id"),),
    "candidate_id": (("candidates", "id"),),
    "family_id": (("families", "id"),),
    "attempt_id": (("stage_history", "attempt_id"),),
}
"""Columns that mean the same in every table, though no check holds them to it."""


def joins(name: str, model: type[Row], columns: Sequence[str]) -> list[str]:
    """Each finds at most one row, unless it says otherwise."""
    found = ["`runs` and `run_nights` on `run_id`"] if name not in ("runs", "run_nights") else []
    if {"benchmark", "version"} <= set(columns) and not name.startswith("releases"):
        found.append("`releases` on `benchmark`, `version`")
    if {"benchmark", "item_id"} <= set(columns) and name != "item_seeds":
        found.append("`item_seeds` on `benchmark`, `item_id` (a row for each seed)")
    if {"stage", "batch"} <= set(columns) and name != "stages" and "attempt_id" not in columns:
        found.append("`stages` on `run_id`, `stage`, `batch`")
    for column, targets in (_SAME_RUN | model.parents).items():
        if column in columns and all(table != name for table, _ in targets):
            either = " or ".join(f"`{table}.{target}`" for table, target in targets)
            found.append(f"`{column}` is {either} of the same `run_id`")
    if "call_key" in columns:
        found.append("`call_key` is `calls.key` of any run (never sum costs through it: a reused reply is paid once)")
    return found
