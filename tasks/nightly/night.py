"""What the stages of a night share, worked out from what its first stages stored."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ...schemas.items import Item
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import AnchorRow, NightRow, NoticeRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.intervals import Floats
from ...warehouse.arrow import R
from ..runner.run import Run
from ..runner.stage import Context
from ..scores import response_frame, share_matrix
from ..standing import with_key
from .privacy import private_before

ANCHOR, RELEASE, SEED = "anchor", "release", "seed"
"""The purposes of a night's own responses."""

UNFIT = ("rejected", "seed_changed", "seed_removed")
"""An item that one of these has befallen leaves at once, replaced or not."""

# What the judges and the program said was about the old key.
_REKEYED = {
    "route": "reviewer",
    "summary": "A reviewer corrected its key.",
    "key_from": "a reviewer",
    "program_agrees": None,
    "confirmed_by": [],
    "judges": {},
    "doubts": [],
}


class Night:
    def __init__(self, run: Run) -> None:
        self._run = run
        (self.row,) = run.read(NightRow)
        self.number = self.row.number
        self.models: list[str] = run.arguments["models"]
        """Every model that is scored, the barred ones included."""

    def previous(self, model: type[R], **where: Collection[Any]) -> list[R]:
        """What the last night that made a release stored."""
        return self._run.warehouse.read(self.row.previous_run, model, **where) if self.row.previous_run else []

    @cached_property
    def seeds(self) -> dict[str, Item]:
        return {row.id: row.item for row in self._run.read(ItemRow, item_set=["seeds"])}

    @cached_property
    def notices(self) -> list[NoticeRow]:
        return self._run.read(NoticeRow)

    @cached_property
    def exposed(self) -> set[str | None]:
        return {row.item_id for row in self.notices if row.event == "exposed"}

    @cached_property
    def base(self) -> dict[str, ReleasedItemRow]:
        """The items of the release that the night carries on from, by seed."""
        rows = self._run.warehouse.read(self.row.base_run, ReleasedItemRow) if self.row.base_run else []
        return {row.seed_id: row for row in rows}

    @cached_property
    def carried(self) -> dict[str, ReleasedItemRow]:
        """Those that are still fit for use, with any key that a reviewer gave them."""
        unfit = {row.seed_id for row in self.notices if row.event in UNFIT}
        keys = {row.seed_id: row.detail for row in self.notices if row.event == "rekeyed"}
        carried = {}
        for seed_id, row in self.base.items():
            if key := keys.get(seed_id):
                row = row.model_copy(update=vars(with_key(row.item, key)) | {"evidence": row.evidence | _REKEYED})
            if seed_id not in unfit:
                carried[seed_id] = row.model_copy(update={"metadata": self.seeds[seed_id].metadata})
        return carried

    @cached_property
    def still_private(self) -> set[str]:
        """The ids that stay private if tonight's release is held, whatever it says of them."""
        return {row.id for row in private_before(self._run.warehouse, self.row)}

    @cached_property
    def anchors(self) -> list[AnchorRow]:
        return self.previous(AnchorRow, id=self.row.anchors)


def night_of(context: Context) -> Night:
    if Night not in context.run.memo:
        context.run.memo[Night] = Night(context.run)
    return context.run.memo[Night]


def marks_on(context: Context, purpose: str, models: Sequence[str], ids: Sequence[str]) -> Floats:
    """Each model's share right on each item; NaN where it has no graded response."""
    if not ids:
        return np.empty((len(models), 0))
    return share_matrix(response_frame(context, [purpose]).with_columns(seed_id=pl.col("item_id")), models, ids)
