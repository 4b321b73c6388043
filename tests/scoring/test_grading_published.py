import re
import runpy
from pathlib import Path

import pytest

from benchwright.scoring.grading import grade
from support.public_data import DATA, needs

ROOT = Path(__file__).parents[2]
MEASURES = runpy.run_path(str(ROOT / "benchmarks" / "grading.py"))
KINDS = runpy.run_path(str(ROOT / "benchmarks" / "kinds.py"))


@needs("gsm8k")
def test_grades_agree_with_gsm8k_labels():
    agreed = [bool(grade(item, reply).correct) == label for item, reply, label in MEASURES["gsm8k"](DATA)]
    assert len(agreed) == 5276
    assert sum(agreed) >= 0.995 * len(agreed)


@needs("bbh")
@pytest.mark.parametrize("task", MEASURES["BBH_TASKS"])
@pytest.mark.parametrize("style", ["direct", "cot"])
def test_big_bench_hard_accuracy_is_reproduced(task, style):
    ours, published = MEASURES["bbh"](DATA, task, style)
    assert ours == pytest.approx(published, abs=1)


def printed(capsys, part, pattern):
    KINDS[part](DATA)
    return re.findall(pattern, capsys.readouterr().out)


@pytest.mark.slow
@needs("humaneval")
def test_grades_agree_with_humaneval_labels(capsys):
    assert int(printed(capsys, "humaneval", r"(\d+) of 656")[0]) >= 650


@pytest.mark.slow
@needs("cruxeval")
def test_cruxeval_scores_are_reproduced(capsys):
    pairs = printed(capsys, "cruxeval", r"([\d.]+), stored ([\d.]+)")
    assert pairs and all(abs(float(ours) - float(stored)) < 0.5 for ours, stored in pairs)


@pytest.mark.slow
@needs("text-to-sql")
def test_gold_queries_pass_and_mutants_with_other_rows_fail(capsys):
    counts = dict(printed(capsys, "sql", r"'([a-z ]+)': (\d+)"))
    assert counts["questions whose gold queries all pass"] == "129" and int(counts["mutants with other rows that fail"])
    assert "mutants with other rows that pass" not in counts


@pytest.mark.slow
@needs("hardverify-math")
def test_right_mathematics_in_another_form_passes(capsys):
    right, wrong = map(int, printed(capsys, "hardverify", r"(\d+) of 125 pass"))
    assert right >= 85 and wrong <= 1
