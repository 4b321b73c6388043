import json
import shutil
import subprocess
import sys
from contextlib import chdir

import duckdb
import pyarrow.parquet as pq
import pytest

from benchwright.formats.config import load_config
from benchwright.schemas.errors import BenchwrightError, InputError
from benchwright.schemas.tables.items import ItemRow
from benchwright.tasks.runner.lifecycle import start_run
from benchwright.warehouse.columns import columns
from benchwright.warehouse.layout import FORMAT_VERSION
from benchwright.warehouse.manifest import record_written
from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.verify import check_copies
from benchwright.warehouse.views import views
from support.stored import commit, item, rows_by_each_way, store_items, views_that_differ, write


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    (store := Warehouse.create(tmp_path_factory.mktemp("blank"))).refresh()
    return store.root


@pytest.fixture
def store(blank, tmp_path):
    return Warehouse(shutil.copytree(blank, tmp_path / "data"))


def in_client(root, query):
    with duckdb.connect(str(root / "warehouse.duckdb"), read_only=True) as client:
        return client.execute(query).fetchall()


def ids(store, run_id="r"):
    """The run's items, on which every way of reading must agree."""
    found = sorted(row.id for row in store.read(run_id, ItemRow))
    live = store.query(f"SELECT id FROM items WHERE run_id = '{run_id}' ORDER BY id")
    store.refresh()
    ways = rows_by_each_way(store.root, "items")
    assert found == [row["id"] for row in live] and all(rows == ways["sql"] for rows in ways.values())
    assert len(ways["sql"]) == sum(len(store.read(run, ItemRow)) for run in ("r", "other"))
    return found


def test_every_view_of_a_new_warehouse_is_empty_typed_and_described(store):
    models = {view.name: view.model for view in views()}
    with duckdb.connect(str(store.root / "warehouse.duckdb"), read_only=True) as client:
        described = client.execute("SELECT table_name, column_name, data_type, comment FROM duckdb_columns").fetchall()
        assert not any(client.execute(f'FROM "{name}"').fetchall() for name in models)
    for name, model in models.items():
        declared = {(name, c.name, c.sql_type.replace("JSON", "VARCHAR"), c.meaning) for c in columns(model)}
        assert declared <= set(described) and all(column.description for column in columns(model))
        assert "filename" not in model.model_fields


def test_only_each_stage_s_last_commit_is_shown(store):
    token = write(store, "r", [item("a")], [item("b")])
    assert ids(store) == []
    commit(store, "r", token)
    store_items(store, "r", "batch", batch=2)
    store_items(store, "other", "elsewhere")
    assert ids(store) == ["a", "b", "batch"]
    store_items(store, "r", "redone")
    assert ids(store) == ["batch", "redone"] and ids(store, "other") == ["elsewhere"]
    assert store.query("SELECT count(*) AS n FROM stages WHERE run_id = 'r'") == [{"n": 2}]


def test_text_and_json_come_back_as_written(store):
    row = item("it's", "東京\n\x1b'; DROP --").model_copy(update={"metadata": {"a": [1, {"b": None}]}, "aliases": []})
    commit(store, "r", write(store, "r", [row]))
    assert store.read("r", ItemRow, id=["it's"]) == [row] and store.read("r", ItemRow, id=[]) == []
    assert store.query("SELECT question, metadata ->> '$.a[0]' AS a FROM items") == [
        {"question": row.question, "a": "1"}
    ]


@pytest.mark.parametrize("name", ["copy", "it's [a] c*py", "env=prod/año 2"])
def test_a_copied_or_moved_warehouse_shows_its_own_data(store, tmp_path, name):
    store_items(store, "r", "both")
    copy = Warehouse(shutil.copytree(store.root, tmp_path / name))
    store_items(copy, "r", "copy only", stage="more")
    assert ids(store) == ["both"] and ids(copy) == ["both", "copy only"]
    shutil.rmtree(store.root)
    moved = Warehouse(copy.root.rename(copy.root.with_name(f"{copy.root.name} moved")))
    assert ids(moved) == ["both", "copy only"]
    with chdir(moved.root), duckdb.connect("warehouse.duckdb") as client:
        assert client.execute("SELECT count(*) FROM items").fetchall() == [(2,)]


def test_a_folder_that_duckdb_would_read_as_a_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="stage=prod"):
        Warehouse.create(tmp_path / "stage=prod" / "data")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "cause"),
    [(json.dumps({"version": FORMAT_VERSION + 1}), "Upgrade it"), ("", "Restore it"), ("[]", "Restore it")],
)
def test_an_unknown_format_is_neither_read_nor_written(store, content, cause):
    (store.root / "format.json").write_text(content)
    for opening in (Warehouse, Warehouse.create):
        with pytest.raises(BenchwrightError, match=cause):
            opening(store.root)
    assert (store.root / "format.json").read_text() == content


def test_a_warehouse_from_before_a_column_and_a_table_were_added(store):
    store_items(store, "r", "old")
    (path,) = store.root.glob("store/items/*/*.parquet")
    pq.write_table(pq.ParquetFile(path).read().drop_columns(["seed_id", "metadata"]), path)
    record_written(store.root, "r", [("items", path.name)])
    state = json.loads((store.root / "copies.json").read_text())
    (store.root / "copies.json").write_text(json.dumps(state | {"schema": "older"}))
    shutil.rmtree(store.root / "scores")
    assert store.query("SELECT id, seed_id FROM items") == [{"id": "old", "seed_id": None}]
    assert store.query("FROM scores") == [] and store.read("r", ItemRow) == [item("old")]

    new = item("new").model_copy(update={"seed_id": "s"})
    commit(store, "r", write(store, "r", [new]), stage="more")
    store.refresh()
    assert in_client(store.root, "SELECT id, seed_id FROM items ORDER BY id") == [("new", "s"), ("old", None)]
    assert store.read("r", ItemRow, seed_id=["s"]) == [new]


