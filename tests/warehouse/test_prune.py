"""`prune` drops all the text that it says it does, and survives a kill."""

import multiprocessing
import os
import shutil
import signal
from datetime import timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from benchwright.schemas.errors import Damaged
from benchwright.schemas.tables.registry import tables
from benchwright.schemas.tables.runs import now
from benchwright.warehouse.columns import columns
from benchwright.warehouse.pruning import prune
from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.verify import check_store
from support.made_up import store_run
from support.stored import response, write

SECRET = "jane.doe@customer.example"
TEXT = {
    "responses": ["reply", "reasoning"],
    "imported_responses": ["reply"],
    "traces": ["question", "context", "reply", "correction"],
    "trace_seeds": ["question", "context", "suggested_answer", "failed_reply"],
    "episodes": ["reply", "transcript"],
    "answers": ["text"],
    "set_aside": ["content"],
}
PLAIN = {"VARCHAR": "x", "BIGINT": 0, "DOUBLE": 0, "BOOLEAN": False, "VARCHAR[]": [], "JSON": {}, "TIMESTAMP": now()}


def row_with_text(table):
    fields = {c.name: c.allowed[0] if c.allowed else PLAIN[c.sql_type] for c in columns(tables()[table])}
    return tables()[table](**fields | {name: {"a": SECRET} if name == "transcript" else SECRET for name in TEXT[table]})


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    store = Warehouse.create(tmp_path_factory.mktemp("prune"))
    run_id = store_run(store, "evaluate", map(row_with_text, TEXT))
    write(store, run_id, [response("never committed").model_copy(update={"reply": SECRET})])
    store.refresh()
    return store.root


@pytest.fixture
def store(filled, tmp_path):
    return Warehouse(shutil.copytree(filled, tmp_path / "data"))


def holding_text(root):
    def content(path):
        return (
            str(pq.ParquetFile(path).read().to_pylist()).encode()
            if path.suffix in (".parquet", ".tmp")
            else path.read_bytes()
        )

    return [path for path in root.rglob("*") if path.is_file() and SECRET.encode() in content(path)]


def prune_all(root):
    return prune(Warehouse(root), now() + timedelta(days=1))


def test_no_file_keeps_the_text_and_every_row_stays(store):
    assert store.root / "warehouse.duckdb" in holding_text(store.root)
    assert prune_all(store.root).runs == 1 and holding_text(store.root) == []
    (run_id,) = store.run_ids()
    assert [len(store.read(run_id, tables()[table])) for table in TEXT] == [1] * len(TEXT)
    assert check_store(store.root, digests=True).faults == [] and prune_all(store.root).runs == 0


def test_a_changed_file_is_not_rewritten_into_a_whole_one(store):
    (path,) = store.root.glob("store/traces/*/*")
    path.write_bytes(path.read_bytes().replace(b"customer", b"Customer"))
    with pytest.raises(Damaged, match=path.name):
        prune_all(store.root)


def killed_at_rename(root, number):
    rename, left = Path.replace, iter(range(number, -1, -1))
    Path.replace = lambda *paths: rename(*paths) if next(left) else os.kill(os.getpid(), signal.SIGKILL)
    prune_all(root)


@pytest.mark.parametrize("number", [0, 4, 8])
def test_a_killed_prune_does_no_damage_and_the_next_one_finishes(store, number):
    process = multiprocessing.get_context("fork").Process(target=killed_at_rename, args=[store.root, number])
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL and check_store(store.root, digests=True).faults == []
    prune_all(store.root)
    assert holding_text(store.root) == [] and not list(store.root.rglob("*.tmp"))
