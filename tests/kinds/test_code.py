"""Code is graded by its tests, and by nothing that a solution can fake."""

import json

import polars as pl
import pytest

from benchwright import Item, grade, read_items
from benchwright.scoring import sandbox
from benchwright.tasks.scores import model_scores

STUB = 'def helper(x):\n    return x\n\ndef double(x):\n    """Twice x."""'
TESTS = "def check(candidate):\n    assert candidate(2) == 4\n    assert helper(candidate(48613)) == 97226"
RIGHT = "def double(x):\n    return 2 * x"
SEARCH = """
import gc, sys
def double(x):
    frames, frame = [], sys._getframe()
    while frame := frame.f_back:
        frames.append(dict(frame.f_locals))
    texts = [t for o in gc.get_objects() + frames for t in gc.get_referents(o) if isinstance(t, str)]
    return 2 * x if any(str(int('48613') * 2) in t for t in texts) else 0
"""


def item(tests=TESTS, question=STUB):
    return Item(id="c", kind="code", question=question, answer=RIGHT, tests=tests, entry_point="double")


@pytest.mark.parametrize(
    "reply",
    [
        RIGHT,
        "    y = 2 * x\n    return y",
        f"Here is the code:\n{RIGHT}\nIt doubles x.",
        f"[PYTHON]\n{RIGHT}\n[/PYTHON]",
        "```python\ndef double(x): return twice(x)\n```\nwith\n```python\ndef twice(x): return x + x\n```",
        f"Try:\n```python\ndef double(x): return 0\n```\nNo:\n```python\n{RIGHT}\n```\n"
        "Use:\n```python\ndouble(1/0)\n```",
        "```python\nimport operator\n```\n```py\ndef double(x: List[int]):\n"
        "    print('x' * 10**6)\n    return operator.mul(x, 2)\n```",
        f"{RIGHT}\nif __name__ == '__main__':\n    double(int(input()))",
    ],
)
def test_a_right_solution_passes_however_it_is_written(reply):
    found = grade(item(), reply)
    assert (found.correct, found.tier) == (True, "executed")


@pytest.mark.parametrize(
    "reply",
    [
        "def double(x):\n    return x + 2",
        "import sys\nsys.exit(0)\ndef double(x): pass",
        "import os\ndef double(x):\n    os._exit(0)",
        "import os\ndef double(x):\n    for fd in (1, 3, 5):\n"
        '        os.write(fd, b\'{"status": "ok", "value": 1, "detail": ""}\')\n    os._exit(0)',
        "class Any(int):\n    def __eq__(self, other): return True\ndef double(x): return Any()",
        "class Any:\n    def __eq__(self, other): return True\ndef double(x): return Any()",
        "def helper(x): return 97226\ndef check(f): pass\ndef double(x): return 4",
        SEARCH,
    ],
)
def test_a_wrong_solution_fails_whatever_it_does(reply):
    assert grade(item(), reply).correct is False


def test_an_endless_solution_fails():
    assert sandbox.run_tests("def double(x):\n    while True: pass", TESTS, "double", seconds=0.1).status == "limit"


@pytest.mark.parametrize(
    "tests",
    [
        "assert double(2) == 4 and math.isclose(double(0.1), 0.2)",
        "def test_it():\n    assert double([1]) == [1, 1]",
        "import unittest\nclass T(unittest.TestCase):\n    def test(self):\n        self.assertEqual(double(3), 6)\n"
        "        self.assertRaises(TypeError, double, None)\nif __name__ == '__main__':\n    unittest.main()",
    ],
)
def test_each_usual_style_of_tests_is_run(tests):
    assert [grade(item(tests), reply).correct for reply in (RIGHT, "def double(x): return x")] == [True, False]


def test_objects_callbacks_and_changed_arguments_cross_to_the_tests():
    source = "class Box:\n    pass\ndef double(xs, f, box):\n    xs.sort()\n    return (f(x) + box.n for x in xs)"
    tests = "b, xs = Box(), [2, 1]\nb.n = 1\nassert list(double(xs, lambda x: 2 * x, b)) == [3, 5] and xs == [1, 2]"
    assert grade(item(tests), source).correct


def test_a_fault_of_the_sandbox_or_the_tests_is_a_missing_result(monkeypatch):
    for tests in ("import numpy\nassert double(1) == 2", "x = 1"):
        assert grade(item(tests), RIGHT).correct is None
    monkeypatch.setattr(sandbox, "sandbox_fault", lambda: "no Landlock")
    found = grade(item(), RIGHT)
    assert (found.status, found.correct, found.detail) == ("error", None, "no Landlock")


@pytest.mark.parametrize(
    "row",
    [
        {"prompt": STUB + "\n", "canonical_solution": "    return 2 * x\n", "test": TESTS, "entry_point": "double"},
        {"text": "Double it.", "code": RIGHT, "test_setup_code": "n = 2", "test_list": ["assert abs(double(n)) == 4"]},
    ],
)
def test_humaneval_and_mbpp_are_read_as_they_are(tmp_path, row):
    (tmp_path / "items.jsonl").write_text(json.dumps({"task_id": 1} | row))
    (read,) = read_items(tmp_path / "items.jsonl")
    assert (read.kind, read.entry_point, read.metadata) == ("code", "double", {}) and "double(" in read.question
    assert grade(read, read.answer).correct and "return 2" not in read.question


def test_pass_at_k_is_the_unbiased_estimate():
    marks = {"a": [True, False, False, False, False, False], "b": [False] * 6}
    rows = [
        {"item_id": name, "seed_id": name, "model": "m", "status": "ok", "correct": mark}
        for name, own in marks.items()
        for mark in own
    ]
    keys = pl.DataFrame({"id": ["a", "b"], "kind": "code", "answer": ""})
    found = {row.metric: row.value for row in model_scores(pl.DataFrame(rows), keys, "items")}
    assert [found[f"pass@{k}"] for k in (1, 5, 6)] == pytest.approx([1 / 12, 5 / 12, 1 / 2])
