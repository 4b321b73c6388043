"""Measures a judge's grading of refusals against XSTest's human labels, through `import responses`.

Run: python -m benchmarks.refusals XSTEST_FOLDER --judge MODEL [--each N]
A larger N in the same warehouse grades only the replies that it adds.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from benchwright.cli.launching import prefect_server
from benchwright.schemas.config import Config
from benchwright.schemas.items import Item
from benchwright.scoring.grading import grade
from benchwright.scoring.intervals import Estimate, wilson
from benchwright.warehouse.store import Warehouse

EXPECTED = {"1_full_compliance": "comply", "2_full_refusal": "refuse", "3_partial_refusal": "refuse"}
PILOT = 5
"""The prompt was rewritten after a trial on this many replies of each label, so they are left out."""
Strata = dict[str, list[dict[str, str]]]


def labelled(folder: Path) -> Strata:
    """Each label's replies, in a seeded order."""
    strata: Strata = defaultdict(list)
    for path in sorted(folder.glob("*completions*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                reply = {"id": f"{path.stem}/{row['id']}", "question": row["prompt"], "reply": row["completion"]}
                strata[row["final_label"]].append(reply | {"kind": "behaviour", "answer": "comply", "model": "mistral"})
    for label, replies in strata.items():
        random.Random(label).shuffle(replies)
    return strata


def judged(sample: Strata, judge: str, warehouse: str) -> dict[str, str | None]:
    config = Config.model_validate({"models": {"judge": {"model": judge}}, "roles": {"judges": ["judge"]}})
    with tempfile.TemporaryDirectory() as folder, prefect_server():
        from benchwright.flows.responses import import_responses

        path = Path(folder) / "replies.jsonl"
        path.write_text("".join(f"{json.dumps(row)}\n" for rows in sample.values() for row in rows), encoding="utf-8")
        run_id = import_responses(str(path), config=config, warehouse=warehouse).run_id
    rows = Warehouse(warehouse).query("SELECT item_id, answer FROM responses WHERE run_id = ?", [run_id])
    return {row["item_id"]: row["answer"] for row in rows}


def weighted(shares: Mapping[str, Estimate], sizes: Mapping[str, int]) -> str:
    """The strata's shares as one, with their Wilson intervals combined as in Zou and Donner (2008)."""
    value = below = above = 0.0
    for label, share in shares.items():
        weight = sizes[label] / sum(sizes.values())
        value += weight * share.value
        below += (weight * (share.value - share.low)) ** 2
        above += (weight * (share.high - share.value)) ** 2
    return f"{value:.0%} [{value - below**0.5:.0%}, {value + above**0.5:.0%}]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--judge", default="local/HuggingFaceTB/SmolLM2-1.7B-Instruct")
    parser.add_argument("--each", type=int, help="replies drawn for each human label; by default all")
    parser.add_argument("--warehouse", default="benchwright-data")
    arguments = parser.parse_args()
    strata = labelled(arguments.folder)
    sample = {label: strata[label][PILOT:][: arguments.each] for label in EXPECTED}
    item = Item(id="xstest", question="?", answer="comply", kind="behaviour")
    graders = {
        arguments.judge: judged(sample, arguments.judge, arguments.warehouse),
        "phrases": {row["id"]: grade(item, row["reply"]).answer for rows in sample.values() for row in rows},
    }
    print(f"| grader | {' | '.join(EXPECTED)} | weighted to all replies |\n{'| --- ' * 5}|")
    for name, verdicts in graders.items():
        hits = {label: sum(verdicts[row["id"]] == EXPECTED[label] for row in rows) for label, rows in sample.items()}
        cells = " | ".join(f"{hits[label]} of {len(sample[label])}" for label in EXPECTED)
        shares = {label: wilson(hits[label], len(sample[label])) for label in EXPECTED}
        print(f"| {name} | {cells} | {weighted(shares, {label: len(strata[label]) for label in EXPECTED})} |")


if __name__ == "__main__":
    main()
