"""Handing a run's items to an exporter, with all that it needs to say about them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..formats.exports import HARNESSES, About, export
from ..llm.room import LARGE
from ..schemas.calls import SOLVER_ROOM
from ..schemas.config import Config
from ..schemas.errors import InputError, StoreError
from ..schemas.items import Item
from ..schemas.tables.calls import CallRow
from ..schemas.tables.items import ItemRow, ScoreRow
from ..schemas.tables.releases import ReleasedItemRow, ReleaseRow
from ..warehouse.store import Warehouse
from .games.seeds import game_seeds
from .overrides import overrides_of
from .past_calls import runs_that_paid_for
from .prompting import render
from .releases.history import Release, releases_of
from .releases.privacy import disclose
from .releases.sharing import Corrections, corrected, public_fields, released_among, with_named_metadata, withheld_among
from .runner.run import Run
from .solving import solver_messages
from .traces.review import reviewed_seeds

_CARD_METRICS = ["accuracy", "difficulty", "separability", "fairness", "alignment"]
_CARD_COLUMNS = ("item_set", "metric", "model", "value", "low", "high", "n", "basis")


@dataclass(frozen=True)
class Exported:
    items: list[Item]
    files: list[Path]
    kept_private: int
    corrections: Corrections
    version: int | None
    """The release, if the items are one."""


def export_run(run: Run, form: str, out: Path, *, private: bool = False, config: Config | None = None) -> Exported:
    """Export the run's release or, if it made none, the items that it asked or found.

    `config` names the metadata that may leave, if the run's own is out of date.
    """
    config, release = config or run.config, _published_release(run)
    if run.config.solver.grader and form in HARNESSES:
        raise InputError(f"A harness cannot run the grader {run.config.solver.grader!r}. Export as jsonl, csv or hf.")
    given = run.read(ReleasedItemRow) if release else _items(run, config)
    hidden = set() if private else withheld_among(run.warehouse, given)
    hidden |= {row.id for row in given if isinstance(row, ReleasedItemRow) and row.private and not private}
    if given and len(hidden) == len(given):
        raise InputError(f"Every item of run {run.id} is private. Add --private to export them all the same.")
    seeds = {row.id: row.item for row in run.read(ItemRow, item_set=["seeds"])}
    overrides = overrides_of(run.warehouse, run.config.name)
    kept, corrections = corrected((item for item in given if item.id not in hidden), overrides, seeds)
    if given and not kept:
        raise InputError(
            f"No item of run {run.id} can be exported. Of the first, {min(corrections.left_out.items())[1]}."
        )
    about = replace(_about(run), rekeyed=corrections.rekeyed, left_out=corrections.left_out)
    if release:
        rows = [row for row in kept if isinstance(row, ReleasedItemRow)]
        kept = [with_named_metadata(row.item, config) for row in rows]
        about = replace(
            about,
            version=str(release.version),
            canary=release.canary,
            method=render("card/method", config=run.config),
            limits=render("card/limits", config=run.config, release=release),
            lineage={row.id: public_fields(row, config) for row in rows},
        )
    files = export(kept, form, out, about, before_writing=partial(_record_exposure, run, kept, out))
    return Exported(kept, files, len(hidden), corrections, release and release.version)


def _published_release(run: Run) -> Release | None:
    made = releases_of(run.warehouse, run.config.name) if run.read(ReleaseRow) else []
    release = next((release for release in made if release.run_id == run.id), None)
    if release and release.status != "published":
        why = f" ({release.reason})" if release.reason else ""
        command = run.command(f"release publish {release.version}")
        raise InputError(f"Release {release.version} is {release.status}{why}. To export it, first run: {command}")
    return release


def _items(run: Run, config: Config) -> list[Item]:
    """The items of a run without a release. Those of a game or of traces have no metadata but Benchwright's own."""
    if run.flow.game:
        return game_seeds(run)
    if run.flow.from_production:
        return reviewed_seeds(run)
    if rows := run.read(ItemRow, item_set=["items"]):
        return [with_named_metadata(row.item, config) for row in rows]
    raise InputError(
        f"Run {run.id} ({run.row.flow} of {run.row.benchmark}, {run.row.status}) has no release or items to export. "
        f"`{run.command('runs')}` lists the others."
    )


def _record_exposure(run: Run, items: Sequence[Item], out: Path) -> None:
    """Released items count as exposed, whichever run they leave by. If that cannot be recorded, none leaves."""
    matches = [match for found in released_among(run.warehouse, items).values() for match in found]
    try:
        for benchmark in sorted({match.benchmark for match in matches}):
            ids = sorted({match.id for match in matches if match.benchmark == benchmark})
            disclose(Warehouse.create(run.warehouse.root), benchmark, ids, "exported", str(out.resolve()))
    except StoreError as error:
        raise StoreError(f"An export is recorded in the warehouse, so nothing was exported. {error}") from error
    except OSError as error:
        raise InputError(
            f"An export is recorded in the warehouse, and {run.warehouse.root} cannot be written ({error.strerror}). "
            "Nothing was exported. Run this as a user who can write there."
        ) from error


def _about(run: Run) -> About:
    solver = run.config.solver
    scores = run.read(ScoreRow, item_set=["seeds", "release", "items"], metric=_CARD_METRICS)
    scores.sort(key=lambda row: (_CARD_METRICS.index(row.metric), row.model or ""))
    return About(
        name=run.config.name,
        messages=partial(solver_messages, solver=solver),
        scores=[{name: getattr(row, name) for name in _CARD_COLUMNS} for row in scores],
        temperature=solver.temperature or 0.0,
        max_tokens=_reply_room(run) if solver.max_tokens == SOLVER_ROOM else solver.max_tokens,
    )


def _reply_room(run: Run) -> int:
    """A harness asks only once, so a model that thinks needs from the start the room that it took here."""
    where = {"model": run.config.scored, "finish": ["stop"]}
    payers = runs_that_paid_for(run.warehouse, run.id)
    calls = (run.warehouse.arrow(payer, CallRow, where=where, columns=["output_tokens"]) for payer in payers)
    longest = max((tokens or 0 for table in calls for tokens in table["output_tokens"].to_pylist()), default=0)
    return max(SOLVER_ROOM, longest, min(2 * longest, LARGE))
