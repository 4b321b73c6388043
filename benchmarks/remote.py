"""What a worker with an empty disk downloads, and how soon it starts, after ten stored nights and after a year.

Nine nights are run on simulated models. For the year, they are stored again and again under earlier dates and
versions, each time with other items and call keys. One more night then runs on each history, and the next is measured.
The store is SeaweedFS on loopback: `weed` must be on the PATH.

Usage: PREFECT_API_URL=... python -m benchmarks.remote [--nights 365] [--seeds 50]
"""

import argparse
import hashlib
import os
import random
import re
import shutil
import tempfile
import time
from collections import Counter
from datetime import timedelta
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.schemas.tables.calls import REPLAYED_DRAW
from benchwright.warehouse.layout import COPIES_FILE, folder
from benchwright.warehouse.manifest import describe, read_manifest, record
from benchwright.warehouse.remote import HEAD
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.crashes import start_command
from tests.support.nights import quick
from tests.support.providers import Provider
from tests.support.simulation import World, make_seeds
from tests.support.stores import BUCKET, Proxy, environment, seaweed

from .bare_night import bare_night

REAL, STARTS = 9, 3


def add_earlier_nights(root: Path, nights: int) -> None:
    store = Warehouse(root)
    templates = store.run_ids()
    for back in range(1, nights + 1):
        cycle, template = (back - 1) // REAL + 1, templates[-back % REAL]
        row, manifest, entries = store.run(template), read_manifest(root, template), {}
        began = row.started_at - timedelta(days=back, seconds=random.random())
        run_id = f"{began:%Y%m%d-%H%M%S%f}"[:-3] + f"-{_other(template, cycle)[:8]}"
        store.save_run(run_id, row.model_copy(update={"started_at": began, "finished_at": began}))
        for table in manifest.files.keys() - {"runs"}:
            (target := folder(root, table, run_id)).mkdir(parents=True)
            for name in manifest.names(table):
                path, entry = folder(root, table, template) / name, manifest.entry(table, name)
                if entry.rows and (rows := _to_change(table, path)):
                    pq.write_table(_in_cycle(rows, cycle), target / name, compression="zstd")
                    entry = describe(target / name)
                else:
                    os.link(path, target / name)
                entries[table, name] = entry
        record(root, run_id, entries)


@cache
def _to_change(table: str, path: Path) -> pa.Table | None:
    """The rows that a later night looks for, and that must not repeat."""
    if table not in ("releases_as_made", "released_items", "calls"):
        return None
    rows = pq.ParquetFile(path).read()
    return rows if table != "calls" or any(REPLAYED_DRAW in draw for draw in rows["draw"].to_pylist()) else None


def _other(text: str, cycle: int) -> str:
    return hashlib.sha256(f"{text}{cycle}".encode()).hexdigest()[: len(text)]


def _in_cycle(table: pa.Table, cycle: int) -> pa.Table:
    def reworded(question: str) -> str:
        words = question.split()
        return " ".join(random.Random(f"{question}{cycle}").sample(words, len(words)))

    changes: dict[str, Any] = {
        "id": lambda name: re.sub(r"[0-9a-f]{6,}|$", lambda found: _other(found[0] or name, cycle)[:8], name, count=1),
        "question": reworded,
        "path": lambda path: re.sub(r"\d+", lambda found: str(int(found[0]) - REAL * cycle), path),
        "created_at": lambda at: at - timedelta(days=REAL * cycle, microseconds=random.randrange(10**9)),
        **dict.fromkeys(["version", "first_version"], lambda number: number - REAL * cycle),
        **dict.fromkeys(["key", "digest"], lambda digest: _other(digest, cycle)),
    }
    for name in changes.keys() & set(table.column_names):
        values = pa.array(map(changes[name], table[name].to_pylist()), table[name].type)
        table = table.set_column(table.column_names.index(name), name, values)
    return table


def move_in(root: Path, url: str) -> Warehouse:
    (root / COPIES_FILE).unlink()
    store = Warehouse.create(root, url)
    assert store.remote
    store.remote.update(
        lambda head: head.releases.extend(f"released/sim/v{-n}.jsonl" for n in range(len(head.runs) - REAL))
    )
    store.refresh()
    return store


def night(bench: Bench, store: Warehouse, proxy: Proxy, *, whole: bool) -> tuple[float, int, Counter[str]]:
    """The seconds and bytes before its first call to a model, and all its bytes by what they were."""
    assert store.remote
    head = store.remote.bucket.get(HEAD)
    assert head
    provider, log = bench.provider, bench.folder / "log"
    words = ["nightly", "--set", f"remote={store.address}", "--warehouse", tempfile.mkdtemp(dir=bench.folder)]
    provider.arrivals.clear()
    proxy.log.clear()
    process = start_command(bench.folder, log, words, AWS_ENDPOINT_URL=proxy.url)
    began = time.monotonic()
    while process.is_alive() and (whole or not provider.arrivals):
        time.sleep(0.02)
    process.kill()
    process.join()
    assert provider.arrivals and (not whole or process.exitcode in (0, 3)), log.read_text()
    if not whole:
        time.sleep(0.5)
        store.remote.bucket.put(HEAD, head.content)
    parts = Counter[str]()
    for _, _, path, size in proxy.log:
        parts[
            re.sub(r"^/\w+/\w+/(runs/[^/]+/)?((summaries/)?\w+).*", r"\2", path).replace(f"/{BUCKET}", "listings")
        ] += size
    first = provider.arrivals[0]
    return first - began, sum(size for at, *_, size in proxy.log if at < first), parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--seeds", type=int, default=50)
    asked = parser.parse_args()
    seeds, settings = make_seeds(asked.seeds), quick()
    with (
        tempfile.TemporaryDirectory() as scratch,
        Provider(World(seeds, **settings.pop("world")).respond) as provider,
        seaweed(Path(scratch, "store")) as endpoint,
        Proxy(endpoint) as proxy,
    ):
        os.environ |= environment(endpoint)
        bench = Bench(Path(scratch, "bench"), provider, seeds, **settings)
        for _ in range(REAL):
            bare_night(bench)
        print(f"{len(provider.served) // REAL:,} calls a night", flush=True)
        shutil.copytree(bench.warehouse, year := Path(scratch, "year"))
        add_earlier_nights(year, asked.nights - REAL - 1)
        stores = {
            REAL + 1: move_in(Path(bench.warehouse), f"s3://{BUCKET}/ten"),
            asked.nights: move_in(year, f"s3://{BUCKET}/year"),
        }
        for store in stores.values():
            night(bench, store, proxy, whole=True)
        starts = [{n: night(bench, store, proxy, whole=False) for n, store in stores.items()} for _ in range(STARTS)]
        for nights, store in stores.items():
            assert store.remote
            sizes, (*_, parts) = store.remote.bucket.sizes("runs"), night(bench, store, proxy, whole=True)
            seconds, size = (median(start[nights][field] for start in starts) for field in (0, 1))
            print(f"\n{nights} nights, {len(sizes):,} objects, {sum(sizes.values()) / 1e6:,.0f} MB")
            print(f"  to the first call: {seconds:.2f} s, {size / 1e3:,.0f} kB (the median of {STARTS})")
            print(f"  the whole night: {parts.total() / 1e3:,.0f} kB")
            print("  " + ", ".join(f"{name} {size / 1e3:,.0f}" for name, size in parts.most_common(12)))


if __name__ == "__main__":
    main()
