"""A warehouse that commit 346936e wrote opens whole.

It holds two simulated nights, an export, an evaluation that was redone, and a release withdrawn and published again.
`views.json` has every view's rows as that commit read them. Never write the archive again.
"""

import json
import shutil
import tarfile
from pathlib import Path

import pytest

from benchwright.warehouse.store import Warehouse
from support.commands import command
from support.nights import night, quick
from support.simulation import make_seeds


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path / "old", filter="data")
    return tmp_path / "old"


def lost_rows(old, root):
    """By view, the recorded rows that are missing now, and the number of rows that are new."""
    store, found = Warehouse.create(root), {}
    for name, view in json.loads((old / "views.json").read_text()).items():
        listed = ", ".join(f'"{column}"' for column in view["columns"])
        rows = [json.dumps(list(row.values()), default=str) for row in store.query(f'SELECT {listed} FROM "{name}"')]
        missing = {json.dumps(row) for row in view["rows"]} - set(rows)
        if missing or len(rows) != len(view["rows"]):
            found[name] = (missing, len(rows) - len(view["rows"]))
    return found


def test_every_view_has_the_same_rows(old):
    assert lost_rows(old, old / "benchwright-data") == {}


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
