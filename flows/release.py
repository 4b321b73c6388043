"""The `release` flow, which publishes or withdraws a release from Prefect's UI."""

from typing import Literal

from ..formats.config import benchmark_of
from ..runtime.artifacts import RELEASE_FLOW, post_decision
from ..runtime.decisions import show_decision
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE
from ..tasks.releases.decisions import chosen_benchmark, decide
from ..warehouse.linking import locate
from ..warehouse.store import Warehouse


@benchwright_flow(RELEASE_FLOW)
def release(
    version: int,
    action: Literal["publish", "withdraw"],
    *,
    reason: str | None = None,
    anyway: bool = False,
    benchmark: str | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> None:
    """Publish a release that waits, is held or was withdrawn, or take one out of use. Nothing is deleted.

    Args:
        version: The release's number: 11 for a run whose name has `v11`.
        action: What to do with it.
        reason: Why, for the record.
        anyway: Publish it even if reviewers have rejected some of its items.
        benchmark: By default that of the config in the worker's folder, or the only one.
    """
    locate(warehouse, None)
    store = Warehouse(warehouse)
    name = chosen_benchmark(store, benchmark or benchmark_of(None))
    status = "published" if action == "publish" else "withdrawn"
    current = decide(store, name, version, status, reason, anyway=anyway)
    stands = f"The current release is {current.version}." if current else "There is no current release."
    post_decision(f"{name} {action} v{version}", f"Release {version} of {name} is {status}. {stands}")
    show_decision(store, name, version)
