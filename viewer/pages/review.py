"""Deciding items one after another. Decisions are stored as `benchwright review` stores them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, cast
from urllib.parse import quote, unquote
from uuid import uuid4

from starlette.responses import Response

from ...formats.tables import RowError
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.kinds import KINDS
from ...schemas.plugins import load_plugins
from ...schemas.tables.audit import Drawn, ReviewRow
from ...schemas.tables.runs import now
from ...tasks.audit.queue import Case, ReviewQueue
from ...tasks.audit.review_log import ReviewLog
from ...tasks.audit.sheets import new_key
from ...tasks.edits import changes_to
from ...tasks.reporting.words import sentence
from .. import slow
from ..catalog import catalog_of
from ..item_record import find_item, full_record
from ..site import NotFound
from ..visit import Visit, address, see, state_tag
from .items import item_values, reviews_in

SAMPLE = 50
_BROWSER, _REVIEWER = "benchwright-browser", "benchwright-reviewer"
_YEAR = 365 * 24 * 3600


@dataclass
class ReviewSession:
    """One browser's work on one set."""

    log: ReviewLog
    history: list[tuple[ReviewRow, ReviewRow]] = field(default_factory=list)
    """Each row that it recorded, with the row that would take it back."""


class Refused(Exception):
    """Nothing was recorded. The message says why."""


class Desk:
    """A set under review, as one request finds it. Hold the site's `review_lock` while using it."""

    def __init__(self, visit: Visit, queue: ReviewQueue, shown: Collection[str] | None) -> None:
        self.visit, self.site, self.run, self.queue, self.shown = visit, visit.site, visit.run, queue, shown
        self.browser = visit.request.cookies.get(_BROWSER) or uuid4().hex
        self.size = visit.number("size", SAMPLE)
        self.read_again()

    def read_again(self) -> None:
        """Take in what others have decided, here or in a terminal."""
        self.queue.use(reviews_in(self.site, self.run))
        self.decided = self.queue.decisions()
        sample = self.queue.random_ids(max(self.size, len(self.queue.sample())))
        self.all_lists = {"doubtful": list(self.queue.all_doubtful()), "random": sample}
        self.lists = {
            name: [n for n in ids if self.shown is None or n in self.shown] for name, ids in self.all_lists.items()
        }

    @property
    def session(self) -> ReviewSession:
        key = self.browser, self.queue.run_id, self.queue.item_set
        session = self.site.sessions.setdefault(key, ReviewSession(ReviewLog(self.queue)))
        session.log.queue = self.queue
        return session

    def link(self, listed: str | None, item_id: str | None = None, **more: Any) -> str:
        kept = {name: self.visit.get(name) for name in ("set", "size", "raw")}
        return address("runs", self.run.id, "review", list=listed, id=item_id, **kept | more)

    def left(self, listed: str, after: str | None = None) -> list[str]:
        """The list's undecided items, from the start or after an item."""
        ids = self.lists[listed]
        return [name for name in ids[ids.index(after) + 1 if after in ids else 0 :] if name not in self.decided]

    def next_link(self, listed: str, after: str | None = None) -> str:
        if left := self.left(listed, after):
            return self.link(listed, left[0])
        return self.next_link("random") if listed == "doubtful" else self.link(None, end=1)

    def latest(self, item_id: str) -> ReviewRow | None:
        own = self.queue.fingerprints[item_id]
        return next((row for row in reversed(self.queue.reviews) if row.fingerprint == own), None)

    def version(self, item_id: str) -> str:
        """Goes out with the form, so that a decision made meanwhile is noticed."""
        return row.decided_at.isoformat() if (row := self.latest(item_id)) else ""


def show(visit: Visit) -> Response:
    queue, shown = _prepared(visit)
    with visit.site.review_lock:
        desk = Desk(visit, queue, shown)
        if not visit.get("id") and not visit.get("end"):
            return see(desk.next_link("random" if visit.get("list") == "random" else "doubtful"))
        return _page(desk)


def waiting(visit: Visit) -> Response:
    """The part of the first page that counts the doubtful items. Asking for it starts the other pages' slow work."""
    site, run = visit.site, visit.run
    catalog_of(site, run.subject)
    screening = slow.queue(site, run.subject, None)
    if not screening.done():
        return visit.fragment("waiting", 202, run=run, count=None)
    with site.review_lock:
        queue = screening.result()
        queue.use(reviews_in(site, run))
        return visit.fragment("waiting", run=run, count=len(queue.undecided()), rate=queue.invalid_rate())


def decide(visit: Visit) -> Response:
    site, (queue, shown) = visit.site, _prepared(visit, wait=True)
    with site.review_lock, site.warehouse.lock(f"review-{visit.run.benchmark}"):
        desk = Desk(visit, queue, shown)
        try:
            response = see(_undo(desk) if visit.form.get("action") == "undo" else _record(desk))
        except (Refused, RowError) as error:
            return _page(desk, f"Not recorded. {sentence(str(error))}")
    site.refresh_soon()
    response.set_cookie(_BROWSER, desk.browser, httponly=True, samesite="lax")
    if "reviewer" in visit.form:
        response.set_cookie(_REVIEWER, quote(visit.form["reviewer"][:80]), _YEAR, httponly=True, samesite="lax")
    return response


