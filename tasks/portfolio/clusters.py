"""Which items count as one piece of evidence: the variants of one seed, and the questions on one passage."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...schemas.tables.items import ItemRow
from ..runner.stage import Context

_FEWEST_CONTEXTS = 5
"""With fewer, such as one policy for every item, the contexts are the benchmark itself and not a sample of others."""


def seeds_of(context: Context, ids: Sequence[str]) -> NDArray[np.uint32] | None:
    """A number for each item, shared by those linked by a `context`, or by a `seed_id` in their metadata.

    None if no items are linked.
    """
    every = pl.DataFrame(context.arrow(ItemRow, ["id", "context", "metadata"]))
    items = pl.DataFrame({"id": ids}, {"id": pl.String}).join(every, on="id", how="left", maintain_order="left")
    naming = pl.when(pl.col("metadata").str.contains('"seed_id"', literal=True)).then("metadata")
    links = items.select(
        seed=pl.coalesce(naming.str.json_path_match("$.seed_id").replace("", None), "id").rank("dense"),
        passage=pl.col("context").str.strip_chars().replace("", None).rank("dense"),
    )
    clusters = links["seed"]
    if links["passage"].drop_nulls().n_unique() >= _FEWEST_CONTEXTS:
        # A variant may have a reworded passage, so the two kinds of link are followed until nothing changes.
        least = pl.when(pl.col("passage").is_null()).then("cluster").otherwise(pl.col("cluster").min().over("passage"))
        while True:
            joined = links.with_columns(cluster=clusters).with_columns(cluster=least)
            before, clusters = clusters, joined.select(pl.col("cluster").min().over("seed")).to_series()
            if clusters.equals(before):
                break
    return None if clusters.n_unique() == len(ids) else clusters.rank("dense").to_numpy()
