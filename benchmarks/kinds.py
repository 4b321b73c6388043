"""Measure the grading of code, SQL, literals and mathematics against published labels.

Run: python -m benchmarks.kinds DATA [PART ...], where DATA holds humaneval/, mbpp-plus/, cruxeval/, text-to-sql/,
hardverify-math/ and math-level5/. See 'Public data' in benchmarks/README.md.
"""

import argparse
import gzip
import json
import re
import sqlite3
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from typing import Any

from math_verify import parse, verify

from benchwright import Item, grade, read_items

MUTATIONS = {
    " > ": " < ",
    " < ": " > ",
    " >= ": " < ",
    " = ": " <> ",
    " AND ": " OR ",
    "DISTINCT ": "",
    "MAX(": "MIN(",
    "AVG(": "SUM(",
    "COUNT(": "MAX(",
    " DESC": " ASC",
    " ASC": " DESC",
    "LIMIT ": "LIMIT 1 + ",
    "LEFT JOIN": "JOIN",
}


def rows_of(path: Path) -> list[dict[str, Any]]:
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in text.splitlines()]


def humaneval(data: Path) -> None:
    items = {item.id: item for item in read_items(data / "humaneval/HumanEval.jsonl")}
    rows, start = rows_of(data / "humaneval/solutions.jsonl"), time.monotonic()
    with ThreadPoolExecutor(2) as pool:
        grades = list(pool.map(lambda row: grade(items[row["task_id"]], row["solution"]), rows))
    others = [(row, found) for row, found in zip(rows, grades, strict=True) if found.correct != row["is_solved"]]
    print(f"HumanEval: {len(rows) - len(others)} of {len(rows)} labels agree, in {time.monotonic() - start:.0f} s")
    for row, found in others:
        print(f"  {row['model']} {row['task_id']}, labelled {row['is_solved']}: {found.status} {found.detail}")


def references(data: Path) -> None:
    for name in ("humaneval/HumanEval.jsonl", "mbpp-plus/MbppPlus.jsonl.gz"):
        items = read_items(data / name)
        failed = {item.id: found.detail for item in items if not (found := grade(item, item.answer)).correct}
        print(f"{name}: {len(items) - len(failed)} of {len(items)} reference solutions pass", failed or "")


def cruxeval(data: Path) -> None:
    items = {item.id: item for item in read_items(data / "cruxeval/cruxeval.jsonl")}
    for path in sorted(data.glob("cruxeval/results/*_output.json")):
        stored = json.loads(path.read_bytes())
        ours = fmean(
            fmean(bool(grade(items[name], f"Answer: {answer}").correct) for answer in answers)
            for name, answers in stored["raw_generations"].items()
        )
        theirs = fmean(map(fmean, stored["raw_scored_generations"].values()))
        print(f"CRUXEval {path.stem}: {100 * ours:.2f}, stored {100 * theirs:.2f}")


def sql(data: Path) -> None:
    items, counts = read_items(data / "text-to-sql/questions.jsonl"), Counter[str]()
    for item in items:
        connection = sqlite3.connect(":memory:")
        connection.executescript(Path(item.database or "").read_text("utf-8"))
        golds = [item.answer, *(item.aliases or ())]
        results = [connection.execute(gold).fetchall() for gold in golds]
        counts["questions whose gold queries all pass"] += all(grade(item, gold).correct for gold in golds)
        for old, new in MUTATIONS.items():
            for found in re.finditer(re.escape(old), item.answer):
                mutant = item.answer[: found.start()] + new + item.answer[found.end() :]
                try:
                    rows = connection.execute(mutant).fetchall()
                except sqlite3.Error:
                    continue
                reordered = any(Counter(rows) == Counter(result) for result in results)
                sort = "the same result" if rows in results else "another order" if reordered else "other rows"
                passed = grade(item, mutant).correct
                counts[f"mutants with {sort} that {'pass' if passed else 'fail'}"] += 1
                if passed and sort != "the same result":
                    print(f"  passes with {sort}: {item.question[:150]!r}")
    print(f"SQL, {len(items)} questions:", dict(counts))


def hardverify(data: Path) -> None:
    path = data / "hardverify-math/HardVerify-Math.json"
    rows = {str(row["id"]): row for row in json.loads(path.read_bytes())}
    items = read_items(path)
    for column in ("fn_output", "tn_output"):
        grades = [grade(item, f"Answer: {rows[item.id][column]}") for item in items]
        passed, open_ = sum(bool(found.correct) for found in grades), sum(found.needs_judge for found in grades)
        print(f"HardVerify {column}: {passed} of {len(items)} pass, {open_} undecided")
        pairs = [(row["ground_truth"].strip().strip("$"), row[column]) for row in rows.values()]
        same_text = sum(key.replace(" ", "") == answer.replace(" ", "") for key, answer in pairs)
        alone = sum(verify(parse(f"${key}$"), parse(f"${answer}$")) for key, answer in pairs)
        print(f"  by comparing the text: {same_text}; by Math-Verify alone: {alone}")


def math(data: Path) -> None:
    items: dict[str, Item] = {item.id: item for item in read_items(data / "math-level5/problems.jsonl")}
    marks, tiers = defaultdict(list), Counter()
    for row in rows_of(data / "math-level5/replies.jsonl.gz"):
        found = grade(items[str(row["id"])], row["reply"])
        marks[row["model"]].append(bool(found.correct))
        tiers[found.tier] += 1
    for model, own in marks.items():
        print(f"MATH level 5 {model}: {100 * fmean(own):.2f}")
    print("  tiers:", dict(tiers))


def main() -> None:
    parts = {part.__name__: part for part in (humaneval, references, cruxeval, sql, hardverify, math)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](arguments.data)


if __name__ == "__main__":
    main()
