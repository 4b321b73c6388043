"""Measures the `audit` flow, on response patterns alone, against the labels of MMLU-Redux and GSM8K-Platinum.

Run: python -m benchmarks.audit DATA, where the folder DATA holds mmlu-redux/, gsm8k/ and gsm8k-platinum/.
"""

import argparse
import csv
import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import rankdata

from benchwright.cli.launching import prefect_server
from benchwright.scoring.grading import parse_number
from benchwright.warehouse.store import Warehouse

TOP = 30
MMLU = [
    "read.models=anthropic_*,openai_*,google_*,meta_*,writer_*,mistralai_*",
    "read.columns.answer=groundtruth_answer",
    "read.answer_base=0",
]
_AUDITED = """
SELECT question, answer, metadata, suspicion, suggested_answer, failures
FROM suspects JOIN items ON items.run_id = suspects.run_id AND id = item_id
JOIN (SELECT item_id, count(*) FILTER (correct IS NOT TRUE) AS failures FROM responses WHERE run_id = $1 GROUP BY ALL)
USING (item_id) WHERE suspects.run_id = $1
"""
Rows = list[dict[str, Any]]


def audited(path: Path, settings: list[str], scratch: Path, by: str | None = None) -> Rows:
    from benchwright.flows.audit import audit

    result = audit(str(path), by=by, settings=settings, warehouse=str(scratch / "warehouse"))
    return Warehouse(result.warehouse).query(_AUDITED, [result.run_id])


def auc(scores: np.ndarray, broken: np.ndarray) -> float:
    count = broken.sum()
    return (rankdata(scores)[broken].sum() - count * (count + 1) / 2) / (count * (~broken).sum())


def precision(scores: np.ndarray, broken: np.ndarray) -> float:
    """In the top 30. Items tied at the edge count by their share, as if the tie were broken at random."""
    edge = np.sort(scores)[-TOP]
    above = scores > edge
    return (broken[above].sum() + (TOP - above.sum()) * broken[scores == edge].mean()) / TOP


def line(name: str, rows: Rows, is_broken: Callable[[dict[str, Any]], bool]) -> str:
    broken = np.array([is_broken(row) for row in rows])
    rankings = [np.array([row[column] for row in rows]) for column in ("suspicion", "failures")]
    figures = [f"{measure(scores, broken):.3f}" for measure in (auc, precision) for scores in rankings]
    return f"| {name} | {broken.sum()} of {len(rows):,} | {' | '.join(figures)} |"


def redux_broken(row: dict[str, Any]) -> bool:
    return json.loads(row["metadata"])["error_type"] != "ok"


def redux(data: Path, scratch: Path, without: str = "") -> Path:
    """The subjects' files as one, with a `subject` column."""
    rows = []
    for path in sorted(data.glob("mmlu-redux/analyses/*.csv")):
        if path.stem != without and "_em_per_error" not in path.stem:
            with path.open(encoding="utf-8", newline="") as file:
                rows += [json.dumps(row | {"subject": path.stem}) for row in csv.DictReader(file)]
    (joined := scratch / f"redux{without}.jsonl").write_text("\n".join(rows), encoding="utf-8")
    return joined


def platinum_broken(data: Path) -> Callable[[dict[str, Any]], bool]:
    """An item is broken if Platinum dropped it or changed its key."""
    kept = map(json.loads, (data / "gsm8k-platinum/GSM8KPlatinum.jsonl").read_text("utf-8").splitlines())
    keys = {" ".join(row["problem"].split()): parse_number(row["gt_solution"].rpartition("####")[2]) for row in kept}
    return lambda row: keys.get(" ".join(row["question"].split())) != parse_number(row["answer"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        scratch, lines = Path(folder), []
        for name, without in (("MMLU-Redux, six subjects", ""), ("MMLU-Redux without virology", "virology")):
            path = redux(data, scratch, without)
            lines.append(line(name, audited(path, MMLU, scratch), redux_broken))
            lines.append(line("the same, `--by subject`", audited(path, MMLU, scratch, "subject"), redux_broken))
        solutions = audited(data / "gsm8k/example_model_solutions.jsonl", [], scratch)
        lines.append(line("GSM8K, four models", solutions, platinum_broken(data)))
    print(f"| items | broken | AUC | AUC, counting | top {TOP} | top {TOP}, counting |\n{'| --- ' * 6}|")
    print("\n".join(lines))


if __name__ == "__main__":
    main()
