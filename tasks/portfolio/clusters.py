"""Which items are variants of one seed, and so count as one piece of evidence."""

from collections.abc import Sequence

import numpy as np
import polars as pl
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...schemas.tables.items import ItemRow
from ..runner.stage import Context


def seeds_of(context: Context, ids: Sequence[str]) -> NDArray[np.uint32] | None:
    """A number for each item, shared by those whose metadata gives one `seed_id`, and by that seed itself.

    None if no item names a seed.
    """
    every = context.arrow(ItemRow, ["id", "metadata"])
    naming = every.filter(
        pc.call_function("match_substring", [every["metadata"]], pc.MatchSubstringOptions('"seed_id"'))
    )
    if not naming.num_rows:
        return None
    items = pl.DataFrame(naming)
    ordered = pl.DataFrame({"id": ids}, {"id": pl.String}).join(items, on="id", how="left", maintain_order="left")
    named = pl.col("metadata").str.json_path_match("$.seed_id").replace("", None)
    return ordered.select(pl.coalesce(named, "id").rank("dense")).to_series().to_numpy()
