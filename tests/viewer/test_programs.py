"""Code and SQL items in the viewer. The models are scripted."""

import json
import re

import pytest

from benchwright import Item, evolve
from benchwright.schemas.errors import ReleaseHeld
from support.bench import Bench
from support.providers import Provider
from support.simulation import GENERATOR, JUDGES
from support.viewing import browser, decide, viewer, words

pytestmark = pytest.mark.slow

_SEED = "def total(xs):\n    return sum(xs)"
_REFERENCE = "def total(xs):\n    return sum(x for x in xs if x > 3)"
_INPUTS = "INPUTS = [([n, 9],) for n in range(10, 18)]\ndef sample(rng):\n    return ([rng.randint(0, 6)],)"
_ALL, _GOLD = "SELECT name FROM pet", "SELECT name FROM pet\nWHERE age > (SELECT min(age) FROM pet)"


def _respond(model, messages, body):
    asked = messages[0]["content"]
    if "<reference>" in asked and model == GENERATOR:
        code = "<inputs>" in asked
        key, task = (_REFERENCE, "Add up those over three.") if code else (_GOLD, "Which pets are not the youngest?")
        return f"<reference>{key}</reference><inputs>{_INPUTS}</inputs><statement>{task}</statement>"
    if "<first>" in asked:
        return json.dumps({"verdict": "unclear"})
    if "```python block" in asked:
        return _REFERENCE if model in JUDGES else _SEED
    if "```sql block" in asked:
        return _GOLD if model in JUDGES and "youngest" in asked else _ALL
    return json.dumps({"ability": "Filters.", "category": "x", "well_posed": "yes", "aligned": "yes", "verdict": "yes"})


def test_programs_are_shown_and_an_edit_needs_a_second_solution(tmp_path, prefect_server):
    pets = tmp_path / "pets.sql"
    pets.write_text("CREATE TABLE pet (name, age); INSERT INTO pet VALUES ('Ada', 1), ('<b>Bo', 5), ('Cy', 5);")
    given = {"question": 'def total(xs):\n    """The sum."""', "tests": "assert total([1, 2]) == 3"}
    seeds = [
        Item(id="code", kind="code", answer=_SEED, entry_point="total", **given),
        Item(id="sql", kind="sql", question="What are the names of the pets?", answer=_ALL, database=str(pets)),
    ]
    with Provider(_respond) as provider:
        sim = Bench(tmp_path / "sim", provider, seeds, roles={"pool": ["sim-1", "sim-2"]}, evolution={"rounds": 1})
        run_id = sim.flow(evolve).run_id
        code, sql = sim.release()
        with viewer(sim.warehouse) as url, browser(url) as client:
            page = client.get(f"/runs/{run_id}/item", params={"id": code["id"]})
            shown = (_SEED, _REFERENCE, code["tests"], "Graded by running it. AssertionError", "statement alone")
            assert [text for text in shown if " ".join(text.split()) not in words(page)] == []
            assert len(re.findall(r'<pre[^>]*><span class="t-k">def</span>.*\n<mark> +<span', page.text)) >= 2
            rows = words(client.get(f"/runs/{run_id}/item/rows", params={"id": sql["id"]}))
            assert rows == "The gold query returns 2 rows. <b>BoCy"

            def sent(item, action, **fields):
                return words(decide(client, run_id, item["id"], action, **fields))

            assert "its tests grade it" in sent(code, "rekey", key=_SEED).lower()
            assert "no such column" in sent(sql, "rekey", key="SELECT colour FROM pet")
            assert "not graded as right: AssertionError" in sent(code, "edit", **{"edit.answer": _SEED})
            tests = f"{code['tests']}\n    assert candidate(list(range(5))) == 4"
            assert "The edited tests" in sent(code, "edit", **{"edit.tests": tests})
            assert "next run verifies" in sent(sql, "edit", **{"edit.question": "Which of the pets are old?"})
        with pytest.raises(ReleaseHeld, match="fewer items"):  # The generator can only repeat the edited SQL item.
            sim.flow(evolve)
    (mended,) = sim.sql("FROM released_items WHERE version = 2")
    assert (mended["operator"], mended["answer"], mended["tests"]) == ("reviewer_edit", _REFERENCE, tests)
    assert json.loads(mended["evidence"])["route"] == "executed" and mended["id"] != code["id"]
    assert sim.value("SELECT reason FROM verdicts WHERE round = 1 AND NOT passed") == "ill_posed"
