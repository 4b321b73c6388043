"""A file that is lost or cut is named, and nothing is built on it."""

import json
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from benchwright.schemas.errors import Damaged
from benchwright.schemas.tables.calls import CallRow
from benchwright.warehouse.journal import Journal
from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.verify import check_store
from support.commands import command
from support.nights import night, quick
from support.simulation import make_seeds
from support.stored import store_items, unpack_format_1, views_that_differ

HARMS = ["deleted", "cut"]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = unpack_format_1(tmp_path_factory.mktemp("damage"))
    store = Warehouse(folder / "benchwright-data")
    return SimpleNamespace(folder=folder, root=store.root, nights=store.run_ids()[:2])


@pytest.fixture
def spare(project, tmp_path):
    folder = shutil.copytree(project.folder, tmp_path / "spare")
    return SimpleNamespace(folder=folder, root=folder / "benchwright-data", nights=project.nights)


@contextmanager
def harmed(path, harm):
    whole = path.read_bytes()
    if harm == "deleted":
        path.unlink()
    else:
        middle = len(whole) // 2
        path.write_bytes(whole[:middle] + (b"" if harm == "cut" else bytes([whole[middle] ^ 1]) + whole[middle + 1 :]))
    try:
        yield
    finally:
        path.write_bytes(whole)


def committed(root):
    return sorted(
        [*root.glob("store/*/*/*"), *root.glob("manifests/*"), *root.glob("released/*/*"), root / "format.json"]
    )


def one_of(project, table):
    return max(
        (project.root / "store" / table / f"run_id={project.nights[1]}").iterdir(), key=lambda p: p.stat().st_size
    )


def named_by_verify(project, path):
    printed = command(project, "verify", exits=1)
    return str(path) in printed.out + printed.err


def test_a_whole_warehouse_passes(project):
    counted = len([path for path in committed(project.root) if path.suffix != ".json"])
    assert command(project, "verify").out == f"All {counted} files are whole.\n"


@pytest.mark.parametrize("harm", HARMS)
def test_the_quick_check_of_flows_names_any_one_stored_file(project, harm):
    for path in committed(project.root):
        if path.parent.name == "manifests" or path.suffix == ".parquet":
            with harmed(path, harm):
                assert [fault.path for fault in check_store(project.root).faults] == [path]


@pytest.mark.parametrize("harm", [*HARMS, "changed"])
def test_verify_names_each_kind_of_file(project, harm):
    paths = [one_of(project, table) for table in ("calls", "runs", "stages", "released_items")]
    paths += [project.root / "released/sim/v1.jsonl", max((project.root / "responses").glob("2*"))]
    if harm != "changed":
        records = ["format.json", "manifests/index.json", f"manifests/run_id={project.nights[1]}.json"]
        paths += [project.root / name for name in (*records, "warehouse.duckdb", "copies.json")]
    for path in paths:
        with harmed(path, harm):
            assert named_by_verify(project, path), path


@pytest.mark.parametrize("harm", HARMS)
def test_commands_name_a_damaged_release_and_build_nothing_on_it(project, harm):
    with harmed(path := one_of(project, "released_items"), harm):
        export = f"export {project.nights[1]} --format jsonl --out out"
        for line in ("runs --check", "sql 'from current_items'", export, f"report {project.nights[1]}"):
            assert str(path) in command(project, line, exits=1).err, line
        assert json.loads(command(project, "sql 'select version from releases' --format json").out)


def test_a_night_refuses_a_damaged_warehouse_before_any_call(project, bench):
    made = bench(make_seeds(8, ("numeric", "choice")), **quick())
    made.warehouse = str(project.root)
    for table, harm in (("released_items", "deleted"), ("calls", "cut")):
        with harmed(path := one_of(project, table), harm), pytest.raises(Damaged, match=path.name):
            night(made)
    assert made.provider.requests == 0 and len(Warehouse(project.root).run_ids()) == 3


def test_a_backup_taken_during_a_run_is_whole_or_known_not_to_be(spare):
    store, torn = Warehouse(spare.root), spare.folder / "torn"
    shutil.copytree(spare.root / "manifests", spare.folder / "earlier manifests")
    store_items(store, spare.nights[1], "late", stage="more")
    shutil.copytree(spare.root, torn, ignore=lambda place, names: names if place.endswith("store/items") else [])
    with pytest.raises(Damaged, match="store/items"):
        Warehouse.create(torn)
    shutil.copytree(spare.folder / "earlier manifests", spare.root / "manifests", dirs_exist_ok=True)
    assert "whole" in command(spare, "verify").out and not store.query("FROM items WHERE id = 'late'")


def test_a_killed_runs_calls_are_listed_and_costed_by_the_next_refresh(spare):
    store = Warehouse(spare.root)
    call, before = store.read(spare.nights[0], CallRow)[0], store.query("SELECT sum(calls) AS n FROM costs")[0]["n"]
    (journal := Journal(spare.root, spare.nights[1])).append(call)
    journal._segment.close()
    command(spare, "refresh")
    assert store.query("SELECT sum(calls) AS n FROM costs") == store.query("SELECT count(*) AS n FROM calls")
    assert store.query("SELECT count(*) AS n FROM calls") == [{"n": before + 1}]


def test_without_a_backup_the_loss_can_be_accepted(spare):
    store = Warehouse(spare.root)
    items, calls = store.query("FROM items ORDER BY ALL"), len(store.query("FROM calls"))
    (cut := one_of(spare, "calls")).write_bytes(b"PAR1")
    (spare.root / "manifests" / f"run_id={spare.nights[0]}.json").unlink()
    assert f"Gave up {cut}" in command(spare, "verify --accept-loss").out
    assert Warehouse.create(spare.root).query("FROM items ORDER BY ALL") == items
    assert 0 < len(store.query("FROM calls")) < calls


def test_damaged_copies_are_never_read_and_are_made_again(spare):
    whole = Warehouse(spare.root).query("FROM responses ORDER BY ALL")
    max((spare.root / "responses").glob("2*")).write_bytes(b"")
    (spare.root / "warehouse.duckdb").unlink()
    assert Warehouse(spare.root).query("FROM responses ORDER BY ALL") == whole
    command(spare, "refresh")
    assert "whole" in command(spare, "verify").out


@pytest.mark.slow
@pytest.mark.parametrize("harm", HARMS)
def test_any_one_committed_file_is_named_and_never_gives_a_wrong_answer(project, harm):
    def answer(line):
        try:
            return command(project, line).out
        except AssertionError as refusal:  # Any exit but 0. A traceback is another error, and fails the test.
            return refusal

    others = ["runs", f"runs {project.nights[1]}", "release list", "runs --check --max-age 1e6"]
    right = {}
    for path in committed(project.root):
        table = path.parents[1].name if path.suffix == ".parquet" else "current_items"
        lines = [f"sql 'from {table} order by all' --format csv", *others]
        right |= {line: command(project, line).out for line in lines if line not in right}
        with harmed(path, harm):
            assert named_by_verify(project, path), path
            for line in lines:
                found = answer(line)
                assert str(path) in str(found) if isinstance(found, AssertionError) else found == right[line], line
    assert not views_that_differ(project.root)
