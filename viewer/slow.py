"""The work that reads all of a run's items. The slowest is done in a worker, and its results are kept."""

from concurrent.futures import Future
from typing import TYPE_CHECKING

from ..report.document import Report
from ..schemas.tables.items import ItemRow
from ..schemas.tables.releases import ReleasedItemRow
from ..warehouse.store import Warehouse
from .site import Site

if TYPE_CHECKING:
    from ..tasks.audit.queue import ReviewQueue

_PRIVACY = ("releases_as_made", "release_decisions")


def shown_ids(site: Site, run_id: str) -> Future[frozenset[str] | None]:
    """The ids of the run's items, seeds and withheld candidates that may be shown. None means all."""
    stamp = site.stamp(*_PRIVACY, run_id=run_id)
    if site.private or not site.kept("hides", run_id, stamp, lambda: _may_hide(site, run_id)):
        return site.in_thread("everything", None, None, lambda: None)
    return site.in_thread("shown", run_id, stamp, lambda: _shown_ids(site.warehouse, run_id))


def queue(site: Site, run_id: str, item_set: str | None) -> Future["ReviewQueue"]:
    return site.in_worker(site.stamp("suspects", run_id=run_id), _queue, run_id, item_set)


def report(site: Site, run_id: str) -> Future[Report]:
    stamp = site.stamp(*_PRIVACY, "suspects", "reviews", run_id=run_id)
    return site.in_worker(stamp, _report, run_id, site.private)


def _may_hide(site: Site, run_id: str) -> bool:
    """Most warehouses have no private split, and need not read their items to find that out."""
    from ..tasks.releases.privacy import private_share

    warehouse = site.warehouse
    return site.has(run_id, "items", "released_items") and bool(
        private_share(warehouse.run(run_id)) or warehouse.query("SELECT 1 FROM released_items WHERE private LIMIT 1")
    )


def _shown_ids(warehouse: Warehouse, run_id: str) -> frozenset[str]:
    from ..tasks.audit.withheld import withheld_in
    from ..tasks.releases.privacy import hidden_ids, private_share
    from ..tasks.releases.sharing import Asked, private_among

    tables = (
        warehouse.arrow(run_id, ItemRow, where={"item_set": ["seeds", "items"]}, columns=Asked._fields),
        warehouse.arrow(run_id, ReleasedItemRow, columns=Asked._fields),
    )
    items = [Asked(*row) for table in tables for row in zip(*table.to_pydict().values(), strict=True)]
    if not private_share(warehouse.run(run_id)):  # Otherwise a candidate may become private once it is accepted.
        withheld = (row.item() for row, _ in withheld_in(warehouse, run_id))
        items += [Asked(one.id, one.context, one.question, one.choices) for one in withheld]
    return frozenset(one.id for one in items) - hidden_ids(warehouse, run_id, private_among(warehouse, items))


def _queue(warehouse: Warehouse, run_id: str, item_set: str | None) -> "ReviewQueue":
    from ..tasks.audit.queue import ReviewQueue

    return ReviewQueue(warehouse, run_id, item_set).without_texts()


def _report(warehouse: Warehouse, run_id: str, private: bool) -> Report:
    from ..tasks.reporting.page import gather

    return gather(warehouse, run_id, private=private)
