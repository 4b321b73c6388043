"""The recipes of docs/sql.md, as written. BENCHWRIGHT_TEST_RECIPES names an environment with the group `recipes`."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import chdir
from pathlib import Path

import duckdb
import pytest

from benchwright.warehouse.store import Warehouse
from benchwright.warehouse.views import views
from support.documented import recipe
from support.stored import unpack_format_1

TOOLS = Path(os.environ.get("BENCHWRIGHT_TEST_RECIPES", ""), "bin")
outside_tools = pytest.mark.skipif("BENCHWRIGHT_TEST_RECIPES" not in os.environ, reason="see .ci/run")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return Warehouse(unpack_format_1(tmp_path_factory.mktemp("recipes")) / "benchwright-data")


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("title", ["DuckDB", "Polars and pandas"])
def test_a_python_recipe_prints_every_model(store, title, capsys):
    with chdir(store.root.parent):
        exec(recipe(title)[0], {})
    printed = capsys.readouterr().out
    assert all(f"sim-{number}" in printed for number in range(1, 6))


@pytest.mark.slow
@outside_tools
def test_dbt_builds_its_model_and_reads_every_view_as_sql_does(store):
    project = store.root.parent
    (project / "models").mkdir()
    for block in recipe("dbt"):
        (project / block.split()[1]).write_text(block)
    for view in views():
        (project / f"models/own_{view.name}.sql").write_text(f'select * from benchwright.main."{view.name}"')
    run(TOOLS / "dbt", "build", cwd=project, env=os.environ | {"DO_NOT_TRACK": "1"})
    with duckdb.connect(project / "analytics.duckdb") as built:

        def rows(table):
            return built.sql(f"FROM {table} ORDER BY ALL").to_arrow_table().to_pylist()

        query = "SELECT benchmark, version, model, value AS accuracy FROM scores JOIN releases USING (run_id) "
        reported = store.query(query + "WHERE item_set = 'release' AND metric = 'accuracy' AND n > 0 ORDER BY ALL")
        assert rows("accuracy") == [pytest.approx(row) for row in reported]
        for view in views():
            assert rows(f"own_{view.name}") == store.query(f'FROM "{view.name}" ORDER BY ALL'), view.name


@pytest.fixture
def postgres():
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        options = {"cwd": folder} | ({"user": "nobody"} if os.geteuid() == 0 else {})  # It refuses to run as root.
        shutil.chown(folder, options.get("user", os.geteuid()))
        run(programs / "initdb", "-D", "data", "-U", "test", "-A", "trust", "-E", "UTF8", "--no-sync", **options)
        control = [programs / "pg_ctl", "-D", "data", "-l", "log"]
        run(*control, "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start", **options)
        try:
            yield f"postgresql://test@127.0.0.1:{port}/postgres", programs / "psql"
        finally:
            run(*control, "-m", "immediate", "stop", **options)


@pytest.mark.slow
@outside_tools
def test_postgresql_gets_the_rows_with_their_types_also_the_second_time(store, postgres):
    url, psql = postgres
    for _ in range(2):
        run(
            TOOLS / "python", "-c", *recipe("PostgreSQL"), cwd=store.root.parent, env=os.environ | {"DATABASE_URL": url}
        )
    for query in (
        "SELECT id, question, answer, choices, panel, private FROM current_items ORDER BY id",
        "SELECT version, model, avg(correct) AS accuracy FROM release_results GROUP BY 1, 2 ORDER BY 1, 2",
    ):
        assert json.loads(run(psql, url, "-XAtc", f"SELECT json_agg(q) FROM ({query}) AS q")) == store.query(query)
