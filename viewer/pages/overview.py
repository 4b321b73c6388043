"""The first pages: the warehouse's benchmarks, and for one of them what its lead wants to know each morning."""

from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass, replace
from datetime import timedelta

from starlette.responses import Response

from ...report.document import Figure, Tag, Tone, Verdict
from ...schemas.flows import FLOWS
from ...schemas.tables.nightly import DriftRow
from ...schemas.tables.runs import CheckRow, now
from ...scoring.intervals import Estimate
from ...tasks.reporting.hardness import hardness, release_verdict
from ...tasks.reporting.part import by, direction
from ...tasks.reporting.results import Results
from ...tasks.reporting.trends import LOST, trends
from ...tasks.reporting.trust import cost_figures, price, reviewed_rate, routes_of, trust_figures
from ...tasks.reporting.words import counted, joined, percent, points, sentence
from .. import slow
from ..site import NotFound, RunEntry, Site
from ..visit import Visit, address, leading_run

_RECENT = 6
_RATES = "SELECT written, invalid, invalid_rate FROM generator_rates"
_NEW_ITEMS = "SELECT usd_per_new_item, calls, unpriced_calls, new_items, items FROM night_costs"
_STANDING = ("releases_as_made", "release_decisions", "reviews")


@dataclass(frozen=True)
class Need:
    """Something that waits for a person."""

    text: str
    link: str
    action: str
    tone: Tone = "warn"


@dataclass(frozen=True)
class Answers:
    results: Results
    verdict: Verdict
    harder: Tag
    trusted: Tag
    trust: list[Figure]
    routes: list[tuple[Tag, int]]


def home(visit: Visit) -> Response:
    benchmarks = by(visit.site.runs(), lambda run: run.benchmark)
    if len(benchmarks) == 1:
        return _benchmark(visit, *benchmarks.values())
    leading = {name: leading_run(benchmarks[name]) for name in sorted(benchmarks)}
    return visit.page("home", benchmarks=benchmarks, leading=leading)


def benchmark(visit: Visit) -> Response:
    return _benchmark(visit, visit.runs)


def charts(visit: Visit) -> Response:
    site, run = visit.site, visit.run
    stamp = site.stamp("release_decisions", run_id=run.id)
    return visit.fragment(
        "trends", charts=site.kept("trends", run.id, stamp, lambda: trends(Results(site.warehouse, run.id)))
    )


def cost(visit: Visit) -> Response:
    return visit.fragment("cost", cost=_cost(visit.site, visit.run).result())


def cautions(visit: Visit) -> Response:
    """The part of the first page that repeats the report's reasons for care."""
    site, run = visit.site, visit.run
    # After the screening, so that one worker stays free for the page that the reader opens next.
    if slow.queue(site, run.subject, None).done() and (made := slow.report(site, run.id)).done():
        return visit.fragment("cautions", notes=made.result().cautions)
    return visit.fragment("cautions", 202, notes=())


def nowhere(visit: Visit) -> Response:
    raise NotFound("There is no page at this address.")


def _benchmark(visit: Visit, runs: list[RunEntry]) -> Response:
    site, run = visit.site, leading_run(runs)
    stamp = site.stamp(*_STANDING, run_id=run.id)
    answers = site.kept("answers", run.id, stamp, lambda: _answers(site, run)) if run.version else None
    statuses = {one.id: site.status_of(one) for one in runs[:_RECENT]}
    needs = [*_unfinished(runs, statuses), *(_release_needs(runs, run, answers.results) if answers else ())]
    return visit.page("overview", run, answers=answers, needs=needs, recent=runs[:_RECENT], statuses=statuses)


def _answers(site: Site, run: RunEntry) -> Answers:
    results = Results(site.warehouse, run.id)
    routes, rate = routes_of(results), reviewed_rate(results)
    trust = trust_figures(routes, rate)
    for row in results.of_release(_RATES):
        note = f"{row['invalid']:,} of {counted(row['written'], 'candidate')} were broken"
        trust.append(Figure("Caught before release", percent(row["invalid_rate"]), note))
    verdict = release_verdict(results)
    verdict = replace(verdict, figures=[*verdict.figures, *_against_last(site, run, results)])
    return Answers(results, verdict, _harder(results), _trusted(routes, rate), trust, routes.most_common())


