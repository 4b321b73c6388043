"""A query is graded by its result, and can change nothing."""

import json
import sqlite3
import subprocess
import sys

import duckdb
import pytest

from benchwright import grade, read_items
from benchwright.formats.exports import About, export
from benchwright.scoring import queries

DUMP = "CREATE TABLE pet (name TEXT, age INT); INSERT INTO pet VALUES ('a', 1), ('b', 5), ('c', 5), ('d', 9);"
OLD = "SELECT name, age FROM pet WHERE age > 1"


@pytest.fixture(params=["pets.sql", "pets.sqlite", "pets.duckdb"])
def ask(request, tmp_path):
    path = tmp_path / request.param
    if path.suffix == ".sql":
        path.write_text(DUMP)
    else:
        connection = (sqlite3 if path.suffix == ".sqlite" else duckdb).connect(str(path))
        getattr(connection, "executescript", connection.execute)(DUMP)
        connection.close()

    def ask(question, *gold):
        (tmp_path / "items.jsonl").write_text(json.dumps({"db": "pets", "question": question, "gold": gold}))
        return read_items(tmp_path / "items.jsonl")[0]

    return ask


def marks(item, *replies):
    return [grade(item, reply).correct for reply in replies]


def test_results_are_compared_and_order_counts_only_where_it_is_asked(ask):
    item = ask(
        "Which pets are over 1?", f"{OLD} ORDER BY age", "SELECT name FROM pet WHERE age > 1", f"{OLD} AND age > 99"
    )
    assert item.kind == "sql" and "CREATE TABLE pet" in item.context
    swapped = "Here:\n```sql\nSELECT age * 1.0, name FROM pet WHERE age >= 2 ORDER BY 1 DESC;\n```"
    assert all(marks(item, swapped, "Answer: SELECT name FROM pet WHERE age <> 1", item.aliases[1]))
    assert marks(item, OLD.replace(">", "<"), f"{OLD} UNION ALL {OLD}", "SELECT nothing", "No idea.") == [False] * 4
    item = ask("List the pets over 1, sorted by age.", f"{OLD} ORDER BY age")
    assert marks(item, f"{OLD} ORDER BY age, name DESC", f"{OLD} ORDER BY age DESC") == [True, False]
    for words in ("in any order.", "with their ages. The order of the rows does not matter."):
        assert marks(ask(f"List the pets over 1, {words}", f"{OLD} ORDER BY age"), f"{OLD} ORDER BY age DESC") == [True]


def test_a_query_may_use_table_functions(ask):
    query = "SELECT name, age FROM pet WHERE age IN (SELECT CAST(value AS INT) FROM json_each('[5, 9]'))"
    assert marks(ask("Which pets are over 1?", OLD), query) == [True]


def test_a_query_cannot_write_read_files_or_run_for_ever(ask, tmp_path, monkeypatch):
    item = ask("Which pets are over 1?", OLD)
    monkeypatch.setattr(queries, "SECONDS", 0.05)
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x FROM n) SELECT count(*) FROM n"
    others = [f"ATTACH '{tmp_path}/new.db' AS n", f"SELECT * FROM read_text('{tmp_path}/items.jsonl')"]
    others += [f"VACUUM INTO '{tmp_path}/new.db'", "PRAGMA query_only = false", "DELETE FROM pet RETURNING name, age"]
    for query in ("DELETE FROM pet", f"{OLD}; DELETE FROM pet", endless, *others):
        found = grade(item, f"```sql\n{query}\n```")
        assert found.correct is False and found.detail != "its result differs"
    monkeypatch.undo()
    assert len(queries.run_query(item.database, "SELECT * FROM pet").rows) == 4 and not (tmp_path / "new.db").exists()


def test_an_export_carries_its_database_and_a_lost_one_is_a_missing_result(ask, tmp_path):
    item = ask("Which pets are over 1?", OLD)
    export([item], "inspect", tmp_path / "out", About(name="pets", messages=lambda item: []))
    next(tmp_path.glob("pets.*")).unlink()
    assert grade(item, OLD).correct is None and str(tmp_path) not in (tmp_path / "out/items.jsonl").read_text()
    assert grade(read_items(tmp_path / "out/items.jsonl")[0], OLD).correct
    code = "import json, benchwright_grading as g; item = g.item_of(json.load(open('items.jsonl')));"
    code += "print(g.grade(item, item.answer).correct)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "out", text=True) == "True\n"
