"""All of a run's items, and one item in full."""

from typing import Any

from starlette.responses import Response

from ...report.document import Tag
from ...schemas.tables.audit import ReviewRow
from ...scoring import queries
from ...tasks.audit.queue import ReviewQueue
from ...tasks.overrides import Overrides, fingerprint, reviews_of
from ...tasks.prompting import keyed
from ...tasks.reporting.trust import IN_DOUBT, route_tag
from .. import slow, text
from ..cards import cards, language_of
from ..catalog import Search, catalog_of
from ..item_record import ItemRecord, find_item, full_record
from ..site import NotFound, RunEntry, Site
from ..visit import Visit, state_tag

STATES = {
    "doubtful": "Doubtful, undecided",
    "accept": "Accepted",
    "reject": "Rejected",
    "rekey": "Re-keyed",
    "edit": "Edited",
    "undecided": "Undecided",
}
_CHECKS = {
    "program": "ran its program",
    "blind_program": "wrote a second program from the wording alone",
    "second_solution": "solved it from the statement alone, and had to agree with the reference",
    "read": "read the question for flaws",
    "review": "reviewed the question and its key",
    "author_solve": "wrote it, and answered it again without the key",
    "blind_solve": "answered it without the key",
    "key": "checked the key",
    "wrong_answer": "was shown a wrong answer, and had to reject it",
    "steps": "checked the worked solution",
    "alignment": "checked that it tests the seed's ability",
}
_TIERS = {
    "marked": "Graded on the answer that it marked.",
    "library": "Graded by comparing the mathematics.",
    "executed": "Graded by running it.",
    "prose": "It marked no answer, so one was read from its text.",
    "plugin": "Graded by a plug-in.",
    "undecided": "No rule could settle it, and no judge did.",
}
_RESULT_ROWS = 20


def listing(visit: Visit) -> Response:
    site, run = visit.site, visit.run
    loading = catalog_of(site, run.subject)
    site.ready("Reading the items…", loading)
    catalog = loading.result()
    item_set = visit.get("set") if visit.get("set") in catalog.sets else next(iter(catalog.sets), None)
    if not item_set:
        raise NotFound("This run has no items.")
    facets, state = catalog.sets[item_set], visit.get("state")
    queue = _queue(site, run, item_set, wait=state in STATES)
    overrides = overrides_in(site, run)
    decided = queue.decisions(overrides) if queue else {}
    search = Search(
        item_set,
        visit.get("q"),
        {name: visit.get(name) for name in facets.columns if visit.get(name)},
        {name[5:]: value for name, value in visit.request.query_params.items() if name.startswith("meta.") and value},
        visit.get("missed"),
        visit.get("solved"),
        sort=visit.get("sort", "id"),
        **_by_state(state, queue, decided),
    )
    page = visit.number("page", 1)
    total, rows = catalog.find(search, page)
    for row in rows:
        doubted = row["doubted"] or bool(queue and row["id"] in queue.doubtful)
        row["tag"] = _tag(decided.get(row["id"]), doubted, row["route"] if queue else None)
    screening = queue is None and site.has(run.subject, "items")
    values = {"facets": facets, "sets": catalog.sets, "search": search, "states": STATES, "screening": screening}
    return visit.page("items", run, rows=rows, total=total, page=page, **values)


def one(visit: Visit) -> Response:
    site, run = visit.site, visit.run
    shown = slow.shown_ids(site, run.subject)
    site.ready("Reading the items…", shown)
    record = full_record(site, site.run(run.subject), visit.get("id"), shown.result())
    is_seed = bool(record.item and not record.made and site.has(run.subject, "released_items"))
    queue = _queue(site, run, "seeds" if is_seed else "", wait=False)
    return visit.page("item", run, is_seed=is_seed, **item_values(visit, record, queue, overrides_in(site, run)))


def gold_rows(visit: Visit) -> Response:
    """The part of a SQL item's page that shows what its gold query returns."""
    site, run = visit.site, visit.site.run(visit.run.subject)
    item = find_item(site, run, visit.get("id"), slow.shown_ids(site, run.id).result()).item
    if not item or not item.database:
        raise NotFound("This item has no query.")
    try:
        result = queries.gold_result(item.database, item.answer)
    except (queries.QueryError, queries.DatabaseError) as error:
        return visit.fragment("gold_rows", fault=str(error))
    return visit.fragment("gold_rows", fault=None, result=result, rows=result.rows[:_RESULT_ROWS])


def item_values(visit: Visit, record: ItemRecord, queue: ReviewQueue | None, overrides: Overrides) -> dict[str, Any]:
    """What the macros of `item_parts` draw."""
    item, raw = record.item, bool(visit.get("raw"))
    draw = (lambda written: written) if raw else text.drawn
    review, evidence = item and overrides.review(item), record.released.evidence if record.released else {}
    doubt = queue and queue.all_doubtful().get(record.id)
    reason = doubt.reason if doubt else "; ".join(evidence.get("doubts") or ())
    edited = item.model_copy(update=review.edited) if item and review and review.edited else None
    return {
        "record": record,
        "evidence": evidence,
        "cards": cards(item, record.seeds, raw=raw) if item else [],
        "language": item and language_of(item),
        "review": review,
        "note": overrides.notes.get(fingerprint(item), "") if item else "",
        "doubt": reason,
        "suggested": doubt.suggested_answer if doubt else None,
        "item_tag": _tag(review, bool(reason), evidence.get("route") if queue else None),
        "edit": cards(edited, [item])[0] if item and edited else None,
        "helpers": {"draw": draw, "code": text.code, "keyed": keyed, "checks": _CHECKS, "tiers": _TIERS},
    }


def overrides_in(site: Site, run: RunEntry) -> Overrides:
    return Overrides(reviews_in(site, run))


def reviews_in(site: Site, run: RunEntry) -> list[ReviewRow]:
    return site.kept("reviews", run.benchmark, site.stamp("reviews"), lambda: reviews_of(site.warehouse, run.benchmark))


def _queue(site: Site, run: RunEntry, item_set: str, *, wait: bool) -> ReviewQueue | None:
    """None while the items are being screened, unless the page has to `wait` for that."""
    if not site.has(run.subject, "items"):
        return None
    screening = slow.queue(site, run.subject, "seeds" if item_set == "seeds" else None)
    if wait:
        site.ready("Screening the items for doubts…", screening)
    return screening.result() if screening.done() else None


def _by_state(state: str, queue: ReviewQueue | None, decided: dict[str, ReviewRow]) -> dict[str, Any]:
    if not queue or state not in STATES:
        return {}
    if state in ("doubtful", "undecided"):
        return {"among": queue.doubtful.keys() if state == "doubtful" else None, "apart_from": decided.keys()}
    return {"among": [name for name, review in decided.items() if review.decision == state]}


def _tag(review: ReviewRow | None, doubted: bool, route: str | None) -> Tag | None:
    return state_tag(review.decision) if review else IN_DOUBT if doubted else route_tag(route) if route else None
