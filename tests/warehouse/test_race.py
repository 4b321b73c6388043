"""A client in another process queries without pause while stages are written and redone."""

import json
import subprocess
import sys

import pytest

from benchwright.warehouse.store import Warehouse
from support.stored import commit, item, response, write

PARTS, ROWS = 4, 25

CLIENT = """
import json, pathlib, sys
import duckdb

root = pathlib.Path(sys.argv[1])
while not (root / "stop").exists():
    with duckdb.connect(str(root / "warehouse.duckdb")) as client:  # For writing, as DuckDB's own shell opens it.
        rows = client.execute("SELECT run_id, count(*), count(DISTINCT question) FROM items GROUP BY run_id").fetchall()
    print(json.dumps(rows), flush=True)
"""
SQL = """
import json, pathlib, sys
from benchwright.warehouse.connection import connect

root = pathlib.Path(sys.argv[1])
query = '''SELECT run_id, count(*), count(DISTINCT question) FROM items
    JOIN responses USING (run_id) WHERE id = item_id AND question = sample::VARCHAR GROUP BY run_id'''
while not (root / "stop").exists():
    with connect(root, query) as connection:
        print(json.dumps(connection.execute(query).fetchall()), flush=True)
"""


def attempt(store, run_id, number):
    """One stage, in several files of two tables. Every row carries the attempt's number."""
    ids = [[f"{part}.{row}" for row in range(ROWS)] for part in range(PARTS)]
    items = [[item(id, str(number)) for id in part] for part in ids]
    commit(store, run_id, write(store, run_id, *items, [response(id, number) for part in ids for id in part]))
    if number % 10 == 0:
        store.refresh()


@pytest.mark.parametrize("reader", [CLIENT, SQL], ids=["own client", "sql"])
@pytest.mark.parametrize("attempts", [25, pytest.param(400, marks=pytest.mark.slow)])
def test_a_busy_reader_blocks_nothing_and_sees_whole_stages(tmp_path, reader, attempts):
    store, log = Warehouse.create(tmp_path / "data"), tmp_path / "reads"
    attempt(store, "run-000", 0)
    with log.open("w") as out, subprocess.Popen([sys.executable, "-c", reader, store.root], stdout=out) as client:
        try:
            while not log.stat().st_size:
                assert client.poll() is None
            Warehouse.create(store.root)
            number = 0
            while number < attempts or "run-001" not in log.read_text():
                assert client.poll() is None
                number += 1
                attempt(store, f"run-{number // 15:03}", number)
        finally:
            (store.root / "stop").touch()
    reads = [json.loads(line) for line in log.read_text().splitlines()]
    assert client.returncode == 0
    assert {(rows, numbers) for read in reads for _, rows, numbers in read} == {(PARTS * ROWS, 1)}
    runs = [len(read) for read in reads]
    assert runs == sorted(runs) and runs[0] < runs[-1]  # No run vanishes while it is redone, and new ones appear.
    print(f"{len(reads)} reads during {number} commits")
