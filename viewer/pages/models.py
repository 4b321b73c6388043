"""Two models side by side, with the items on which they differ."""

from typing import Any

from starlette.responses import Response

from ...report.document import Entry, Intervals, Verdict
from ...schemas.config import Config
from ...schemas.tables.evaluation import ComparisonRow
from ...scoring.comparisons import compare as compare_pairs
from ...scoring.intervals import Estimate
from ...tasks.reporting.part import PERCENT, REAL, mark
from ...tasks.reporting.results import Results
from ...tasks.reporting.words import between, counted, points
from ..catalog import Catalog, Search, catalog_of
from ..site import NotFound
from ..visit import Visit

_LISTED = 15
_BASES = {"rotated": "on items that it did not help to select", "in sample": "it helped to select the items"}
_PAIRED = """
    SELECT a.correct AS a, b.correct AS b, dense_rank() OVER (ORDER BY seed_id) AS seed
    FROM (FROM item_marks WHERE model = ?) AS a JOIN (FROM item_marks WHERE model = ?) AS b USING (id)
    JOIN (SELECT id, seed_id FROM entries WHERE item_set = ?) USING (id) WHERE a.correct + b.correct IS NOT NULL
"""


def compare(visit: Visit) -> Response:
    site, run = visit.site, visit.run
    loading = catalog_of(site, run.subject)
    site.ready("Reading the items…", loading)
    catalog, results = loading.result(), Results(site.warehouse, run.subject)
    item_set = next(iter(catalog.sets), "items")
    scores = results.scores(item_set, "accuracy")
    known = catalog.sets[item_set].models if catalog.sets else []
    models = [*(model for model in scores if model in known), *(model for model in known if model not in scores)]
    entries = [Entry(model, [mark(row)], _BASES.get(row.basis or "", row.basis or "")) for model, row in scores.items()]
    values: dict[str, Any] = {
        "models": models,
        "chart": Intervals("Accuracy, %", entries, covers=PERCENT),
        "pair": None,
    }
    if len(models) > 1:
        a = visit.get("a", models[0])
        b = visit.get("b", next(model for model in models if model != a))
        if unknown := [model for model in (a, b) if model not in models]:
            raise NotFound(f"This run has no graded reply of {unknown[0]}.")
        values |= {"pair": (a, b), **_pair(catalog, results, item_set, a, b)}
    return visit.page("models", run, **values)


def _pair(catalog: Catalog, results: Results, item_set: str, a: str, b: str) -> dict[str, Any]:
    marks = catalog.arrays(_PAIRED, a, b, item_set)
    first, second = marks["a"] >= 0.5, marks["b"] >= 0.5
    cells = {"both": first & second, "a": first & ~second, "b": ~first & second, "neither": ~first & ~second}
    sides = []
    for side, solver, other in (("a", a, b), ("b", b, a)):
        total, rows = catalog.find(Search(item_set, solved_by=solver, missed_by=other), 1)
        hidden = int(cells[side].sum()) - total
        sides.append({"solver": solver, "other": other, "total": total, "rows": rows[:_LISTED], "hidden": hidden})
    counts = {name: int(cell.sum()) for name, cell in cells.items()}
    return {"verdict": _verdict(results, marks, a, b), "counts": counts, "sides": sides}


def _verdict(results: Results, marks: dict[str, Any], a: str, b: str) -> Verdict:
    """The run's own comparison if it made one, so that this page and the report agree."""
    if stored := [row for row in results.read(ComparisonRow) if {row.model_a, row.model_b} == {a, b}]:
        row = stored[0]
        a, b, gap, finding = row.model_a, row.model_b, Estimate(row.gap, row.low, row.high, row.n), row.finding
        basis = "The finding allows for all of the run's comparisons."
    else:
        noticeable = Config.model_validate(results.row.config).portfolio.noticeable
        (found,) = compare_pairs([(marks["a"], marks["b"])], marks["seed"], noticeable=noticeable)
        gap, finding, basis = found.gap, found.finding, "Among many pairs, one in twenty will differ by chance."
        if any(row.basis == "rotated" for row in results.scores("release", "accuracy").values()):
            basis += " This counts the items that a model helped to select, which its accuracy below leaves out."
    if gap.value is None or gap.low is None or gap.high is None:
        return Verdict(f"{a} and {b} have no graded item in common.", "warn")
    if gap.value < 0:
        a, b, gap = b, a, Estimate(-gap.value, -gap.high, -gap.low, gap.n)
    lead = f"{a} is ahead by {points(gap.value)} points" if gap.value else "they are level"
    text = f"On the {counted(gap.n, 'item')} that both answered, {lead} "
    text += f"(95% interval {between(gap.low, gap.high, signed=True)}). {basis}"
    if finding in REAL:
        return Verdict(f"{a} is better than {b}{', by a little' * (finding == 'measurable')}.", "good", text)
    return Verdict(f"No difference is shown between {a} and {b}.", "plain", text)
