"""A benchmark's releases: listing them, publishing or withdrawing one, and two of them side by side."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import numpy as np
from starlette.responses import Response

from ...report.document import Bar, Bars, Block, Entry, Intervals, Tag
from ...runtime.decisions import show_decision
from ...schemas.errors import InputError
from ...scoring.intervals import mean_interval
from ...tasks.releases.decisions import decide
from ...tasks.releases.history import releases_of
from ...tasks.reporting.part import PERCENT, direction, mark
from ...tasks.reporting.results import Results
from ...tasks.reporting.words import counted, label_of
from ...warehouse.connection import connect
from ..catalog import Catalog, catalog_of
from ..site import NotFound, RunEntry, Site
from ..visit import PAGE_ROWS, Visit, address, leading_run, see

_STATUSES = ("releases_as_made", "release_decisions")
_REASONS = """
    SELECT change, item_id, arg_max(reason, version) AS reason
    FROM release_changes WHERE version > $1 AND version <= $2 AND previous_version IS NOT NULL
        AND (version = $2 OR release_status = 'published') GROUP BY ALL
"""
_IDS = "SELECT id, visible FROM entries WHERE item_set = 'release'"
_BY_SEED = """
    SELECT model, hash(seed_id) AS seed,
        avg(correct) FILTER (run_id = $2) - avg(correct) FILTER (run_id = $1) AS change
    FROM release_results GROUP BY model, seed_id HAVING change IS NOT NULL
"""
_MOVES = {-1: Tag("lower", "warn"), 1: Tag("higher", "warn"), 0: Tag("no change shown")}


@dataclass(frozen=True)
class Change:
    """The items that one release has and the other lacks."""

    ids: list[str]
    """Those that may be shown."""
    reasons: dict[str, str]
    """For all of them."""
    catalog: Catalog


@dataclass(frozen=True)
class Difference:
    kept: int
    entered: Change
    left: Change
    charts: list[Block]


def listing(visit: Visit, refusal: str = "") -> Response:
    site, runs, page = visit.site, visit.runs, visit.number("page", 1)
    name = runs[0].benchmark
    releases = site.kept("releases", name, site.stamp(*_STATUSES), lambda: releases_of(site.warehouse, name)[::-1])
    current = next((run.version for run in runs if run.is_current), None)
    values = {"releases": releases, "current": current, "page": page, "refusal": refusal}
    return visit.page("releases", leading_run(runs), 422 if refusal else 200, **values)


def change_status(visit: Visit) -> Response:
    form, name = visit.form, visit.runs[0].benchmark
    status, version = form.get("status"), _release(visit.runs, form.get("version", "")).version
    if status not in ("published", "withdrawn") or not version:
        raise InputError("A release can only be published or withdrawn.")
    try:
        decide(visit.site.warehouse, name, version, status, form.get("reason") or None, anyway="anyway" in form)
    except InputError as error:
        return listing(visit, str(error).replace("add --anyway", "tick “Publish it anyway”"))
    show_decision(visit.site.warehouse, name, version)
    return see(address("benchmarks", name, "releases"))


def compare(visit: Visit) -> Response:
    site, made = visit.site, sorted((run for run in visit.runs if run.version), key=lambda run: run.version or 0)
    if len(made) < 2:
        raise NotFound("This benchmark does not have two releases yet.")
    pair = {_release(made, visit.get(name, str(run.version))) for name, run in zip("ab", made[-2:], strict=True)}
    if len(pair) < 2:
        raise InputError("Choose two different releases.")
    old, new = (run for run in made if run in pair)
    catalogs = catalog_of(site, old.id), catalog_of(site, new.id)
    site.ready("Reading the two releases…", *catalogs)
    working = site.in_thread(
        "difference", (old.id, new.id), catalogs, lambda: _difference(site, made, old, new, catalogs)
    )
    site.ready("Comparing the two releases…", working)
    found, page = working.result(), visit.number("page", 1)
    sides = {"entered": found.entered, "left": found.left}
    rows = {
        name: side.catalog.rows(side.ids[PAGE_ROWS * (page - 1) : PAGE_ROWS * page]) for name, side in sides.items()
    }
    return visit.page("compare", new, old=old, made=made, found=found, sides=sides, rows=rows, page=page)


def _release(runs: list[RunEntry], version: str) -> RunEntry:
    if found := next((run for run in runs if run.version and str(run.version) == version), None):
        return found
    raise NotFound(f"This benchmark has no release {version}.")


def _difference(
    site: Site, made: list[RunEntry], old: RunEntry, new: RunEntry, catalogs: tuple[Future[Catalog], Future[Catalog]]
) -> Difference:
    before, after = (catalog.result() for catalog in catalogs)
    earlier = [run for run in made[: made.index(old)] if run.release_status == "published"][-1:]
    runs = [run.id for run in (*earlier, *made[made.index(old) : made.index(new) + 1])]
    rows = site.warehouse.query(_REASONS, [old.version, new.version], runs=runs)
    why = {(row["change"], row["item_id"]): row["reason"] for row in rows}
    old_ids, new_ids = ({row["id"]: row["visible"] for row in catalog.query(_IDS)} for catalog in (before, after))

    def change(name: str, own: dict[str, bool], other: dict[str, bool], catalog: Catalog) -> Change:
        ids = sorted(own.keys() - other.keys())
        reasons = {item_id: label_of(why.get((name, item_id), "other_line_of_releases")) for item_id in ids}
        return Change([item_id for item_id in ids if own[item_id]], reasons, catalog)

    entered, left = change("entered", new_ids, old_ids, after), change("left", old_ids, new_ids, before)
    charts = _model_charts(site, old, new)
    if causes := Counter(left.reasons.values()):
        charts.append(Bars("Why items left", [Bar(*pair) for pair in causes.most_common()], causes.total()))
    return Difference(len(old_ids.keys() & new_ids.keys()), entered, left, charts)


def _model_charts(site: Site, old: RunEntry, new: RunEntry) -> list[Block]:
    earlier, later = (Results(site.warehouse, run.id).scores("release", "accuracy") for run in (old, new))
    levels = [Entry(model, [mark(earlier.get(model)), mark(later.get(model))]) for model in later | earlier]
    with connect(site.warehouse.root, _BY_SEED, [old.id, new.id]) as connection:
        by_seed: dict[str, Any] = connection.execute(_BY_SEED, [old.id, new.id]).fetchnumpy()
    own = {model: by_seed["change"][by_seed["model"] == model] for model in later if model in earlier}
    seeds = np.unique(by_seed["seed"], return_inverse=True)[1]
    pooled = np.bincount(seeds, by_seed["change"]) / np.bincount(seeds)
    changes = []
    for name, values in (("All models", pooled), *own.items()):
        if (change := mean_interval(values, bounds=(-1, 1))).value is not None:
            changes.append(Entry(name, [mark(change)], counted(change.n, "seed"), _MOVES[direction(change)]))
    caption = "On the seeds that have an item in both. It may come from the items, or from a model that changed."
    charts = [
        Intervals("Each model's change, in points", changes, caption, signed=True),
        Intervals("Accuracy of each model, %", levels, "", [old.title, new.title], PERCENT, paired=True),
    ]
    return [chart for chart in charts if chart.entries]
