"""Placing a model on a benchmark's linked scale with few questions."""

from statistics import fmean

from ...schemas.errors import InputError
from ...schemas.tables.base import Row
from ...schemas.tables.items import ItemRow, ResponseRow, ScoreRow
from ...schemas.tables.nightly import ItemCurveRow, NightRow
from ...schemas.tables.ratings import DiagnosticRow, RatingRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.linking import NO_BETTER, Placement
from ...scoring.ratings.scale import CENTRE, ELO_PER_LOGIT
from ...warehouse.store import Warehouse
from ...warehouse.suites import Gate
from ..overrides import overrides_of
from ..releases.history import Release, current_of, releases_of
from ..runner.stage import Context, Stage, each
from ..scores import score_row
from ..solving import respond
from .link import curves_of, rating_rows

PLACED = "placed"

_AGAINST_RANDOM = "error_against_random"


def release_to_place_on(warehouse: Warehouse, benchmark: str) -> Release:
    release = current_of(releases_of(warehouse, benchmark))
    if release is None or not warehouse.read(release.run_id, ItemCurveRow):
        problem = f"Release {release.version} of {benchmark} is on no scale" if release else f"{benchmark} has no scale"
        raise InputError(f"{problem} yet. Publish a night's release first: `benchwright nightly` makes one.")
    return release


async def _place(context: Context) -> list[Row]:
    run, config = context.run, context.config
    model, night, questions = (run.arguments[name] for name in ("model", "night", "questions"))
    overrides, barred = overrides_of(run.warehouse, config.name), model in config.nightly.barred
    items = [
        row.item
        for row in run.warehouse.read(night, ReleasedItemRow)
        if not (barred and row.private) and not overrides.broken(row.item)
    ]
    curves = {row.item_id: row for row in run.warehouse.read(night, ItemCurveRow)}
    centre = (fmean(row.rating for row in run.warehouse.read(night, RatingRow)) - CENTRE) / ELO_PER_LOGIT
    placement = Placement(curves_of([curves[item.id] for item in items]), centre, seed=config.random_seed)
    asked: list[Row] = []
    responses: list[ResponseRow] = []
    draw = f"place:{run.lineage[-1]}"  # The model may have changed since it was last asked.
    while places := placement.next_items(questions - len(responses)):
        batch = await each(lambda at: respond(context, items[at], model, "place", draw=draw), places)
        placement.learn(places, [response.correct for response in batch])
        asked += [ItemRow(**vars(items[at]), item_set="asked") for at in places]
        responses += batch
    if not placement.graded:
        return [*asked, *responses]
    scale = run.warehouse.read(night, NightRow)[0].scale
    rating = rating_rows(PLACED, {model: placement.ability()}, scale, None)[0].model_copy(update={"rank": None})
    basis = "estimated, public items only" if barred else "estimated"
    score = score_row("release", "accuracy", model, placement.full_score(), basis)
    gain = DiagnosticRow.model_validate({"metric": _AGAINST_RANDOM, "value": placement.error_against_random()})
    return [*asked, *responses, rating, score, gain]


def _gates(context: Context) -> list[Gate]:
    graded = [mark is not None for mark in context.column(ResponseRow, "correct")]
    return [
        Gate("graded", graded or [0], 0.5, "Most replies were cut off, empty or failed.", at_least=True),
        Gate(
            _AGAINST_RANDOM,
            context.column(DiagnosticRow, "value"),
            NO_BETTER,
            "The curves say little about this model: as many random questions would estimate its score about as well.",
            blocking=False,
        ),
    ]


PLACE = Stage("place", (ItemRow, ResponseRow, RatingRow, ScoreRow, DiagnosticRow), _place, gates=_gates)
