"""Exports that are data alone."""

import csv
import io
from collections.abc import Sequence

import yaml

from ...schemas.items import Item
from ..cells import protect_cell
from .about import About, Files, as_cell, card, json_lines, rows_of

_PARQUET = "data/test-00000-of-00001.parquet"
_USE = """```python
from datasets import load_dataset

items = load_dataset("PATH/TO/THIS/FOLDER", split="test")
```

`answer` is the key; for a `choice` item it is the letter of one of the `choices`, from A. Show any `context` before
the `question`. An item with a `rubric` needs a judge. `metadata` is JSON text."""


def jsonl_files(items: Sequence[Item], about: About) -> Files:
    return {"items.jsonl": json_lines(rows_of(items, about))}


def csv_files(items: Sequence[Item], about: About) -> Files:
    rows = rows_of(items, about)
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(rows[0])
    # Every cell is quoted, so that a spreadsheet that also splits at semicolons or tabs keeps it whole.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerows([protect_cell(as_cell(value) or "") for value in row.values()] for row in rows)
    text = out.getvalue()
    # Excel takes a file without the mark for the system's legacy encoding.
    return {"items.csv": text.encode("utf-8" if text.isascii() else "utf-8-sig")}


def hf_files(items: Sequence[Item], about: About) -> Files:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = rows_of(items, about)
    typed = {"choices": pa.list_(pa.string()), "aliases": pa.list_(pa.string()), "tolerance": pa.float64()}
    columns = {
        name: pa.array(
            [row[name] if name in typed else as_cell(row[name]) for row in rows], typed.get(name, pa.string())
        )
        for name in rows[0]
    }
    out = io.BytesIO()
    pq.write_table(pa.table(columns), out)
    header = {
        "pretty_name": " ".join(about.name.split()),
        "task_categories": ["question-answering"],
        "tags": ["benchmark", "benchwright"],
        "configs": [{"config_name": "default", "data_files": [{"split": "test", "path": _PARQUET}]}],
    }
    readme = f"---\n{yaml.safe_dump(header, sort_keys=False)}---\n\n{card(items, about, _USE)}"
    return {_PARQUET: out.getvalue(), "README.md": readme.encode()}
