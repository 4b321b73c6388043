"""Rows written straight into a warehouse, without a flow."""

import tarfile
from contextlib import chdir
from pathlib import Path
from uuid import uuid4

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa

from benchwright.schemas.tables.items import ItemRow, ResponseRow
from benchwright.schemas.tables.runs import StageRow, now
from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.views import literal, views


def item(id, question="?"):
    return ItemRow(id=id, question=question, answer="1", kind="numeric", item_set="items")


def response(id, sample=0):
    fields = {"model": "m", "purpose": "score", "status": "ok", "answer": "1", "correct": True}
    return ResponseRow(item_id=id, seed_id=id, sample=sample, **fields)


def write(store, run_id, *parts):
    """Write each list of rows as one file of an attempt, and return its token."""
    token = uuid4().hex
    for part, rows in enumerate(parts):
        store.write(run_id, token, part, type(rows[0]), rows)
    return token


def commit(store, run_id, token, stage="ingest", batch=0):
    position = store.next_position(run_id)
    row = StageRow(stage=stage, batch=batch, position=position, attempt=1, status="done", started_at=now())
    store.commit(run_id, token, row)


def store_items(store, run_id, *ids, **where):
    commit(store, run_id, write(store, run_id, [item(id) for id in ids]), **where)


def unpack_format_1(folder):
    """Two nights, an export and a redone evaluation, as commit 346936e wrote them."""
    with tarfile.open(Path(__file__).parents[1] / "warehouse" / "format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def rows_by_each_way(root, name):
    """A view's rows, sorted, as each ordinary way in gives them."""
    catalog, query = str(Path(root) / "warehouse.duckdb"), f'FROM "{name}"'
    with duckdb.connect(catalog, read_only=True) as opened:
        found = {"opened": opened.sql(query).to_arrow_table().to_pylist()}
    with duckdb.connect() as other:
        other.execute(f"ATTACH {literal(catalog)} AS w (READ_ONLY)")
        found["attached"] = other.sql(f'FROM w."{name}"').to_arrow_table().to_pylist()
    found["sql"] = Warehouse(root).query(query)
    found["pandas"] = pa.Table.from_pandas(pd.read_parquet(Path(root) / name, dtype_backend="pyarrow")).to_pylist()
    with chdir(root):  # Polars would take `[` or `*` in the path for a pattern.
        found["polars"] = pl.read_parquet(name).to_dicts()
    return {way: sorted(map(repr, rows)) for way, rows in found.items()}


def views_that_differ(root, names=None):
    names = names or [view.name for view in views()]
    return [name for name in names if len(set(map(tuple, rows_by_each_way(root, name).values()))) > 1]


def repeated_keys(root):
    """The views in which two rows have one key."""
    with duckdb.connect(f"{root}/warehouse.duckdb", read_only=True) as db:
        keyed = {view.name: ", ".join(f'"{name}"' for name in view.key) for view in views() if view.key}
        return [
            n
            for n, key in keyed.items()
            if db.sql(f'SELECT 1 FROM "{n}" GROUP BY {key} HAVING count(*) > 1').fetchall()
        ]
