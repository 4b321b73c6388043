"""The figures that say whether a release can be trusted, and what a run cost."""

from collections import Counter

from ...report.document import Figure, Tag
from ...schemas.tables.calls import CallRow
from ...scoring.intervals import Estimate
from .results import Results
from .words import between, counted, percent

_ROUTES = {
    "executed": Tag("two programs agree", "good"),
    "computed": Tag("computed from its seeds", "good"),
    "probe_solve": Tag("solved blind by the pool", "good"),
    "blind_solve": Tag("solved blind by judges", "good"),
    "worked_solution": Tag("solution checked", "good"),
    "key_check": Tag("key accepted"),
    "one_review": Tag("one review only", "warn"),
    "reviewer": Tag("accepted by a reviewer", "good"),
}
IN_DOUBT = Tag("in doubt", "warn")
_EVIDENCE = """
    SELECT evidence ->> 'route' AS route, coalesce(json_array_length(evidence, '$.doubts'), 0) > 0 AS doubted,
        count(*) AS items
    FROM released_items GROUP BY ALL
"""
_REVIEWED = """
    SELECT value, low, high, n FROM scores JOIN runs USING (run_id)
    WHERE metric = 'invalid_rate' AND item_set = 'release' AND (arguments ->> 'subject_run') = '{}'
    ORDER BY finished_at DESC LIMIT 1
"""
_SPENT = """
    SELECT run_id, sum(calls) AS calls, sum(unpriced_calls) AS unpriced, sum(usd) AS usd,
        sum(input_tokens + output_tokens) AS tokens
    FROM stage_costs GROUP BY run_id
"""


def route_tag(route: str | None) -> Tag:
    """How a key was established."""
    return _ROUTES.get(route or "", Tag((route or "unknown").replace("_", " ")))


def routes_of(results: Results) -> Counter[Tag]:
    """The released items by how their keys were established. A doubt in the evidence outranks the route."""
    routes = Counter[Tag]()
    for row in results.of_release(_EVIDENCE):
        routes[IN_DOUBT if row["doubted"] else route_tag(row["route"])] += row["items"]
    return routes


def reviewed_rate(results: Results) -> Estimate | None:
    """The share of the release that is invalid, by its latest review."""
    later = [run_id for run_id in results.warehouse.run_ids() if run_id > results.run_id]
    rows = results.warehouse.query(_REVIEWED.format(results.run_id), runs=later) if later else []
    return Estimate(**rows[0]) if rows and rows[0]["value"] is not None else None


def trust_figures(routes: Counter[Tag], rate: Estimate | None) -> list[Figure]:
    if not routes:
        return []
    sound = sum(count for route, count in routes.items() if route.tone == "good")
    others = ", ".join(
        f"{count:,} {route.text}" for route, count in sorted(routes.items(), key=str) if route.tone != "good"
    )
    figures = [Figure("Keys confirmed", f"{sound:,} of {routes.total():,}", others or "each by more than its author")]
    if rate:
        note = f"{between(rate.low, rate.high)}, from {counted(rate.n, 'decision')}"
        return [*figures, Figure("Invalid in review", percent(rate.value), note)]
    return [*figures, Figure("Invalid in review", "not measured", "no random sample was reviewed")]


def price(usd: float | None, calls: int, unpriced: int, digits: int | None = None) -> str:
    """An unknown price is never shown as nothing."""
    if unpriced and unpriced == calls:
        return "unknown"
    digits = digits or (4 if 0 < (usd or 0) < 1 else 2)
    return f"{'at least ' if unpriced else ''}${usd or 0:,.{digits}f}"


def cost_figures(results: Results) -> list[Figure]:
    """Empty if no model was called."""
    runs = results.lineage
    if not (spent := results.warehouse.query(_SPENT, runs=runs) if runs[1:] or results.has(CallRow) else []):
        return []

    def total(rows: list[dict]) -> tuple[float, int, int]:
        usd, calls, unpriced = (sum(row[name] or 0 for row in rows) for name in ("usd", "calls", "unpriced"))
        return float(usd), int(calls), int(unpriced)

    own = total([row for row in spent if row["run_id"] == results.run_id])
    redone = f"; {price(*total(spent))} with the {counted(len(runs) - 1, 'run')} that it redoes" if runs[1:] else ""
    tokens = sum(int(row["tokens"] or 0) for row in spent if row["run_id"] == results.run_id)
    return [Figure("Cost", price(*own), f"{counted(own[1], 'call')}, {counted(tokens, 'token')}{redone}")]
