"""A run's stored figures. It quotes no item and loads no slow library, so the viewer's first page can use it."""

from collections.abc import Collection
from functools import cached_property
from typing import Any

from ...schemas.tables.base import Row
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.releases import ReleaseNow, ReleaseRow
from ...warehouse.arrow import R
from ...warehouse.manifest import read_manifest
from ...warehouse.store import Warehouse


class Results:
    def __init__(self, warehouse: Warehouse, run_id: str) -> None:
        self.warehouse, self.run_id, self.row = warehouse, run_id, warehouse.run(run_id)
        self._scores = {(row.item_set, row.metric, row.model): row for row in self.read(ScoreRow)}

    def read(self, model: type[R], /, **where: Collection[Any]) -> list[R]:
        return self.warehouse.read(self.run_id, model, **where)

    def has(self, model: type[Row]) -> bool:
        manifest = read_manifest(self.warehouse.root, self.run_id)
        return any(manifest.entry(model.table, name).rows for name in manifest.current(model.table))

    def of_release(self, sql: str) -> list[dict[str, Any]]:
        """SQL over this run's rows alone. There are none if it made no release."""
        return self.warehouse.query(sql, runs=[self.run_id]) if self.has(ReleaseRow) else []

    def score(self, item_set: str, metric: str, model: str | None = None) -> ScoreRow | None:
        return self._scores.get((item_set, metric, model))

    def scores(self, item_set: str, metric: str) -> dict[str, ScoreRow]:
        """Each model's, highest first."""
        rows = [row for key, row in self._scores.items() if key[:2] == (item_set, metric)]
        return {row.model: row for row in sorted(rows, key=lambda row: -(row.value or 0)) if row.model is not None}

    @cached_property
    def lineage(self) -> list[str]:
        """This run and those that it redoes."""
        ids = [self.run_id]
        while parent := self.warehouse.run(ids[-1]).parent_id:
            ids.append(parent)
        return ids

    @cached_property
    def release(self) -> ReleaseNow | None:
        """With its status as it is now."""
        return next((ReleaseNow(**row) for row in self.of_release("SELECT * EXCLUDE (run_id) FROM releases")), None)

    @cached_property
    def all_fresh(self) -> bool:
        """Whether every released item is a draw that no probe saw, so that no model's luck was selected."""
        rows = self.of_release("SELECT bool_and(level IS NOT NULL) AS fresh FROM released_items")
        return any(row["fresh"] for row in rows)
