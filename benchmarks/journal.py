"""How long the first look-up takes in a warehouse of two million calls in 6,000 files, and its memory."""

import os
import resource
import tempfile
import time
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchwright.schemas.tables.calls import CallRow
from benchwright.warehouse.arrow import arrow_schema
from benchwright.warehouse.journal import Journal

FILES, ROWS = 6000, 334


def fill(root: Path) -> str:
    """Write the files, and return one of their keys."""
    row = {"stage": "probe", "model": "m", "provider": "p", "draw": "d", "sample": 0, "prompt": "p" * 300, "tries": 1}
    row |= {"reply": "r" * 300, "finish": "stop", "seconds": 1.0, "called_at": datetime(2026, 1, 1)}
    table, keys = pa.Table.from_pylist([row] * ROWS, arrow_schema(CallRow)), []
    for number in range(FILES):
        folder = root / "store" / "calls" / f"run_id={number // 16}"
        folder.mkdir(parents=True, exist_ok=True)
        keys = [os.urandom(16).hex() for _ in range(ROWS)]
        pq.write_table(table.set_column(0, "key", pa.array(keys)), folder / f"{number}.parquet", compression="zstd")
    return keys[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        key, journal = fill(Path(folder)), Journal(Path(folder), "new")
        for label in ("first look-up", "the next, after a seal", "a later process's first"):
            journal = Journal(Path(folder), "newer") if "later" in label else journal
            started, processor = time.perf_counter(), time.process_time()
            assert journal.lookup(key)
            print(f"{label}: {time.perf_counter() - started:.2f} s ({time.process_time() - processor:.2f} s of CPU)")
            journal.seal()
    print(f"{FILES * ROWS:,} calls, peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")