def _prepared(visit: Visit, *, wait: bool = False) -> tuple[ReviewQueue, Collection[str] | None]:
    """A form always waits, since what was typed would be lost."""
    site, subject = visit.site, visit.run.subject
    shown = slow.shown_ids(site, subject)
    queue = slow.queue(site, subject, "seeds" if visit.get("set") == "seeds" else None)
    if not wait:
        site.ready("Screening the items for doubts…", shown, queue)
    return queue.result(), shown.result()


def _require(desk: Desk, item_id: str) -> None:
    if item_id not in desk.queue.fingerprints:
        raise NotFound(f"There is no item {item_id} among the {desk.queue.item_set} of this run.")


def _record(desk: Desk) -> str:
    """Returns the address to go on to."""
    form, item_id, listed = desk.visit.form, desk.visit.get("id"), desk.visit.get("list")
    _require(desk, item_id)
    found, latest = find_item(desk.site, desk.site.run(desk.run.subject), item_id, desk.shown), desk.latest(item_id)
    if latest and form.get("version") != desk.version(item_id):
        who, what = latest.reviewer or "someone", state_tag(latest.decision).text
        raise Refused(f"while this page was open, {who} left the item {what}. Decide again to overrule that")
    in_list = item_id in desk.lists.get(listed, ())
    # Deciding an item again must not move it into the random sample, or out of it.
    again = latest and latest.reviewed_run == desk.queue.run_id and latest.decision != "undecided"
    drawn = latest.drawn if latest and again else cast(Drawn, listed) if in_list else "named"
    case = Case(cast(Item, found.item), drawn, None)
    row = _row(desk, case, form.get("action", ""), editable=found.made is not None)
    desk.session.log.record([row])
    desk.session.history.append((row, latest or desk.queue.decide(case, "undecided", None, None, row.reviewer)))
    desk.read_again()
    moves_on = in_list and form["action"] not in ("note", "clear")
    return desk.next_link(listed, item_id) if moves_on else desk.link(listed, item_id)


def _row(desk: Desk, case: Case, action: str, *, editable: bool) -> ReviewRow:
    form, decide, item = desk.visit.form, desk.queue.decide, case.item
    signed = form.get("note", "").strip(), form.get("reviewer", "").strip()[:80] or None
    if action in ("rekey", "edit") and item.kind not in KINDS:  # Its plug-in reads the key.
        load_plugins(desk.queue.run.config["plugins"], desk.queue.run.config_path)
    match action:
        case "accept" | "reject":
            return decide(case, action, None, *signed)
        case "rekey":
            return decide(case, action, new_key(item, form.get("key", "")), *signed)
        case "edit" if editable:
            typed = {name[5:]: value for name, value in form.items() if name.startswith("edit.")}
            return decide(case, action, None, *signed, changes_to(item, typed))
        case "note" if before := desk.decided.get(item.id):
            return decide(case, before.decision, before.new_answer, signed[0], before.reviewer, before.edited)
        case "note" | "clear":
            return decide(case, "undecided", None, *signed)
    raise InputError(f"The action {action[:40]!r} is not possible on this item. Nothing was recorded.")


def _undo(desk: Desk) -> str:
    history = desk.session.history
    if not history:
        raise Refused("there is nothing to undo")
    done, before = history.pop()
    latest = desk.latest(done.item_id)
    if latest and latest.model_dump(exclude={"decided_at"}) != done.model_dump(exclude={"decided_at"}):
        raise Refused(f"{latest.reviewer or 'someone'} has decided {done.item_id} since, so it stays as it is")
    place = {"item_id": done.item_id, "reviewed_run": done.reviewed_run}
    if before.reviewed_run != done.reviewed_run:  # How it came up in another run says nothing of this one's sample.
        place["drawn"] = "named"
    desk.session.log.record([before.model_copy(update=place | {"decided_at": now()})])
    return desk.link(None if done.drawn == "named" else done.drawn, done.item_id)


def _page(desk: Desk, refusal: str = "") -> Response:
    visit, queue, item_id = desk.visit, desk.queue, desk.visit.get("id")
    listed = visit.get("list") if item_id in desk.lists.get(visit.get("list"), ()) else None
    values: dict[str, Any] = {"record": None}
    if item_id:
        _require(desk, item_id)
        record = full_record(desk.site, desk.site.run(desk.run.subject), item_id, desk.shown)
        values = item_values(visit, record, queue, queue.overrides)
    hidden = {name for ids in desk.all_lists.values() for name in ids} - {n for ids in desk.lists.values() for n in ids}
    return visit.page(
        "review",
        desk.run,
        422 if refusal else 200,
        desk=desk,
        listed=listed,
        refusal=refusal,
        rate=queue.invalid_rate(),
        counts=Counter(review.decision for review in desk.decided.values()),
        hidden=len(hidden - desk.decided.keys()),
        reviewer=visit.form.get("reviewer") or unquote(visit.request.cookies.get(_REVIEWER, "")),
        sample_step=SAMPLE,
        **values,
    )
