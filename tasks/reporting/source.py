"""A run as the report reads it. Whatever is quoted comes through here, so that nothing private is."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any, Literal

import polars as pl

from ...schemas.items import Item
from ...schemas.tables.base import Row
from ...schemas.tables.items import ResponseRow
from ...schemas.tables.releases import ReleasedItemRow
from ...schemas.tables.runs import StageRow
from ...scoring.suspicion import Suspicion
from ..audit.inputs import items_of, subject_of
from ..audit.queue import doubts
from ..releases.privacy import hidden_ids
from ..releases.redaction import redacted, without_cells
from ..releases.sharing import private_among, with_named_metadata, withheld_among
from ..runner.run import Run
from ..scores import PURPOSE, RELEASE, SEED
from .figures import rows_of_view
from .results import Results
from .words import clipped

Audience = Literal["page", "terminal", "prefect"]
"""A page names no private or unpublished item, the terminal no private one, and Prefect none at all."""


class Source(Results):
    def __init__(self, run: Run, *, private: bool = False, audience: Audience = "page") -> None:
        super().__init__(run.warehouse, run.id)
        self.run, self.config, self.flow = run, run.config, run.flow
        self._private, self.audience = private, audience
        self._subject = subject_of(run.warehouse, run.id)

    def frame(self, model: type[Row], columns: Sequence[str], **where: Collection[Any]) -> pl.DataFrame:
        return pl.DataFrame(self.run.warehouse.arrow(self.run.id, model, where=where, columns=columns))

    @cached_property
    def stages(self) -> list[StageRow]:
        return self.run.warehouse.stages(self.run.id)

    @cached_property
    def released(self) -> list[ReleasedItemRow]:
        return self.run.warehouse.read(self._subject, ReleasedItemRow)

    @cached_property
    def responses(self) -> pl.DataFrame:
        """Those that the run is scored on, without their text, and with the `item_set` of each."""
        if not any(self.scores(item_set, "accuracy") for item_set in ("items", "seeds")):
            purposes = []  # Those of a run that broke off are no fair sample.
        else:
            purposes = [RELEASE, SEED] if self.flow.continues else [PURPOSE]
        columns = ["item_id", "seed_id", "model", "purpose", "sample", "status", "correct"]
        found = self.frame(ResponseRow, columns, purpose=purposes)
        if self.scores("items", "accuracy"):
            return found.with_columns(item_set=pl.lit("items"))
        sets = {row.seed_id: "seeds" for row in self.released} | {row.id: "release" for row in self.released}
        item_set = pl.col("item_id").replace_strict(sets, default=None, return_dtype=pl.String)
        found = found.with_columns(item_set=item_set).drop_nulls("item_set")
        if not self.release:
            return found
        pair = dict.fromkeys(["item_id", "model"], pl.String)
        counted = pl.DataFrame(rows_of_view(self.run, "release_results", list(pair)), pair)
        return pl.concat(
            [found.filter(item_set="seeds"), found.join(counted, list(pair), "semi", maintain_order="left")]
        )

    @cached_property
    def _items(self) -> dict[str, Item]:
        return items_of(self.run.warehouse, self._subject)

    @cached_property
    def doubts(self) -> dict[str, Suspicion]:
        """About the released items."""
        return doubts(self.run.warehouse, self._subject, "release", {row.id: row for row in self.released})

    @cached_property
    def private_ids(self) -> set[str]:
        """The items that are private or were never published, and their seeds, which would say what they ask."""
        if self.audience == "prefect":
            return {*self._items, *(row.seed_id for row in self.released)}
        warehouse, among = self.run.warehouse, withheld_among if self.audience == "page" else private_among
        return hidden_ids(warehouse, self._subject, among(warehouse, list(self._items.values())))

    @property
    def withheld(self) -> set[str]:
        return set() if self._private else self.private_ids

    @cached_property
    def items(self) -> dict[str, Item]:
        """The seeds and items that may be quoted, by id."""
        if self._private:
            return self._items
        shown = self._items.keys() - self.withheld
        return {name: with_named_metadata(item, self.config) for name, item in self._items.items() if name in shown}

    def message(self, text: str) -> str:
        """An error's text. A provider's error may echo its prompt."""
        return clipped(text if self._private or self.audience == "terminal" else redacted(self.run, text), 900)

    def bad_row(self, reason: str) -> str:
        return clipped(reason if self._private else without_cells(reason), 300)
