"""A warehouse is closed to other accounts and to git, and lies on a disk."""

import os
import subprocess

import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.schemas.errors import InputError
from benchwright.warehouse.store import Warehouse
from support.commands import pool_only
from support.simulation import make_seeds
from support.stored import store_items


@pytest.fixture(autouse=True)
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


def staged(folder):
    for words in (["init", "-q"], ["add", "-A"], ["ls-files"]):
        done = subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.split()


def test_it_is_closed_unless_a_setting_opens_it(bench):
    made = bench(make_seeds(2), roles=pool_only("sim-1"), warehouse={"access": "group"})
    root = Warehouse.create(made.warehouse).root
    assert mode(root) == 0o700
    made.flow(evaluate)
    assert mode(root) == 0o750 and mode(root / "warehouse.duckdb") == 0o644
    assert staged(made.folder) == ["benchwright.yaml", "seeds.jsonl"]


def test_in_a_folder_with_other_files_only_its_own_parts_are_closed_and_ignored(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / ".gitignore").write_text("*.log")
    store_items(store := Warehouse.create(tmp_path), "r", "private")
    store.refresh()
    assert staged(tmp_path) == [".gitignore", "notes.txt"] and (tmp_path / ".gitignore").read_text().startswith(
        "*.log\n"
    )
    readable = {path.name for path in tmp_path.iterdir() if mode(path) & 0o077}
    assert mode(tmp_path) == 0o755 and readable == {".git", ".gitignore", "notes.txt", "format.json", "copies.json"}


@pytest.mark.parametrize("address", ["s3://key:secret@b/wh", "s3://b/../wh", "ftp://b/wh", "s3://", "{}/s3:/b"])
def test_a_malformed_remote_address_is_refused(tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    for opening in (Warehouse, Warehouse.create):
        with pytest.raises(InputError, match="remote address"):
            opening(address.format(tmp_path))
    assert not list(tmp_path.iterdir())
