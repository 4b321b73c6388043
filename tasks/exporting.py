"""Handing a run's items to an exporter, with all that it needs to say about them."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..formats.exports import About, export
from ..schemas.errors import InputError
from ..schemas.items import Item
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleaseRow
from .games.seeds import game_seeds
from .nightly.privacy import disclose, exportable, private_among
from .portfolio.trace_review import reviewed_seeds
from .prompting import render
from .runner.run import Run
from .solving import solver_messages

_CARD_METRICS = ["accuracy", "difficulty", "separability", "fairness", "alignment"]
_CARD_COLUMNS = ("item_set", "metric", "model", "value", "low", "high", "n", "basis")


@dataclass(frozen=True)
class Exported:
    items: list[Item]
    files: list[Path]
    kept_private: int
    version: int | None = None
    """The release, if the items are one."""


def export_run(run: Run, form: str, out: Path, *, private: bool = False) -> Exported:
    """Export the run's release or, if it made none, the items that it asked or found."""
    if releases := run.read(ReleaseRow):
        return _export_release(run, releases[0], form, out, private)
    items, kept_private = _items(run, private)
    return Exported(items, export(items, form, out, _about(run)), kept_private)


def _export_release(run: Run, release: ReleaseRow, form: str, out: Path, private: bool) -> Exported:
    rows = exportable(run, private=private)
    about = replace(
        _about(run),
        version=str(release.version),
        canary=release.canary,
        method=render("card/method", config=run.config),
        limits=render("card/limits", config=run.config, release=release),
        lineage={row.id: row.model_dump(include={"seed_id", "operator", "evidence"}) for row in rows},
    )
    items = [row.item for row in rows]
    files = export(items, form, out, about)
    disclose(run.warehouse, run.config.name, [row.id for row in rows], "exported", str(out.resolve()))
    return Exported(items, files, release.items - len(rows), release.version)


def _items(run: Run, private: bool) -> tuple[list[Item], int]:
    """The items of a run without a release, and how many private ones were left out."""
    if run.row.flow.startswith("play-"):
        return game_seeds(run), 0
    if run.row.flow == "import-traces":
        return reviewed_seeds(run), 0
    rows = run.read(ItemRow, item_set=["items"])
    if not rows:
        raise InputError(
            f"Run {run.id} ({run.row.flow}, {run.row.status}) has no release or items to export. "
            f"`{run.command('runs')}` lists the others."
        )
    hidden = set() if private else private_among(run.warehouse, rows)
    if len(hidden) == len(rows):
        raise InputError(f"Every item of run {run.id} is private. Add --private to export them all the same.")
    return [row.item for row in rows if row.id not in hidden], len(hidden)


def _about(run: Run) -> About:
    solver = run.config.solver
    scores = run.read(ScoreRow, item_set=["seeds", "release", "items"], metric=_CARD_METRICS)
    scores.sort(key=lambda row: (_CARD_METRICS.index(row.metric), row.model or ""))
    return About(
        name=run.config.name,
        messages=partial(solver_messages, solver=solver),
        scores=[{name: getattr(row, name) for name in _CARD_COLUMNS} for row in scores],
        temperature=solver.temperature or 0.0,
        max_tokens=solver.max_tokens,
    )
