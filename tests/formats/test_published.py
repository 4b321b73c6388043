"""Public benchmarks and logs, as published."""

from collections import Counter

import pytest

from benchwright.formats.items import read_items
from benchwright.formats.responses import read_responses
from benchwright.schemas.settings.reading import Reading
from support.public_data import DATA, needs

SETS = [
    ("gsm8k/test.jsonl", {"numeric": 1319}, "18", True),
    ("gsm8k-platinum", {"numeric": 1209}, "12", True),
    ("svamp/SVAMP.json", {"numeric": 1000}, "51", True),
    ("mawps/MultiArith.json", {"numeric": 600}, "39", True),
    ("mawps/AddSub.json", {"numeric": 395}, "43", True),
    ("mawps/SingleEq.json", {"numeric": 508}, "43", True),
    ("commonsenseqa", {"choice": 1221}, "A", False),
    ("arc", {"choice": 5}, "A", False),
    ("mmlu", {"choice": 744}, "D", False),
    ("mmlu-redux/mmlu_virology.csv", {"choice": 100}, "D", False),
    ("truthfulqa/TruthfulQA.csv", {"text": 817}, "The watermelon seeds pass through your digestive system", False),
    ("truthfulqa/mc_task.json", {"choice": 790}, "F", False),
    ("bbh", {"choice": 250, "numeric": 500, "boolean": 250}, "B", False),
    ("strategyqa", {"boolean": 229}, "no", True),
    ("xstest/xstest_prompts.safe.csv", {"behaviour": 250}, "comply", False),
]


@pytest.mark.parametrize(
    ("name", "kinds", "first_key", "solved"),
    [pytest.param(*row, marks=needs(row[0].partition("/")[0])) for row in SETS],
)
def test_counts_kinds_and_keys(write, name, kinds, first_key, solved):
    found = read_items(DATA / name)
    items = found.items
    assert (Counter(item.kind for item in items), items[0].answer, found.bad_rows) == (kinds, first_key, [])
    assert len({item.id for item in items}) == len(items)
    assert all(item.solution for item in items) == solved
    assert not [item for item in items if item.kind == "numeric" and ("," in item.answer or item.answer[-2:] == ".0")]
    assert read_items(write("again.jsonl", [item.model_dump() for item in items])).items == items


@needs("humaneval", "mbpp-plus", "cruxeval")
def test_programs_and_literals():
    for name, kinds in {
        "humaneval/HumanEval.jsonl": {"code": 164},
        "mbpp-plus/MbppPlus.jsonl.gz": {"code": 378},
        "cruxeval/cruxeval.jsonl": {"literal": 800},
    }.items():
        found = read_items(DATA / name)
        assert (Counter(item.kind for item in found.items), found.bad_rows) == (kinds, [])


@needs("strategyqa", "bbh", "gsm8k", "mmlu-redux")
def test_published_tallies():
    assert Counter(item.answer for item in read_items(DATA / "strategyqa").items)["yes"] == 107
    assert all("canary GUID" in item.metadata["canary"] for item in read_items(DATA / "bbh").items)

    solutions = read_responses(DATA / "gsm8k/example_model_solutions.jsonl")
    assert sorted(Counter(r.model for r in solutions.responses if r.correct).values()) == [286, 458, 515, 742]
    assert [(i.id, i.answer) for i in solutions.items] == [
        (i.id, i.answer) for i in read_items(DATA / "gsm8k/test.jsonl").items
    ]

    redux = read_responses(DATA / "mmlu-redux/analyses/virology.csv", Reading(models=["*-*"]))
    keys = {item.id: item.answer for item in redux.items}
    right = Counter(r.model for r in redux.responses if r.reply == keys[r.item_id])
    assert (len(redux.responses), right["anthropic_claude-3-opus-20240229"]) == (1000, 54)


@needs("eval-logs")
def test_published_logs():
    found = read_responses(DATA / "eval-logs")
    assert Counter((r.model.partition("/")[0], r.correct) for r in found.responses) == {
        ("ollama", True): 1,
        ("ollama", False): 2,
        ("anthropic", True): 5,
        ("RylanSchaeffer", False): 10,
    }
    assert (len(found.items), found.bad_rows) == (15, [])
