"""A run's items and each model's result on them, in memory, for searching and comparing."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import orjson

from ..schemas.flows import FLOWS
from ..tasks.scores import PURPOSE, RELEASE, SEED
from ..warehouse.connection import connect
from ..warehouse.store import Warehouse
from . import slow
from .site import Site
from .visit import PAGE_ROWS

Record = dict[str, Any]

SORTS = {
    "id": "id",
    "solved": "solved / nullif(asked, 0)",
    "level": "level",
    "operator": "operator",
    "since": "first_version",
}
_MOST_VALUES = 100
"""A metadata field with more distinct values is searched, but not offered as a filter."""
_IDS = "(SELECT unnest(from_json(?, '[\"VARCHAR\"]')))"
_TEXT = "id, kind, question, context, choices, answer, metadata::JSON::MAP(VARCHAR, VARCHAR) AS metadata"
_LOAD = f"""
CREATE TABLE listed AS
SELECT 'release' AS item_set, {_TEXT}, seed_id, operator, level, first_version, private, evidence ->> 'route' AS route,
    coalesce(json_array_length(evidence, '$.doubts'), 0) > 0 AS doubted
FROM released_items
UNION ALL BY NAME SELECT item_set, {_TEXT}, coalesce(seed_id, id) AS seed_id FROM items
WHERE item_set IN ('seeds', 'items') AND id NOT IN (SELECT id FROM released_items);

CREATE TABLE item_marks AS
SELECT item_id AS id, model, avg(correct::INTEGER) AS correct FROM responses WHERE purpose IN {{purposes}} GROUP BY ALL;

INSERT INTO listed BY NAME
SELECT DISTINCT 'items' AS item_set, id, id AS seed_id FROM item_marks WHERE NOT EXISTS (FROM listed);

CREATE TABLE entries AS
SELECT *, lower(array_to_string(list_concat([id, context, question, answer], choices, map_values(metadata)), ' '))
    AS haystack
