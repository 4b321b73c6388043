"""A warehouse that commit 346936e wrote opens whole.

It holds two simulated nights, an export, an evaluation that was redone, and a release withdrawn and published again.
`views.json` has every view's rows as that commit read them. Never write the archive again.
"""

import json
import shutil
import signal
import subprocess
import sys

import pytest

from benchwright.schemas.errors import Damaged, InputError
from benchwright.warehouse import upgrade
from benchwright.warehouse.layout import lock
from benchwright.warehouse.store import Warehouse
from support.commands import command
from support.nights import night, quick
from support.simulation import make_seeds
from support.stored import unpack_format_1, views_that_differ

KILLED = """
import os, sys
from benchwright.warehouse.upgrade import open_root

left = iter(range(int(sys.argv[2]), -1, -1))
sys.addaudithook(lambda event, _: event == "os.rename" and not next(left) and os.kill(os.getpid(), 9))
open_root(sys.argv[1])
"""


@pytest.fixture
def old(tmp_path):
    return unpack_format_1(tmp_path / "old")


def lost_rows(old, root):
    """By view, the recorded rows that are missing now, and the number of rows that are new."""
    store, found = Warehouse(root), {}
    for name, view in json.loads((old / "views.json").read_text()).items():
        listed = ", ".join(f'"{column}"' for column in view["columns"])
        rows = [json.dumps(list(row.values()), default=str) for row in store.query(f'SELECT {listed} FROM "{name}"')]
        missing = {json.dumps(row) for row in view["rows"]} - set(rows)
        if missing or len(rows) != len(view["rows"]):
            found[name] = (missing, len(rows) - len(view["rows"]))
    return found


def test_every_view_has_the_same_rows_by_every_way_in(old):
    root = old / "benchwright-data"
    assert lost_rows(old, root) == {} and views_that_differ(root, ["responses", "runs", "costs", "current_items"]) == []
    assert root.stat().st_mode & 0o077 == 0 and not list(root.glob("warehouse-edited*"))


@pytest.mark.parametrize(
    "renames", [[20, 45], pytest.param([0, 1, 1, 30, 28, 3, 5, 6, 1, 60, 130], marks=pytest.mark.slow)]
)
def test_an_upgrade_survives_kill_after_kill(old, renames):
    root = old / "benchwright-data"
    for number in renames:
        killed = subprocess.run([sys.executable, "-c", KILLED, root, str(number)], capture_output=True)
        assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert lost_rows(old, root) == {} and json.loads((root / "format.json").read_text()) == {"version": 2}
    assert not list(root.glob("warehouse-edited*"))


def test_a_read_only_one_is_read_as_it_is(old, monkeypatch):
    def read_only(*_):
        raise PermissionError

    monkeypatch.setattr(upgrade, "lock", read_only)
    root = old / "benchwright-data"
    before = sorted(root.rglob("*"))
    assert lost_rows(old, Warehouse(root).root) == {} and sorted(root.rglob("*")) == before


def test_it_is_left_alone_while_an_older_version_works_on_it(old):
    root = old / "benchwright-data"
    with lock(root, "run-old"), pytest.raises(InputError, match="still working on run old"):
        Warehouse(root)
    assert not (root / "store").exists()


def test_files_that_it_had_already_lost_are_noticed(old):
    root = old / "benchwright-data"
    max(root.glob("anchors/run_id=2*/*")).unlink()
    (cut := max(root.glob("calls/run_id=2*/*"))).write_bytes(b"PAR1")
    with pytest.raises(Damaged, match=f"{cut.name} cannot be read.*-link.parquet is missing"):
        Warehouse.create(root)


def test_its_runs_are_reported_and_a_night_carries_on(old, bench):
    made = bench(make_seeds(8, ("numeric", "choice")), **quick(nightly={"anchors": 4, "private": 0.25}))
    shutil.copytree(old / "benchwright-data", made.warehouse)
    for run_id in Warehouse.create(made.warehouse).run_ids():
        command(made, f"report {run_id}")
    night(made, "nightly.hold.easier=1", "nightly.hold.less_separating=1")
    assert made.sql("SELECT version, base_version FROM releases ORDER BY version")[-1] == {
        "version": 3,
        "base_version": 2,
    }
    changed = {name for name, (missing, _) in lost_rows(old, made.warehouse).items() if missing}
    assert changed <= {"current_items", "seen_by"}