def test_an_open_client_blocks_nothing_and_what_it_wrote_is_kept(store, caplog):
    catalog = store.root / "warehouse.duckdb"
    first = catalog.stat().st_ino
    store.refresh()
    assert catalog.stat().st_ino == first
    with duckdb.connect(str(catalog)) as client:
        store_items(store, "r", "a")
        store.refresh()
        assert client.execute("FROM items").fetchall() == []
    with duckdb.connect(str(catalog)) as client:
        client.execute("FROM items").fetchall()
    assert ids(store) == ["a"] and not caplog.text
    with duckdb.connect(str(catalog)) as client:
        client.execute("CREATE TABLE mine AS SELECT 1; DELETE FROM items")
    assert ids(store) == ["a"] and "was written to" in caplog.text
    with duckdb.connect(str(next(store.root.glob("warehouse-edited-*.duckdb")))) as client:
        assert client.execute("FROM mine").fetchall() == [(1,)]


def test_attaching_another_warehouse_shows_that_one(store, tmp_path):
    other = Warehouse(shutil.copytree(store.root, tmp_path / "other"))
    store_items(other, "r", "theirs")
    other.refresh()
    attach = f"ATTACH '{other.root}/warehouse.duckdb' AS w (READ_ONLY);"
    assert in_client(store.root, f"{attach} SELECT (SELECT count(*) FROM items), id FROM w.items") == [(0, "theirs")]


def test_every_attempt_stays_in_the_history_once(store):
    store_items(store, "r", "first")
    store_items(store, "r", "second")
    store.copy_stages("r", "other", store.stages("r"))
    assert ids(store, "other") == ["second"]
    assert in_client(store.root, "SELECT run_id, position, superseded FROM stage_history ORDER BY 2") == [
        ("r", 1, True),
        ("r", 2, False),
    ]


def test_finding_a_run(store):
    with pytest.raises(InputError, match="no run 'latest'"):
        store.find_run("latest")
    evolved = start_run(store, "evolve", load_config(None), {}, suffix="aaaa").id
    review = start_run(store, "review", load_config(None), {}, suffix="bbbb").id
    assert store.find_run("latest") == evolved and store.find_run("bbbb") == review
    with pytest.raises(InputError, match="2 runs match"):
        store.find_run("-")
    other = start_run(store, "evolve", load_config(None, ["name=other"]), {}).id
    assert (store.find_run("latest", "benchmark"), store.find_run("latest", "other")) == (evolved, other)
    for benchmark, cause in ((None, "several benchmarks"), ("third", "third has no run")):
        with pytest.raises(InputError, match=cause):
            store.find_run("latest", benchmark)


@pytest.mark.parametrize("room", [0.1, 0.9], ids=["in the log", "in the checkpoint"])
def test_a_catalog_that_does_not_fit_is_an_os_error_and_is_made_next_time(blank, tmp_path, room):
    limit = int(room * (blank / "warehouse.duckdb").stat().st_size)
    code = (
        "import resource; from benchwright.warehouse.store import Warehouse;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit})); Warehouse.create('.').refresh()"
    )
    failed = subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "OSError: Cannot write" in failed.stderr
    assert {path.name for path in tmp_path.iterdir() if path.is_file()} == {".gitignore", "format.json"}
    Warehouse.create(tmp_path).refresh()
    assert in_client(tmp_path, "FROM current_items") == []


def test_copies_that_no_run_has_made_yet_are_behind_and_not_damaged(tmp_path):
    store_items(store := Warehouse.create(tmp_path), "r", "a")
    assert check_copies(tmp_path) == ([], ["r"])
    store.refresh()
    assert check_copies(tmp_path) == ([], []) and in_client(tmp_path, "SELECT id FROM items") == [("a",)]


def test_rows_written_one_by_one_come_back_in_any_slice(tmp_path, monkeypatch):
    monkeypatch.setattr("benchwright.warehouse.store.ROW_GROUP", 3)
    store, rows = Warehouse.create(tmp_path), [item(str(number)) for number in range(12)]
    for part, own in enumerate([rows[:6], [], rows[6:]]):
        with store.writing("r", "token", part, ItemRow) as add:
            for row in own:
                add(row)
    commit(store, "r", "token")
    assert store.count("r", ItemRow) == 12
    for start, stop in [(0, 12), (2, 4), (3, 6), (5, 99), (12, 13)]:
        assert store.read_slice("r", ItemRow, start, stop) == rows[start:stop]


def test_copies_are_made_also_of_rows_that_need_more_memory(tmp_path, monkeypatch):
    store = Warehouse.create(tmp_path)
    store_items(store, "r", "a")
    monkeypatch.setattr("benchwright.warehouse.copies._LITTLE_MEMORY", {"memory_limit": "1MB"})
    store.refresh()
    assert views_that_differ(tmp_path, ["items"]) == [] and len(store.query("FROM items")) == 1