FROM listed
LEFT JOIN (SELECT id, sum(correct) AS solved, count(correct) AS asked FROM item_marks GROUP BY id) USING (id)
ORDER BY id;
DROP TABLE listed
"""
_METADATA = f"""
SELECT name, list(DISTINCT value ORDER BY value) AS "values" FROM (
    SELECT item_set, unnest(map_keys(metadata)) AS name, unnest(map_values(metadata)) AS value FROM shown
) WHERE item_set = ? AND length(value) <= 80 GROUP BY name HAVING count(DISTINCT value) <= {_MOST_VALUES} ORDER BY name
"""


@dataclass(frozen=True)
class Search:
    item_set: str
    words: str = ""
    equal: Mapping[str, str] = field(default_factory=dict)
    """By column: `operator`, `level` or `kind`."""
    metadata: Mapping[str, str] = field(default_factory=dict)
    missed_by: str = ""
    solved_by: str = ""
    among: Collection[str] | None = None
    apart_from: Collection[str] = ()
    sort: str = "id"
    """A key of `SORTS`, with a minus before it for the other way round."""


@dataclass(frozen=True)
class Facets:
    """What a set can be filtered by."""

    size: int
    hidden: int
    columns: dict[str, list[str]]
    metadata: dict[str, list[str]]
    models: list[str]


class Catalog:
    def __init__(self, warehouse: Warehouse, run_id: str, shown: Future[frozenset[str] | None]) -> None:
        """Every item counts in `entries` and `item_marks`. Whatever is listed comes from the view `shown`."""
        self._connection = connect(warehouse.root, _LOAD, [run_id])
        self._connection.execute(_LOAD.format(purposes=scored_purposes(warehouse.run(run_id).flow)))
        self.shown_ids = shown.result()
        self._connection.execute("ALTER TABLE entries ADD visible BOOLEAN DEFAULT true")
        if self.shown_ids is not None:
            self.query(f"UPDATE entries SET visible = id IN {_IDS}", _json(self.shown_ids))
        self._connection.execute("CREATE VIEW shown AS FROM entries WHERE visible")
        sets = self.query("SELECT DISTINCT item_set FROM entries ORDER BY item_set = 'seeds'")
        self.sets = {row["item_set"]: self._facets(row["item_set"]) for row in sets}

    def query(self, sql: str, *parameters: Any) -> list[Record]:
        with self._connection.cursor() as cursor:
            cursor.execute(sql, parameters)
            names = [column[0] for column in cursor.description]
            return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]

    def arrays(self, sql: str, *parameters: Any) -> dict[str, Any]:
        with self._connection.cursor() as cursor:
            return cursor.execute(sql, parameters).fetchnumpy()

    def _facets(self, item_set: str) -> Facets:
        lists = ", ".join(
            f"list(DISTINCT {name} ORDER BY {name}) FILTER (visible AND {name} IS NOT NULL)::VARCHAR[] AS {name}"
            for name in ("operator", "level", "kind")
        )
        sql = (
            f"SELECT count(*) AS size, count(*) FILTER (NOT visible) AS hidden, {lists} FROM entries WHERE item_set = ?"
        )
        (row,) = self.query(sql, item_set)
        sql = "SELECT DISTINCT model FROM item_marks SEMI JOIN (FROM entries WHERE item_set = ?) USING (id)"
        return Facets(
            size=row.pop("size"),
            hidden=row.pop("hidden"),
            columns={name: values for name, values in row.items() if values},
            metadata={found["name"]: found["values"] for found in self.query(_METADATA, item_set)},
            models=sorted(found["model"] for found in self.query(sql, item_set)),
        )

    def find(self, search: Search, page: int) -> tuple[int, list[Record]]:
        """How many items match, and one page of them."""
        tests: list[tuple[str, Sequence[Any]]] = [("item_set = ?", [search.item_set])]
        tests += [("contains(haystack, lower(?))", [word]) for word in _terms(search.words)]
        tests += [(f'"{name}"::VARCHAR = ?', [value]) for name, value in search.equal.items()]
        tests += [("metadata[?] = ?", pair) for pair in search.metadata.items()]
        for model, test in ((search.missed_by, "correct < 0.5"), (search.solved_by, "correct >= 0.5")):
            tests += [(f"id IN (SELECT id FROM item_marks WHERE model = ? AND {test})", [model])] * bool(model)
        tests += [(f"id IN {_IDS}", [_json(search.among)])] if search.among is not None else []
        tests += [(f"id NOT IN {_IDS}", [_json(search.apart_from)])] if search.apart_from else []
        order = SORTS.get(search.sort.removeprefix("-"), "id") + " DESC" * search.sort.startswith("-")
        sql = f"""
            SELECT id, count(*) OVER () AS matches FROM shown WHERE {" AND ".join(test for test, _ in tests)}
            ORDER BY {order} NULLS LAST, id LIMIT {PAGE_ROWS} OFFSET {PAGE_ROWS * (page - 1)}
        """
        found = self.query(sql, *(value for _, values in tests for value in values))
        return found[0]["matches"] if found else 0, self.rows([row["id"] for row in found])

    def rows(self, ids: Sequence[str]) -> list[Record]:
        """Those that may be shown, in the order given."""
        sql = f"SELECT * EXCLUDE (haystack, metadata) FROM shown WHERE id IN {_IDS}"
        found = {row["id"]: row for row in self.query(sql, _json(ids))}
        return [found[name] for name in ids if name in found]


def scored_purposes(flow: str) -> list[str]:
    return [RELEASE, SEED] if FLOWS[flow].continues else [PURPOSE]


def catalog_of(site: Site, run_id: str) -> Future[Catalog]:
    shown = slow.shown_ids(site, run_id)
    stamp = shown, site.stamp(run_id=run_id)
    return site.in_thread("catalog", run_id, stamp, lambda: Catalog(site.warehouse, run_id, shown))


def _terms(words: str) -> list[str]:
    """Each word, or each phrase between double quotes."""
    parts = words[:500].split('"')
    return [term for at, part in enumerate(parts) for term in ([part] if at % 2 else part.split()) if term]


def _json(ids: Collection[str]) -> str:
    """DuckDB takes one string far sooner than a long list."""
    return orjson.dumps(list(ids)).decode()
