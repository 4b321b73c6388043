"""Folders and the Hugging Face hub."""

import hashlib
import json
from urllib.parse import unquote

import pytest
from huggingface_hub import constants

from benchwright.formats.exports import export
from benchwright.formats.items import read_items
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading

CARD = """---
configs:
- config_name: main
  data_files: [{split: train, path: main/train-*}, {split: test, path: main/test-*}]
- config_name: other
  data_files: [{split: validation, path: other/*}]
---
"""


def one(answer):
    return [{"id": 1, "question": f"Why {answer}?", "answer": answer}]


def answers(source, **settings):
    return [item.answer for item in read_items(source, Reading(**settings)).items]


def test_a_folder_keeps_its_files_apart(write, tmp_path):
    write("set/algebra.jsonl", one(5))
    write("set/geometry.json", one(6))
    write("set/.hidden/x.jsonl", one(7))
    write("set/old/x.jsonl", one(8))
    found = read_items(tmp_path / "set")
    assert [(item.id, item.metadata["file"]) for item in found.items] == [
        ("algebra/1", "algebra"),
        ("geometry/1", "geometry"),
    ]
    assert "did not read 'old/x.jsonl'" in found.notes[0]


def test_splits_are_not_mixed(write, tmp_path):
    write("train.jsonl", one(5))
    write("dev.jsonl", one(6))
    with pytest.raises(InputError, match=r"'dev', 'train'.*read\.split"):
        read_items(tmp_path)
    write("test.jsonl", one(7))
    assert (answers(tmp_path), answers(tmp_path, split="dev")) == (["7"], ["6"])


@pytest.fixture
def hub(serve, tmp_path, monkeypatch):
    """A stand-in that serves the folder `hub` as lab/quiz. Gives the names of the files that were asked for."""
    folder, fetched, commit = tmp_path / "hub", set(), "a" * 40

    def answer(path, _):
        if path.startswith("/api/datasets/lab/quiz"):
            converted = "refs/convert/parquet" in unquote(path)
            files = [file for file in folder.rglob("*") if file.is_file() and ("0000" in file.name) == converted]
            siblings = [
                {"rfilename": file.relative_to(folder).as_posix(), "size": file.stat().st_size} for file in files
            ]
            return 200, {}, json.dumps({"id": "lab/quiz", "sha": commit, "siblings": siblings}).encode()
        if not (name := path.partition(f"/datasets/lab/quiz/resolve/{commit}/")[2]):
            return 404, {"X-Error-Code": "RepoNotFound"}, b"{}"
        fetched.add(name)
        body = (folder / name).read_bytes()
        return 200, {"ETag": hashlib.sha1(body).hexdigest(), "X-Repo-Commit": commit}, body

    monkeypatch.setenv("HF_ENDPOINT", serve(answer))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    return fetched


def test_only_the_wanted_split_is_fetched(hub, write):
    write("hub/README.md", CARD)
    for number, name in enumerate(["main/train-0", "main/test-0", "other/all"], 5):
        write(f"hub/{name}.jsonl", one(number))
    with pytest.raises(InputError, match=r"'main', 'other'.*read\.subset"):
        read_items("hf://lab/quiz")
    assert answers("hf://lab/quiz", subset="main") == ["6"]
    assert hub == {"README.md", "main/test-0.jsonl"}
    assert answers("hf://lab/quiz", subset="other") == ["7"]
    assert answers("hf://datasets/lab/quiz@v1/main/train-0.jsonl") == ["5"]


def test_the_hubs_own_copy_is_read_when_named_or_needed(hub, write):
    write("hub/quiz.py.txt", "A loading script.")
    for number, name in enumerate(["easy/train", "easy/test", "hard/test"], 5):
        write(f"hub/{name}/0000.jsonl", one(number))
    assert answers("hf://lab/quiz", subset="easy") == answers("hf://lab/quiz@refs/convert/parquet/easy") == ["6"]
    with pytest.raises(InputError, match=r"'easy', 'hard'.*read\.subset"):
        read_items("hf://lab/quiz@refs%2Fconvert%2Fparquet")


def test_our_export_comes_back_from_the_hub(hub, tmp_path, release, about):
    export(release, "hf", tmp_path / "hub", about)
    assert read_items("hf://lab/quiz").items == release


@pytest.mark.parametrize(
    ("source", "message"), [("hf://lab/none", "HF_TOKEN"), ("hf://quiz", "owner/name"), ("none.csv", "does not exist")]
)
def test_a_missing_source_is_named(hub, source, message):
    with pytest.raises(InputError, match=message):
        read_items(source)
