"""Evolving code and SQL. The models are scripted."""

import json
import re

import pytest

from benchwright import Item, evolve, grade
from benchwright.tasks.operators import OPERATORS
from support.bench import Bench
from support.providers import Provider
from support.simulation import GENERATOR, JUDGES

SEED = "def total(xs):\n    return sum(xs)"
REFERENCE = "def total(xs):\n    return sum(x for x in xs if x > 3)"
INPUTS = "INPUTS = [([n, 9],) for n in range(10, 18)]\ndef sample(rng):\n    return ([rng.randint(0, 6)],)"
GOLD = "SELECT name FROM pet WHERE age > (SELECT min(age) FROM pet)"
CODE = Item(
    id="code",
    kind="code",
    question="Write the function total(xs), which gives the sum of the numbers in the list.",
    answer=SEED,
    tests="assert total([1, 2]) == 3",
    entry_point="total",
    metadata={"topic": "lists", "base_input": [[1, 2]], "expected": 3},
)


def reply(reference, statement="Give the sum of the numbers in the list that are over three.", inputs=INPUTS):
    return (
        f"<reference>\n```\n{reference}\n```\n</reference><inputs>{inputs}</inputs><statement>{statement}</statement>"
    )


@pytest.fixture
def sql_seed(tmp_path):
    (tmp_path / "pets.sql").write_text(
        "CREATE TABLE pet (name, age); INSERT INTO pet VALUES ('a', 1), ('b', 5), ('c', 5);"
    )
    question, gold = "What are the names of the pets?", "SELECT name FROM pet"
    return Item(id="sql", kind="sql", question=question, answer=gold, database=str(tmp_path / "pets.sql"))


def test_the_tests_catch_the_seed_and_mutants():
    item = OPERATORS["harder_code"].build(reply(REFERENCE), CODE)
    others = (SEED, REFERENCE.replace(">", ">="), REFERENCE.replace("3", "4"))
    assert grade(item, REFERENCE).correct and not any(grade(item, other).correct for other in others)


@pytest.mark.parametrize(
    ("name", "reference", "fault"),
    [
        ("harder_code", SEED, "original's solution"),
        ("harder_code", "def total(xs):\n    return 1 // xs[0]", "ZeroDivisionError"),
        (
            "harder_code",
            "def total(xs):\n    return 1 + sum(xs) if len(xs) < 9 else max(xs) * 2 + 3 - 4",
            "No input shows",
        ),
        ("harder_query", "SELECT DISTINCT name FROM pet", "same rows"),
        ("harder_query", "SELECT name FROM pet WHERE age > 9", "no rows"),
        ("harder_query", "SELECT name FROM pet ORDER BY age DESC LIMIT 1", "tie"),
    ],
)
def test_what_execution_finds_wrong_is_named(sql_seed, name, reference, fault):
    with pytest.raises(ValueError, match=fault):
        OPERATORS[name].build(reply(reference), CODE if name == "harder_code" else sql_seed)


@pytest.mark.slow
def test_only_what_a_second_solution_agrees_with_is_released(sql_seed, tmp_path, prefect_server):
    """The judge misreads the code item, loses the dispute and mends its solution. One SQL statement is unclear."""
    vague = sql_seed.model_copy(update={"id": "vague", "question": "List what the animals are called."})

    def respond(model, messages, body):
        first, mending = messages[0]["content"], len(messages) > 1
        if "<reference>" in first and model == GENERATOR:
            if "<inputs>" in first:
                return reply(REFERENCE if mending else SEED)
            return reply(GOLD, "Which of them are old?" if "animals" in first else "Which pets are not the youngest?")
        if shown := re.search(r"<first>\n(.*?)\n</first>", first, re.DOTALL):
            return json.dumps({"verdict": "unclear" if "old?" in first else "first" if shown[1] == "0" else "second"})
        if "```python block" in first:
            return REFERENCE if mending else SEED
        if "```sql block" in first:
            return GOLD if model in JUDGES and "youngest" in first else sql_seed.answer
        return json.dumps(
            {"ability": "Filtering.", "category": "x", "well_posed": "yes", "aligned": "yes", "verdict": "yes"}
        )

    with Provider(respond) as provider:
        sim = Bench(tmp_path / "bench", provider, [CODE, sql_seed, vague], evolution={"rounds": 1})
        sim.flow(evolve)
    code, sql = sim.release()
    assert (code["answer"], sql["answer"], sql["database"]) == (REFERENCE, GOLD, sql_seed.database)
    assert "total([1, 2])" not in code["tests"] and json.loads(code["metadata"]) == {"topic": "lists"}
    evidence = json.loads(code["evidence"])
    assert (evidence["route"], evidence["result"]) == ("executed", "hard") and "settled" in evidence["summary"]
    assert sim.value("SELECT reason FROM verdicts WHERE seed_id = 'vague'") == "ill_posed"
