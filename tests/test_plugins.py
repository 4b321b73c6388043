"""Plug-ins: a kind in one file, a grader that asks the judge, and what a fault or an edit does."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchwright
from benchwright.flows.responses import import_responses
from benchwright.schemas import plugins
from benchwright.schemas.errors import InputError
from benchwright.schemas.kinds import KINDS
from support.bench import cli

EXAMPLE = Path(__file__).parents[1] / "examples" / "plugin" / "word_set.py"
GRADER = """
from benchwright import Grade, Grader, register

@register
class Picky(Grader):
    name = "picky"

    async def grade(self, item, text, judge):
        if "judge" in text:
            return Grade(await judge.ask("Is it right?") == "yes")
        return 1 / 0 if "boom" in text else None

def say_yes(messages, tools):
    return "yes"
"""
SMALL = "from benchwright import Kind, register\nfrom helper import FORM\n\n@register\nclass Small(Kind):\n"
SMALL += "    name, answer_form = 'small', FORM\n"


@pytest.fixture(autouse=True)
def unloaded(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield
    while plugins._loaded:
        plugins._unload(plugins._loaded.popitem()[1].modules)


def test_a_kind_and_a_grader_work_in_a_run_and_the_warehouse_opens_without_them(tmp_path, capfd, prefect_server):
    shutil.copy(EXAMPLE, tmp_path)
    (tmp_path / "picky.py").write_text(GRADER)
    config, source, warehouse = tmp_path / "benchwright.yaml", tmp_path / "replies.jsonl", tmp_path / "benchwright-data"
    settings = {"plugins": ["word_set", "picky"], "read": {"kind": "word_set"}, "solver": {"grader": "picky"}}
    settings |= {"models": {"j": {"model": "python/picky:say_yes"}}, "roles": {"judges": ["j"], "pool": []}}
    config.write_text(json.dumps(settings))
    replies = ["Answer: oak and Tin", "Answer: oak", "Ask the judge.", "boom"]
    rows = [
        {"id": f"q{n}", "question": f"Question {n}?", "answer": "Tin, oak", "model": "m", "reply": reply}
        for n, reply in enumerate(replies)
    ]
    source.write_text("".join(json.dumps(row) + "\n" for row in rows))
    item = benchwright.read_items(source, config=config)[0]
    assert (item.kind, item.answer) == ("word_set", "oak, tin") and benchwright.grade(item, replies[0]).correct

    import_responses(str(source), config=str(config), warehouse=str(warehouse))
    found = benchwright.query("FROM responses WHERE model = ? ORDER BY item_id", "m", warehouse=warehouse)
    assert found["correct"].to_list() == [True, False, True, None]
    assert found["graded_by"].to_list() == [None, None, "j", None]
    assert 'picky.py", line 11, in grade' in found["detail"][3] and found["reply"][3] == "boom"
    assert "ZeroDivisionError" in "".join(capfd.readouterr())
    assert "plugin/word_set" in benchwright.query("SELECT prompt_hashes FROM runs", warehouse=warehouse).item()

    for file in (config, *tmp_path.glob("*.py")):
        file.unlink()
    assert cli("report", cwd=tmp_path).returncode == 0
    assert cli("export", "--out", "out", "latest", cwd=tmp_path).returncode == 0
    assert "word_set" in (tmp_path / "out" / "items.jsonl").read_text()


def test_an_edit_to_a_helper_changes_the_fingerprint_and_is_loaded(tmp_path):
    (tmp_path / "small.py").write_text(SMALL)
    hashes = []
    for form in ("one", "another"):
        (tmp_path / "helper.py").write_text(f"FORM = {form!r}")
        plugins.load_plugins(["small"], tmp_path / "benchwright.yaml")
        hashes.append(plugins.plugin_hashes(["small"]))
        assert KINDS["small"].answer_form == form
    assert hashes[0] != hashes[1]


def test_a_worker_that_cannot_see_the_config_gets_the_code(tmp_path):
    sources = {"small.py": SMALL.encode(), "helper.py": b"FORM = 'sent'"}
    code = "from benchwright.schemas import kinds, plugins;"
    code += (
        f"plugins.load_sent_plugins(['small'], '/far/away.yaml', {sources}); print(kinds.KINDS['small'].answer_form)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "sent\n"


def test_what_is_unknown_or_broken_is_named(tmp_path):
    (tmp_path / "broken.py").write_text("import not_there")
    for name, message in (("absent", "neither installed nor"), ("broken", r"broken\.py\", line 1")):
        with pytest.raises(InputError, match=message):
            plugins.load_plugins([name], tmp_path / "benchwright.yaml")
    with pytest.raises(InputError, match="no kind named 'word_set'"):
        benchwright.read_items(EXAMPLE.with_name("animals.csv"), kind="word_set")
    with pytest.raises(ValueError, match="no kind named 'word_set'"):
        benchwright.Item(id="q", question="?", answer="a", kind="word_set")


def test_the_example_evolves_and_an_operator_that_raises_fails_one_candidate(tmp_path, prefect_server, capfd):
    folder = shutil.copytree(EXAMPLE.parent, tmp_path / "example")
    code = (folder / "word_lists.py").read_text()
    (folder / "word_lists.py").write_text(
        code.replace("        words = [*", "        1 / ('yak' not in listed)\n        words = [*")
    )
    warehouse = folder / "data"
    benchwright.evolve(config=str(folder / "benchwright.yaml"), warehouse=str(warehouse))
    items = benchwright.query("FROM released_items ORDER BY answer", warehouse=warehouse)
    assert items["answer"].to_list()[:2] == ["badger, moth", "heron, otter"]
    assert set(items["operator"]) == {"longer_list"} and set(items["kind"]) == {"word_set"}
    rejected = dict(
        benchwright.query("SELECT reason, detail FROM verdicts WHERE NOT passed", warehouse=warehouse).rows()
    )
    assert rejected["repeated_word"] == "A word is in the list twice."
    assert "word_lists.py" in rejected["plugin_failed"] and "ZeroDivisionError" in rejected["plugin_failed"]
    assert capfd.readouterr().err.count("The operator longer_list failed") == 1
