"""A warehouse of 365 nights: the time of the documented queries, and of keeping the copies up to date.

One night of about 5,000 calls is run on simulated models, and its files are linked under 365 run ids and versions.

Usage: python -m benchmarks.year [--nights 365] [--folder DIR]
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.warehouse.copies import CopyState
from benchwright.warehouse.layout import folder
from benchwright.warehouse.manifest import describe, read_manifest, record
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.documented import QUERIES
from tests.support.providers import Provider
from tests.support.simulation import World, make_seeds

SEEDS = 165


def repeat_night(source: Path, root: Path, nights: int) -> None:
    first, store = Warehouse(source), Warehouse.create(root)
    (template,) = first.run_ids()
    row, manifest = first.run(template), read_manifest(source, template)
    ids = [item.id for item in first.read(template, ReleasedItemRow)]
    shutil.copytree(source / "released", root / "released")
    for number in range(1, nights + 1):
        earlier = timedelta(days=nights + 1 - number)
        run_id = f"{row.started_at - earlier:%Y%m%d-%H%M%S}000-{number:08x}"
        times = {"started_at": row.started_at - earlier, "finished_at": (row.finished_at or row.started_at) - earlier}
        store.save_run(run_id, row.model_copy(update=times))
        entries = {}
        for table in manifest.files.keys() - {"runs"}:
            (target := folder(root, table, run_id)).mkdir(parents=True)
            for name in manifest.names(table):
                path, entry = folder(source, table, template) / name, manifest.entry(table, name)
                if table in ("releases_as_made", "released_items", "responses") and entry.rows:
                    pq.write_table(_on_night(pq.ParquetFile(path).read(), ids, number), target / name)
                    entry = describe(target / name)
                else:
                    os.link(path, target / name)
                entries[table, name] = entry
        record(root, run_id, entries)


def _on_night(table: pa.Table, ids: list[str], number: int) -> pa.Table:
    """The rows as they would be if a fifth of the items were replaced each night."""
    since = {name: max(1, number - (number + place) % 5) for place, name in enumerate(ids)}
    old = (
        table["id" if "id" in table.column_names else "item_id"].to_pylist() if "seed_id" in table.column_names else []
    )
    now = [f"{name}@{since[name]}" if name in since else name for name in old]
    columns: dict[str, list[Any]] = {"version": [number] * table.num_rows, "id": now, "item_id": now}
    if "parent_id" in table.column_names:
        columns["first_version"] = [since[name] for name in old]
        columns["parent_id"] = [f"{name}@{max(1, since[name] - 5)}" if since[name] > 1 else None for name in old]
    for name in columns.keys() & set(table.column_names):
        table = table.set_column(table.column_names.index(name), name, pa.array(columns[name], table[name].type))
    return table


def seconds(work: Callable[[], object], times: int = 3, clock: Callable[[], float] = time.monotonic) -> float:
    taken = []
    for _ in range(times):
        start = clock()
        work()
        taken.append(clock() - start)
    return median(taken)


def own_client(catalog: Path, query: str) -> None:
    with duckdb.connect(str(catalog), read_only=True) as connection:
        connection.execute(query).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--folder", type=Path, help="Keep the warehouse here, or use the one that is.")
    asked = parser.parse_args()
    seeds = make_seeds(SEEDS)
    with tempfile.TemporaryDirectory() as scratch, Provider(World(seeds).respond) as provider:
        price = {"price": {"input": 1, "output": 4}}
        bench = Bench(asked.folder or scratch, provider, seeds, entry=price)
        root, sql = Path(bench.warehouse), partial(bench.cli, "sql", "--format", "csv", check=True)
        if not (bench.folder / "first").exists():
            bench.cli("nightly", "--warehouse", "first", check=True)
        if not root.exists():
            repeat_night(bench.folder / "first", root, asked.nights)
        if not CopyState.read(root).runs:
            print(f"Making the copies anew: {seconds(Warehouse(root).refresh, 1):.0f} s", flush=True)
        stored = bench.sql("SELECT count(DISTINCT run_id) AS nights, sum(calls) AS calls FROM costs")[0]
        files = sum(1 for _ in root.glob("store/*/*/*.parquet"))
        print(f"{stored['nights']} nights, {stored['calls']:,} calls, {files:,} files\n")
        print("   sql  client  its CPU  (seconds: one run of `sql`, the median of 3 in the client)")
        for title, query in QUERIES.items():
            ask = partial(own_client, root / "warehouse.duckdb", query)
            client, cpu = seconds(ask), seconds(ask, clock=time.process_time)
            print(f"{seconds(partial(sql, query), 1):6.2f}  {client:6.2f}  {cpu:7.2f}  {title}", flush=True)
        scan = seconds(partial(sql, "SELECT model, sum(usd) FROM calls GROUP BY model"), 1)
        print(f"{scan:6.2f}                   All of `calls`, unfiltered")
        store = Warehouse(root)
        store.save_run(last := store.run_ids()[-1], store.run(last))
        print(f"\nUpdating the copies after a night: {seconds(store.refresh, 1):.1f} s")


if __name__ == "__main__":
    main()
