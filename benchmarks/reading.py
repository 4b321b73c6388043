"""How long `benchwright items` takes on 100,000 rows in each format, from start to exit."""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter


def made_rows(count: int, shape: str) -> list[dict[str, str]]:
    """Word problems of GSM8K's length with worked solutions, or the same questions with four options."""
    rows = []
    for n in range(count):
        row = {"question": f"Shop {n} sells {n % 97} crates a day. " + "Each crate holds a dozen ripe pears. " * 5}
        if shape == "numeric":
            row["answer"] = "The crates hold <<12*9=108>>108 pears in all.\n" * 5 + f"#### {n * 12:,}"
        else:
            row |= {letter: f"about {n + ord(letter)} pears" for letter in "ABCD"} | {"answer": "ABCD"[n % 4]}
        rows.append(row | {"topic": f"topic {n % 50}"})
    return rows


def saved(rows: list[dict[str, str]], stem: Path) -> Iterator[Path]:
    for suffix, text in ((".jsonl", "\n".join(map(json.dumps, rows))), (".json", json.dumps(rows))):
        stem.with_suffix(suffix).write_text(text)
        yield stem.with_suffix(suffix)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    for suffix, delimiter in ((".csv", ","), (".tsv", "\t")):
        with stem.with_suffix(suffix).open("w", newline="") as file:
            csv.writer(file, delimiter=delimiter).writerows(cells)
        yield stem.with_suffix(suffix)
    pq.write_table(pa.Table.from_pylist(rows), stem.with_suffix(".parquet"))
    yield stem.with_suffix(".parquet")
    with xlsxwriter.Workbook(stem.with_suffix(".xlsx"), {"strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(cells):
            sheet.write_row(number, 0, row)
    yield stem.with_suffix(".xlsx")


def measure(path: Path, count: int) -> str:
    printed = path.with_suffix(".out")
    with printed.open("wb") as out:
        start = time.perf_counter()
        command = [sys.executable, "-m", "benchwright", "items", path]
        child = subprocess.Popen(command, stdout=out, stderr=subprocess.DEVNULL, cwd=path.parent)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    assert status == 0 and printed.read_bytes().count(b"\n") == count
    return f"{path.name:16}{seconds:5.1f} s {usage.ru_utime + usage.ru_stime:5.1f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    count = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        for shape in ("numeric", "choice"):
            for path in saved(made_rows(count, shape), Path(folder, shape)):
                print(measure(path, count), flush=True)


if __name__ == "__main__":
    main()
