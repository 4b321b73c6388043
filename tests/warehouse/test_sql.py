import csv
import io
import json
import subprocess
import sys
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest

from benchwright.warehouse.reference import reference
from benchwright.warehouse.store import Warehouse
from support.commands import command
from support.documented import DOCS
from support.stored import commit, item, write

TEXT = '=1+1 "a,b"\r[red]東京\x1b[2J'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sql")
    store = Warehouse.create(folder / "benchwright-data")
    commit(store, "r", write(store, "r", [item("a", TEXT)]))
    return SimpleNamespace(folder=folder)


def test_json_is_one_strict_array(project):
    query = "select 1 a, 2 a, 3 a_1, 1.5::decimal d, ['nan'::double] l, {x: 'inf'::double} s, date '2026-01-02' t"
    assert json.loads(command(project, f'sql "{query}" --format json').out) == [
        {"a": 1, "a_2": 2, "a_1": 3, "d": 1.5, "l": [None], "s": {"x": None}, "t": "2026-01-02"}
    ]
    assert json.loads(command(project, "sql '-- none\nfrom scores' --format JSON").out) == []
    assert json.loads(command(project, "sql 'select question from ITEMS' --format json").out) == [{"question": TEXT}]


def test_csv_keeps_text_whole_and_inert(project):
    printed = command(project, "sql \"select question, -1 n, ['x'] l, true b, null z from items\" --format csv").out
    rows = list(csv.reader(io.StringIO(printed, newline="")))
    assert rows == [["question", "n", "l", "b", "z"], [f"'{TEXT}", "-1", '["x"]', "true", ""]]


def test_parquet_keeps_types_and_text_and_a_failed_query_leaves_the_old_file(project):
    query = "select question, ['x'] l, range n, 1 n from items, range(20000)"
    command(project, f'sql "{query}" --out rows.parquet')
    late = "select if(range < 900000, range, error('late')) from range(1000000)"
    assert "late" in command(project, f'sql "{late}" --out rows.parquet', exits=2).err
    rows = pq.read_table(project.folder / "rows.parquet").to_pylist()
    assert len(rows) == 20000 and rows[0] == {"question": TEXT, "l": ["x"], "n": 0, "n_1": 1}


def test_a_result_of_many_batches_is_whole(project):
    assert len(json.loads(command(project, "sql 'from range(5000)' --format json").out)) == 5000
    command(project, "sql 'from range(5000)' --out rows.csv")
    assert (project.folder / "rows.csv").read_text().split() == ["range", *map(str, range(5000))]


def test_a_table_shows_text_as_text_and_says_what_it_left_out(project):
    printed = command(project, "sql 'select question, 0.1::double + 0.2 from items, range(1001)'")
    assert printed.out.count("[red]東京") == 1000 and "\x1b" not in printed.out and "0.300" not in printed.out
    assert "first 1,000 rows" in printed.err


def test_show_tables_lists_the_views_and_nothing_else(project):
    names = {row["name"] for row in json.loads(command(project, "sql 'show tables' --format json").out)}
    assert {"calls", "current_items", "releases"} <= names and "commits" not in names


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("'selec 1'", "syntax error"),
        ("'from relases'", "lists the views"),
        ("'select nope from items'", "nope"),
        ("'/* nothing */'", "empty"),
        ("'select question::int from items'", "Conversion Error"),
        ("'select 1' --out rows.xlsx", "Parquet, CSV or JSON"),
        ("'select 1' --out benchwright-data/items/mine.parquet", "inside the warehouse"),
        ("'select 1' --out benchwright-data/format.json", "inside the warehouse"),
        ("'select 1' --warehouse nowhere", "no warehouse at"),
    ],
)
def test_a_bad_query_exits_2_with_its_cause(project, words, cause):
    error = command(project, f"sql {words}", exits=2).err
    assert cause in error and "\x1b" not in error


@pytest.mark.parametrize("words", [["--help"], ["sql", "-", "--format", "csv"]])
def test_sql_and_help_load_no_heavy_library(project, words):
    line = [sys.executable, "-X", "importtime", "-m", "benchwright", *words]
    done = subprocess.run(
        line, cwd=project.folder, input="\ufeffselect id\r\nfrom items;".encode(), capture_output=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert done.returncode == 0 and done.stdout.startswith(b"Usage" if len(words) == 1 else b"id\na\n")
    assert "typer" in loaded and not loaded & {"prefect", "litellm", "great_expectations", "pandas", "pyarrow", "scipy"}


def test_the_table_reference_is_current():
    stale = "Run: python -m benchwright.warehouse.reference > docs/tables.md"
    assert ((DOCS / "tables.md").read_text("utf-8") == reference()) is True, stale
