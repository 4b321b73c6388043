import runpy
from pathlib import Path

import pytest

from benchwright.scoring.grading import grade

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared" / "data"
MEASURES = runpy.run_path(str(ROOT / "benchmarks" / "grading.py"))

pytestmark = pytest.mark.skipif(not DATA.exists(), reason="needs the public data sets")


def test_grades_agree_with_gsm8k_labels():
    agreed = [bool(grade(item, reply).correct) == label for item, reply, label in MEASURES["gsm8k"](DATA)]
    assert len(agreed) == 5276
    assert sum(agreed) >= 0.995 * len(agreed)


@pytest.mark.parametrize("task", MEASURES["BBH_TASKS"])
@pytest.mark.parametrize("style", ["direct", "cot"])
def test_big_bench_hard_accuracy_is_reproduced(task, style):
    ours, published = MEASURES["bbh"](DATA, task, style)
    assert ours == pytest.approx(published, abs=1)
