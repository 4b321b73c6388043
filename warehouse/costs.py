"""Keeping `costs` in step with `calls`, which has a file for every stage of every night."""

from collections.abc import Sequence

from ..schemas.tables.calls import CallRow, CostRow
from .arrow import to_arrow
from .files import write_parquet
from .layout import files_in, folder, lock
from .manifest import manifests, record_written
from .store import Warehouse

_GROUP = ["stage", "model", "provider"]


def refresh_costs(warehouse: Warehouse, run_ids: Sequence[str] | None = None) -> None:
    """Sum the calls of every run that has new ones, so that a killed run is counted by the next."""
    root = warehouse.root
    with lock(root, "costs"):
        for manifest in manifests(root, run_ids):
            run_id = manifest.run_id
            found = manifest.names("calls") if warehouse.remote else files_in(folder(root, "calls", run_id))
            # A backup taken during a run can hold paid calls that its manifest does not list yet.
            if unlisted := set(found).difference(manifest.names("calls")):
                record_written(root, run_id, [("calls", name) for name in unlisted])
            last = max(manifest.names("costs"), default="")
            if found and (name := f"{len(found):06}.parquet") > last:
                write_parquet(folder(root, "costs", run_id) / name, to_arrow(CostRow, _costs(warehouse, run_id)))
                record_written(root, run_id, [("costs", name)])


def _costs(warehouse: Warehouse, run_id: str) -> list[CostRow]:
    import polars as pl  # Slow to load, and most commands have no new calls to sum.

    calls = warehouse.arrow(run_id, CallRow, columns=[*_GROUP, "finish", "input_tokens", "output_tokens", "usd"])
    bought = pl.col("finish") != "error"
    prices = pl.col("usd").filter(bought)
    sums = (
        pl.DataFrame(calls)
        .group_by(_GROUP)
        .agg(
            pl.col("input_tokens", "output_tokens").filter(bought).sum(),
            calls=bought.sum(),
            failed_calls=(~bought).sum(),
            unpriced_calls=prices.null_count(),
            usd=pl.when(prices.count() > 0).then(prices.sum()),
        )
    )
    return [CostRow(**row) for row in sums.sort(_GROUP).iter_rows(named=True)]
