"""The time and peak memory of `benchwright import responses`, from start to exit.

Each row has its item, a model and a reply of about 300 characters. The rows come model by model.

Usage: python -m benchmarks.importing [--rows 100000 1000000] [--models 20] [--format jsonl]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchwright.warehouse.store import Warehouse


def made_rows(count: int, models: int) -> Iterator[dict[str, str]]:
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=5)) for _ in range(5000)]
    for row in range(count):
        model, item = divmod(row, count // models)
        answer = 12 * item + (rng.random() < 0.3)
        yield {
            "id": f"q{item}",
            "question": f"A shop sells {item} crates of a dozen pears. How many pears is that?",
            "answer": str(12 * item),
            "model": f"model-{model}",
            "reply": f"{' '.join(rng.choices(words, k=48))}.\nAnswer: {answer}",
        }


def save(rows: Iterator[dict[str, str]], path: Path) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            first = next(rows)
            csv.writer(file).writerows([first, first.values()])
            csv.writer(file).writerows(row.values() for row in rows)


def measure(path: Path) -> str:
    """Set PREFECT_API_URL, or the figures include the start of Prefect's temporary server."""
    start, command = time.monotonic(), [sys.executable, "-m", "benchwright", "import", "responses", path]
    child = subprocess.Popen(command, cwd=path.parent, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    return f"{time.monotonic() - start:.0f} s, {cpu:.0f} s of CPU, {megabytes:,.0f} MB at the peak"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--models", type=int, default=20)
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    asked = parser.parse_args()
    for count in asked.rows:
        with tempfile.TemporaryDirectory() as folder:
            save(made_rows(count, asked.models), path := Path(folder, f"responses.{asked.format}"))
            print(f"{count:,} responses, {path.stat().st_size / 1e6:.0f} MB: {measure(path)}", flush=True)
            graded = Warehouse(Path(folder, "benchwright-data")).query("SELECT count(correct) AS n FROM responses")
            assert graded == [{"n": count}]


if __name__ == "__main__":
    main()
