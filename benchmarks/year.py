"""A warehouse of 365 nights: the documented queries, a night's start-up, and the start of `sql` and `--help`.

One night of about 5,000 calls is run on simulated models, and its files are linked under 365 run ids and versions.

Usage: python -m benchmarks.year [--nights 365] [--folder DIR]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.warehouse.store import Warehouse
from tests.support.bench import COMMAND, Bench
from tests.support.documented import QUERIES
from tests.support.providers import Provider
from tests.support.simulation import World, make_seeds

SEEDS, CALLS = 58, 6700
"""A cap makes the night work in batches, and so write the most files."""


def repeat_night(root: Path, nights: int) -> None:
    store = Warehouse(root)
    (template,) = store.run_ids()
    row = store.run(template)
    for number in range(1, nights + 1):
        earlier = timedelta(days=nights + 1 - number)
        run_id = f"{row.started_at - earlier:%Y%m%d-%H%M%S}000-{number:08x}"
        times = {"started_at": row.started_at - earlier, "finished_at": (row.finished_at or row.started_at) - earlier}
        for state in ("running", row.status):
            store.save_run(run_id, row.model_copy(update=times | {"status": state}))
        for source in root.glob(f"*/run_id={template}"):
            if source.parent.name != "runs":
                _repeat_files(source, source.with_name(f"run_id={run_id}"), number)
    for source in root.glob(f"*/run_id={template}"):
        shutil.rmtree(source)


def _repeat_files(source: Path, target: Path, version: int) -> None:
    target.mkdir()
    for path in source.iterdir():
        if source.parent.name in ("releases_as_made", "released_items"):
            table = pq.ParquetFile(path).read()
            versions = pa.array([version] * table.num_rows, pa.int64())
            pq.write_table(
                table.set_column(table.column_names.index("version"), "version", versions), target / path.name
            )
        else:
            os.link(path, target / path.name)


def start_up(bench: Bench, warehouse: str) -> float:
    """Seconds from the command to its first request for a reply."""
    bench.provider.fail, before, start = (lambda _: "hang"), bench.provider.requests, time.monotonic()
    command = [*COMMAND, "nightly", "--warehouse", warehouse]
    with subprocess.Popen(command, cwd=bench.folder, stderr=subprocess.PIPE, text=True) as night:
        while bench.provider.requests == before:
            assert night.poll() is None, night.communicate()[1]
            time.sleep(0.01)
        night.kill()
    run_id = Warehouse(bench.folder / warehouse).run_ids()[-1]
    for place in (bench.folder / warehouse).glob(f"*/run_id={run_id}"):
        shutil.rmtree(place)
    return bench.provider.arrivals[before] - start


def seconds(work: Callable[[], object], times: int = 3) -> float:
    taken = []
    for _ in range(times):
        start = time.monotonic()
        work()
        taken.append(time.monotonic() - start)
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
        bench = Bench(asked.folder or scratch, provider, seeds, budget={"calls": CALLS}, entry=price)
        root, sql = Path(bench.warehouse), partial(bench.cli, "sql", "--format", "csv", check=True)
        if not root.exists():
            bench.cli("nightly", check=True)
            repeat_night(root, asked.nights)
        stored = bench.sql("SELECT count(DISTINCT run_id) AS nights, sum(calls) AS calls FROM costs")[0]
        files = sum(1 for _ in root.glob("*/*/*.parquet"))
        print(f"{stored['nights']} nights, {stored['calls']:,} calls, {files:,} files\n")
        print("   sql  client  (seconds, the median of 3)")
        for title, query in QUERIES.items():
            client = seconds(partial(own_client, root / "warehouse.duckdb", query))
            print(f"{seconds(partial(sql, query)):6.2f}  {client:6.2f}  {title}", flush=True)
        scan = seconds(partial(sql, "SELECT model, sum(usd) FROM calls GROUP BY model"), 1)
        print(f"{scan:6.2f}          All of `calls`, unfiltered")
        Warehouse.create(bench.folder / "first")
        print(f"\n--help: {seconds(partial(bench.cli, '--help'), 5):.2f} s")
        print(
            f"sql on a new warehouse: {seconds(partial(sql, 'FROM runs', '--warehouse', 'first'), 5):.2f} s", flush=True
        )
        start_up(bench, bench.warehouse)  # Each night indexes the calls of the last; here one night indexes all.
        for name, warehouse in (("first", "first"), ("next", bench.warehouse)):
            print(
                f"Start-up of the {name} night: {min(start_up(bench, warehouse) for _ in range(2)):.1f} s", flush=True
            )


if __name__ == "__main__":
    main()
