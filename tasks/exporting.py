"""Handing a run's items to an exporter, with all that it needs to say about them."""

from functools import partial
from pathlib import Path

from ..formats.exports import About, export
from ..schemas.errors import InputError
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleasedItemRow, ReleaseRow
from .prompting import render
from .runner.run import Run
from .solving import solver_messages

_CARD_METRICS = ["difficulty", "separability", "fairness", "alignment", "accuracy"]


def export_run(run: Run, form: str, out: Path) -> tuple[int, list[Path]]:
    """The number of items exported, and the files."""
    config, releases = run.config, run.read(ReleaseRow)
    released = run.read(ReleasedItemRow)
    items = [row.item for row in released or run.read(ItemRow, item_set=["items"])]
    if not items:
        raise InputError(f"Run {run.id} ({run.row.flow}, {run.row.status}) has no release or items to export.")
    scores = run.read(ScoreRow, item_set=["seeds", "release", "items"], metric=_CARD_METRICS)
    about = About(
        name=config.name,
        messages=partial(solver_messages, solver=config.solver),
        version=str(releases[0].version) if releases else "1",
        method=render("card/method", config=config) if releases else "",
        limits=render("card/limits", config=config, release=releases[0]) if releases else "",
        scores=[row.model_dump() for row in scores],
        lineage={row.id: row.model_dump(include={"seed_id", "operator", "evidence"}) for row in released},
        temperature=config.solver.temperature or 0.0,
        max_tokens=config.solver.max_tokens,
    )
    return len(items), export(items, form, out, about)
