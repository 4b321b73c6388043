"""What the stages of a night share, worked out from what its first stages stored."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ...schemas.items import Item
from ...schemas.tables.items import ItemRow
from ...schemas.tables.nightly import AnchorRow, Cause, NightRow, NoticeRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.intervals import Floats
from ...warehouse.arrow import R
from ..grading_judges import grader_digest
from ..overrides import with_key
from ..releases.sharing import REKEYED, inherited_metadata, private_among
from ..runner.run import Run
from ..runner.stage import Context
from ..scores import response_frame, share_matrix
from .renames import EarlierRun


class Night:
    def __init__(self, run: Run) -> None:
        self._run = run
        (self.row,) = run.read(NightRow)
        self.number = self.row.number
        self.models: list[str] = run.arguments["models"]
        """Every model that is scored, the barred ones included."""

    def previous(self, model: type[R], **where: Collection[Any]) -> list[R]:
        """What the last night that made a release stored."""
        return self._previous.read(model, **where) if self._previous else []

    @cached_property
    def _previous(self) -> EarlierRun | None:
        return EarlierRun(self._run, self.row.previous_run, self.seeds) if self.row.previous_run else None

    @cached_property
    def has_new_grader(self) -> bool:
        last = self._run.warehouse.run(self.row.previous_run) if self.row.previous_run else None
        return last is not None and last.prompt_hashes.get("grader") != grader_digest(self._run.config)

    def former_name(self, model: str) -> str:
        """What the last night's config called it."""
        names = self._previous.model_names if self._previous else {}
        return next((old for old, new in names.items() if new == model), model)

    @cached_property
    def seeds(self) -> dict[str, Item]:
        return {row.id: row.item for row in self._run.read(ItemRow, item_set=["seeds"])}

    @cached_property
    def notices(self) -> list[NoticeRow]:
        return self._run.read(NoticeRow)

    @cached_property
    def exposed(self) -> dict[str | None, str | None]:
        """How each exposed item left the warehouse: `exported` or `flagged`."""
        return {row.item_id: row.detail for row in self.notices if row.event == "exposed"}

    @cached_property
    def base(self) -> dict[str, ReleasedItemRow]:
        """The items of the release that the night carries on from, by id."""
        base = self.row.base_run
        return {row.id: row for row in (EarlierRun(self._run, base, self.seeds).read(ReleasedItemRow) if base else ())}

    @cached_property
    def unfit(self) -> dict[str, Cause]:
        """The items that must be retired tonight, replaced or not, with the cause."""
        causes = ("rejected", "seed_changed", "seed_removed")
        return {row.item_id: row.event for row in self.notices if row.item_id and row.event in causes}

    @cached_property
    def carried(self) -> dict[str, ReleasedItemRow]:
        """The last release's items that are still usable, by id, with any key that a reviewer gave them."""
        keys = {row.item_id: row.detail for row in self.notices if row.event == "rekeyed"}
        # A family that gave one bad item is not drawn from again.
        faulty = {row.evidence.get("family") for row in self.base.values() if row.id in keys or row.id in self.unfit}
        carried = {}
        for row in (row for row in self.base.values() if row.id not in self.unfit):
            evidence = {name: v for name, v in row.evidence.items() if name != "family" or v not in faulty}
            if key := keys.get(row.id):
                row, evidence = row.model_copy(update=vars(with_key(row.item, key))), evidence | REKEYED
            # A later release that was withdrawn may have made it public.
            private, metadata = (
                row.private and row.id in self.still_private,
                inherited_metadata(self.seeds[row.seed_id]),
            )
            carried[row.id] = row.model_copy(update={"metadata": metadata, "evidence": evidence, "private": private})
        return carried

    @cached_property
    def still_private(self) -> set[str]:
        """The carried items and anchors that no published release has made public."""
        return private_among(self._run.warehouse, [*self.base.values(), *self.anchors])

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