def _cost(site: Site, run: RunEntry) -> Future[list[Figure]]:
    """It reads all of the run's calls, so the first page does not wait for it."""

    def read() -> list[Figure]:
        results = Results(site.warehouse, run.id)
        figures = cost_figures(results)
        for row in site.warehouse.query(_NEW_ITEMS, runs=results.lineage) if figures else ():
            each = price(row["usd_per_new_item"], row["calls"], row["unpriced_calls"]) if row["new_items"] else "–"
            figures.append(Figure("For each new item", each, f"{row['new_items']:,} of {row['items']:,} items are new"))
        return figures

    return site.in_thread("cost", run.id, site.stamp(run_id=run.id), read)


def _harder(results: Results) -> Tag:
    if hardness(results).tone == "good":
        return Tag("yes, than its seeds", "good")
    tags = {-1: Tag("yes, with a caveat", "warn"), 0: Tag("not shown", "warn"), 1: Tag("no, it is easier", "bad")}
    return tags[direction(results.score("change", "mean_accuracy"))]


def _trusted(routes: Counter[Tag], rate: Estimate | None) -> Tag:
    """How much is too much depends on the benchmark, so a measured rate is stated and not judged."""
    if rate:
        return Tag(f"{'' if rate.low == rate.high else 'up to '}{percent(rate.high)} invalid")
    if open_keys := sum(count for route, count in routes.items() if route.tone != "good"):
        return Tag(f"{counted(open_keys, 'key')} not confirmed", "warn")
    return Tag("no sample reviewed yet")


def _against_last(site: Site, run: RunEntry, results: Results) -> list[Figure]:
    """Only if the same models answered both releases, or the mean would move for that reason alone."""
    earlier = (one for one in site.runs(run.benchmark) if one.release_status == "published" and one.id != run.id)
    if not (last := max(earlier, key=lambda one: one.version or 0, default=None)):
        return []
    sides = Results(site.warehouse, last.id), results
    before, after = (side.score("release", "mean_accuracy") for side in sides)
    models = [
        {name for name, row in side.scores("release", "missing").items() if (row.value or 0) < LOST} for side in sides
    ]
    if not before or not after or models[0] != models[1]:
        return []
    return [
        Figure(f"Since release {last.version}, %", f"{points(before.value)} → {points(after.value)}", "mean accuracy")
    ]


def _unfinished(runs: list[RunEntry], statuses: dict[str, str]) -> list[Need]:
    last = runs[0]
    if statuses[last.id] in ("done", "running") or last.release_status == "held":
        return []
    endings = {"degraded": "lacks some replies", "partial": "ran out of budget", "failed": "failed"}
    text = f"The last run {endings.get(statuses[last.id], f'was {statuses[last.id]}')}."
    return [Need(text, address("runs", last.id), "See why", "warn" if last.version else "bad")]


def _release_needs(runs: list[RunEntry], run: RunEntry, results: Results) -> list[Need]:
    needs, releases, report = [], address("benchmarks", run.benchmark, "releases"), address("runs", run.id, "report")
    current = next((one for one in runs if one.is_current), None)
    stays = f"Release {current.version} stays in use." if current else "No release is in use."
    if run.release_status == "waiting":
        needs.append(Need(f"Release {run.version} waits to be published. {stays}", releases, "Publish it"))
    elif run.release_status == "held":
        needs.append(Need(f"Release {run.version} is held. {stays}", releases, "Decide", "bad"))
    hours = (now() - current.started_at) / timedelta(hours=1) if current else 0
    if FLOWS[run.flow].continues and hours > results.row.config["nightly"]["stale_hours"]:
        text = f"The release in use is {counted(round(hours), 'hour')} old."
        needs.append(Need(text, address("benchmarks", run.benchmark, "runs"), "See the runs"))
    if changed := [row.model for row in results.read(DriftRow) if row.changed]:
        needs.append(Need(f"{joined(changed)} no longer answers as before.", report, "Read the report"))
    failed = [row.name for row in results.read(CheckRow) if row.passed is False and row.stage != "drift"]
    if failed:
        needs.append(
            Need(sentence(f"these checks did not pass: {joined(dict.fromkeys(failed))}"), report, "Read the report")
        )
    return needs
