"""How long `read_items` takes on 100,000 rows in each format, in a fresh process."""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

READ = """
import sys, time
start = time.perf_counter()
from benchwright.formats.items import read_items
found = read_items(sys.argv[1])
assert len(found.items) == int(sys.argv[2]) and not found.bad_rows
peak = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{time.perf_counter() - start:5.1f} s {time.process_time():5.1f} s of CPU {peak >> 10:5} MB")
"""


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    count = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        for shape in ("numeric", "choice"):
            for path in saved(made_rows(count, shape), Path(folder, shape)):
                print(f"{path.name:16}", end="", flush=True)
                subprocess.run([sys.executable, "-c", READ, path, str(count)], check=True)


if __name__ == "__main__":
    main()
