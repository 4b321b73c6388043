"""Workers with folders of their own, on one store in memory. `tests/ops/test_remote_workers.py` uses a real server."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import duckdb
import pytest
from filelock import Timeout
from obstore.exceptions import GenericError
from obstore.store import MemoryStore

from benchwright.schemas.calls import BatchNote
from benchwright.schemas.errors import Damaged, InputError, LeaseLost, StoreError
from benchwright.schemas.tables.calls import REPLAYED_DRAW, CallRow
from benchwright.schemas.tables.items import ItemRow
from benchwright.schemas.tables.runs import RunRow, now
from benchwright.warehouse import bucket, leases, remote
from benchwright.warehouse.journal import Journal
from benchwright.warehouse.pruning import prune
from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.verify import accept_loss, check_release_files, check_store
from benchwright.warehouse.views import views
from support.stored import store_items, unpack_format_1

URL = "s3://bucket/prefix"


class Store:
    """`fault(method, key)` may say that a request fails `before` or `after` it takes effect."""

    def __init__(self):
        self.memory, self.fault, self.read = MemoryStore(), lambda method, key: None, []

    def __getattr__(self, method):
        def request(key, *arguments, **options):
            if (fault := self.fault(method, key)) != "before":
                self.read += [key] * (method == "get")
                result = getattr(self.memory, method)(key, *arguments, **options)
            if fault:
                raise GenericError("status code: 503 Service Unavailable: <Token>secret</Token>")
            return result

        return request

    def objects(self, part=""):
        return [meta["path"] for meta in self.memory.list().collect() if part in meta["path"]]


@pytest.fixture
def store(monkeypatch):
    store = Store()
    monkeypatch.setattr(bucket, "open_stores", lambda url: (store, store))
    monkeypatch.setattr(remote, "_FRESH_SECONDS", 0)
    monkeypatch.setattr(leases, "RENEW_SECONDS", 0.02)
    return store


@pytest.fixture
def worker(store, tmp_path):
    numbers = count()
    return lambda: Warehouse.create(tmp_path / f"disk{next(numbers)}", URL)


def begin(warehouse, run_id, status="running"):
    fields = {"config": {}, "config_path": None, "config_file": {}, "arguments": {}, "former_models": {}, "fresh": {}}
    fields |= {"random_seed": 0, "prompt_hashes": {}, "package_version": "0"}
    warehouse.save_run(run_id, RunRow(benchmark="b", flow="evaluate", status=status, started_at=now(), **fields))


def call(key, draw="score"):
    empty = {name: None for name, field in CallRow.model_fields.items() if field.is_required()}
    fields = {"key": key, "stage": "s", "model": "m", "provider": "p", "draw": draw, "finish": "stop", "tries": 1}
    return CallRow(
        **empty | fields | {"reply": f"text of {key}", "usd": 1, "sample": 0, "seconds": 0, "called_at": now()}
    )


def ids(warehouse):
    return [row["id"] for row in warehouse.query("SELECT id FROM items ORDER BY id")]


def until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def freeze(warehouse, monkeypatch):
    """As if its process were stopped: it renews and uploads nothing more."""
    warehouse.remote.leases._stop.set()
    monkeypatch.setattr(leases, "EXPIRY_SECONDS", 0.1)
    time.sleep(0.05)


def test_workers_that_commit_side_by_side_lose_nothing_when_answers_are_lost(store, worker):
    workers, turn = [worker() for _ in range(3)], count()
    store.fault = lambda method, key: {0: "before", 7: "after"}.get(next(turn) % 15)

    def work(number):
        with workers[number].run_lock(f"r{number}"):
            for stage in "ab":
                store_items(workers[number], f"r{number}", f"{number}{stage}", stage=stage)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert ids(worker()) == ["0a", "0b", "1a", "1b", "2a", "2b"]
    assert not check_store(worker().root, digests=True).faults and not worker().remote.head.holders


def test_a_live_lease_refuses_others_and_a_free_one_does_not(worker):
    first, second = worker(), worker()
    with first.lock("night-b"), first.run_lock("r"):
        assert second.is_working("r")
        with pytest.raises(Timeout):
            second.lock("night-b").acquire(timeout=1)
        with second.lock("night-other"):
            store_items(second, "other", "x")
        with pytest.raises(LeaseLost):
            store_items(second, "r", "y")
    with second.lock("night-b").acquire(timeout=1):
        assert not second.is_working("r") and ids(second) == ["x"]


def test_a_silent_worker_is_replaced_keeps_its_paid_calls_and_can_do_no_more(store, worker, monkeypatch):
    old, new = worker(), worker()
    with old.run_lock("r"):
        begin(old, "r")
        journal = Journal(old.root, "r", [])
        for key in "ab":
            journal.reserve(1000)
            journal.append(call(key))
            until(lambda key=key: len(store.objects("/journal/")) == "ab".index(key) + 1)
        journal.batches.save(note := BatchNote("token", "m", False, {}, {}, 0.0))
        freeze(old, monkeypatch)
        journal.append(call("late"))
        with new.run_lock("r").acquire(timeout=1):
            resumed = Journal(new.root, "r", [])
            assert resumed.lookup("b").reply == "text of b" and resumed.spent().usd == 2
            assert resumed.batches.read() == [note]
            store_items(new, "r", "new")
        assert not store.objects("/journal/")
        for step in (lambda: store_items(old, "r", "old"), journal.seal, lambda: journal.batches.delete(note)):
            with pytest.raises(LeaseLost):
                step()
    old.refresh()
    reader = worker()
    assert ids(reader) == ["new"] and reader.query("SELECT calls, usd FROM costs") == [{"calls": 2, "usd": 2}]
    assert store.objects("token.json") and not check_store(reader.root, digests=True).faults


def test_no_call_is_sent_while_the_store_is_down_and_the_error_quotes_no_answer(store, worker, monkeypatch):
    monkeypatch.setattr(leases, "BEHIND_SECONDS", 0.1)
    warehouse = worker()
    journal = Journal(warehouse.root, "r", [])
    with warehouse.run_lock("r"):
        store.fault = lambda method, key: "before"
        until(warehouse.remote.leases.is_behind)
        with pytest.raises(TimeoutError):
            asyncio.run(asyncio.wait_for(journal.wait_for_store(), 0.15))
        store.fault = lambda method, key: None
        asyncio.run(journal.wait_for_store())
        store.fault, warehouse.remote.bucket.patience = lambda method, key: "before", 0
        until(lambda: warehouse.remote.leases._failure)
        with pytest.raises(StoreError, match=r"does not answer \(503 Service Unavailable\)\. Check") as caught:
            asyncio.run(journal.wait_for_store())
    assert "secret" not in str(caught.value)


def test_a_vote_is_replayed_from_its_own_file_and_no_other_run_is_fetched(store, worker):
    first = worker()
    for run_id in ("r1", "r2", "r3"):
        with first.run_lock(run_id):
            journal = Journal(first.root, run_id, [])
            for row in (call(f"{run_id}-vote", f"{REPLAYED_DRAW}:b:0"), call(f"{run_id}-score")):
                journal.append(row)
                journal.seal()
        if run_id != "r3":
            first.refresh()
    journal = Journal(worker().root, "r4", [])
    store.read.clear()
    assert journal.lookup("r1-vote") is None and journal.lookup("r1-vote", any_run=True).reply == "text of r1-vote"
    assert len([key for key in store.read if key.startswith("runs/r1/calls/")]) == 1
    assert not [key for key in store.read if key.startswith("runs/r2/")]
    assert journal.lookup("r3-vote", any_run=True) and Journal(worker().root, "r4").lookup("r2-score")


def test_a_query_fetches_only_the_tables_that_it_reads(store, worker):
    store_items(worker(), "r", "a")
    reader = worker()
    assert reader.query("SELECT count(*) AS items FROM stages") == [{"items": 1}]
    assert {"name": "items"} in reader.query("SHOW TABLES") and not [key for key in store.read if "/items/" in key]
    with pytest.raises(duckdb.Error, match="must name each view"):
        reader.query("FROM query_table('it' || 'ems')")
    assert reader.query('SELECT id FROM stages, main."Items"') == [{"id": "a"}]


def test_a_warehouse_moves_in_whole_and_reads_the_same_with_or_without_summaries(store, worker, tmp_path):
    local = Warehouse(root := next(unpack_format_1(tmp_path / "old").rglob("format.json")).parent)
    names = [view.name for view in views() if view.name in ("releases", "current_items", "disclosures", "costs")]

    def rows(warehouse):
        found = [warehouse.query(f"FROM {name} ORDER BY ALL") for name in names]
        return [*found, warehouse.query("FROM released_items ORDER BY ALL", brief=True)]

    local.settle_calls()
    expected = rows(local)
    assert all(expected)
    Warehouse.create(root, URL)
    assert rows(worker()) == expected
    worker().refresh()
    store.read.clear()
    assert worker().query("FROM releases ORDER BY ALL") == expected[names.index("releases")]
    assert not [key for key in store.read if key.startswith("runs/")]
    assert rows(worker()) == expected and not check_release_files(worker().root).faults
    store.memory.delete(store.objects("summaries/"))
    assert rows(worker()) == expected


def test_two_histories_are_never_merged(worker, tmp_path):
    store_items(worker(), "r", "a")
    store_items(Warehouse.create(tmp_path / "own"), "other", "b")
    with pytest.raises(InputError, match="both hold runs"):
        Warehouse.create(tmp_path / "own", URL)
    with pytest.raises(InputError, match="is the cache of"):
        Warehouse.create(worker().root, "s3://bucket/other")
    assert ids(Warehouse(tmp_path / "own")) == ["b"] and ids(worker()) == ["a"]


def test_a_store_that_ignores_conditions_or_lost_its_head_is_refused(store, worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "put", lambda key, content, mode=None: store.memory.put(key, content), raising=False)
        with pytest.raises(InputError, match="ignores conditional writes"):
            worker()
    store_items(worker(), "r", "a")
    store.memory.delete(remote.HEAD)
    with pytest.raises(Damaged, match=r"head\.json\.gz is missing"):
        worker()


def test_damage_in_the_store_is_found_whatever_the_disk_holds(store, worker):
    first = worker()
    for run_id in ("r1", "r2", "r3", "r4"):
        store_items(first, run_id, run_id)
    (changed,), (lost,), (manifest,) = map(store.objects, ("r1/items/", "r2/items/", "r3/manifest"))
    store.memory.put(changed, bytes(store.memory.head(changed)["size"]))
    store.memory.delete([lost, manifest])
    assert [str(fault) for fault in check_store(first.root, digests=True).faults] == [
        f"{changed} has changed since it was written",
        f"{lost} is missing",
        f"{manifest} is missing",
    ]
    with pytest.raises(Damaged, match="has changed"):
        worker().read("r1", ItemRow)
    accept_loss(worker().root)
    assert ids(worker()) == ["r4"]


def test_prune_leaves_no_text_in_the_store_and_an_old_cache_follows(store, worker):
    first = worker()
    with first.run_lock("r"):
        journal = Journal(first.root, "r", [])
        journal.append(call("a"))
        journal.seal()
        begin(first, "r", "done")
    (before,) = store.objects("r/calls/")
    store.memory.put("runs/r/journal/dead/000000000000", b"text")
    assert prune(worker(), now() + timedelta(days=1)).runs == 1
    assert len(store.objects("r/calls/")) == 1 and not store.objects(before) and not store.objects("/journal/")
    assert first.query("SELECT key, reply, usd FROM calls") == [{"key": "a", "reply": None, "usd": 1}]
    assert not check_store(first.root, digests=True).faults
