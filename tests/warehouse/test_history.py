"""The documented queries and `prune`, on two simulated nights."""

import json
import shlex
import shutil
from collections import Counter
from copy import copy

import duckdb
import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.schemas.tables.calls import CallRow
from benchwright.schemas.tables.registry import tables
from benchwright.warehouse.store import Warehouse
from support.bench import Bench
from support.commands import command
from support.documented import QUERIES
from support.nights import MODELS, night, quick
from support.providers import Provider
from support.simulation import World, make_seeds
from support.stored import repeated_keys

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def history(prefect_server, tmp_path_factory):
    """On the second night, the exported items of the first are replaced."""
    seeds, settings = make_seeds(12), quick(world={"ill_posed": 0.2})
    with Provider(World(seeds, **settings.pop("world")).respond) as provider:
        price = {"price": {"input": 100, "output": 400}}
        expect = [{"type": "expect_table_row_count_to_equal", "kwargs": {"value": 0}}]
        settings["expectations"] = {"never_met": {"table": "nights", "expect": expect, "on_failure": "warn"}}
        made = Bench(tmp_path_factory.mktemp("history"), provider, seeds, entry=price, **settings)
        night(made)
        made.first_calls = len(provider.served)
        command(made, "export latest --format jsonl --out exported")
        night(made)
        yield made


@pytest.fixture
def spare(history, tmp_path):
    made = copy(history)
    made.folder = shutil.copytree(history.folder, tmp_path / "spare")
    made.warehouse = str(made.folder / "benchwright-data")
    return made


def total(rows, column):
    return sum(row[column] for row in rows)


def dollars(made):
    return (100 * made.provider.input_tokens + 400 * made.provider.output_tokens) / 1e6


def last_calls(made):
    return made.provider.served[made.first_calls :]


def reported(made):
    query = "SELECT model, value FROM scores JOIN releases USING (run_id) WHERE version = 2 AND item_set = 'release'"
    return pytest.approx({r["model"]: r["value"] for r in made.sql(f"{query} AND metric = 'accuracy' AND n > 0")})


def checked(made, name):
    query = "SELECT arg_max(observed, position) AS last FROM checks JOIN stages USING (run_id, stage, batch)"
    return pytest.approx([r["last"] for r in made.sql(f"{query} WHERE name = ? GROUP BY run_id ORDER BY run_id", name)])


EXPECTED = {
    "What did each night cost, in all and for each item?": lambda rows, made: (
        [r["night"] for r in rows] == [1, 2]
        and sum(r["new_items"] * r["usd_per_new_item"] for r in rows) == pytest.approx(dollars(made))
    ),
    "Which stages cost the most?": lambda rows, made: (
        total(rows, "usd") == pytest.approx(dollars(made)) and "generate" in {r["step"] for r in rows}
    ),
    "What is each model's accuracy on the current release?": lambda rows, made: (
        {r["model"]: r["accuracy"] for r in rows} == reported(made)
    ),
    "What is it for each value of a seed's column?": lambda rows, made: (
        {r["model"]: r["accuracy"] for r in rows} == reported(made)
    ),
    "How many of the generator's questions are invalid, and how many commitments dishonest?": lambda rows, made: (
        [r["invalid_rate"] for r in rows] == checked(made, "invalid_questions")
    ),
    "Which checks have failed?": lambda rows, _: "never_met.1" in {r["name"] for r in rows},
    "What entered and left the current release, and why?": lambda rows, _: (
        {("entered", "exposed"), ("left", "exposed")} <= {(r["change"], r["reason"]) for r in rows}
    ),
    "Where did each current item come from?": lambda rows, made: (
        {r["item"] for r in rows} == {r["id"] for r in made.release()}
        and {r["first_version"] for r in rows if r["steps_back"]} == {1}
    ),
    "How has each model moved, apart from the benchmark's hardening?": lambda rows, _: (
        Counter(r["model"] for r in rows) == dict.fromkeys(MODELS, 2)
    ),
    "What does each model cost a month?": lambda rows, made: (
        total(rows, "usd") == pytest.approx(dollars(made)) and total(rows, "calls") == len(made.provider.served)
    ),
    "What is in the live release, and how was each key established?": lambda rows, made: (
        all(r["route"] for r in rows)
        and [r["id"] for r in rows] == [r["id"] for r in made.release() if not r["private"]]
    ),
    "Which models were slow or failing in the last run?": lambda rows, made: (
        {r["model"]: r["calls"] for r in rows} == Counter(asked.model for asked in last_calls(made))
    ),
    "Where did its time go?": lambda rows, made: total(rows, "calls") == len(last_calls(made)),
    "Why were its candidates rejected?": lambda rows, _: {"ill_posed"} & {r["reason"] for r in rows},
}


@pytest.mark.parametrize("title", QUERIES | EXPECTED)
def test_each_documented_query_answers_its_question(history, title):
    rows = json.loads(command(history, f"sql {shlex.quote(QUERIES[title])} --format json").out)
    assert rows and EXPECTED[title](rows, history), rows
    with duckdb.connect(f"{history.warehouse}/warehouse.duckdb", read_only=True) as client:
        assert len(client.execute(QUERIES[title]).fetchall()) == len(rows)


def test_every_key_names_one_row(history):
    assert repeated_keys(history.warehouse) == []


def test_the_terminal_and_the_report_give_the_views_figures(history):
    printed = command(history, "rerun latest").out
    command(history, "report latest --out last.html")
    page = (history.folder / "last.html").read_text("utf-8")
    ((invalid, written),) = [
        r.values() for r in history.sql("SELECT invalid, written FROM generator_rates WHERE night = 2")
    ]
    left = history.value("SELECT count(*) FROM release_changes WHERE version = 2 AND change = 'left'")
    for figure in (f"Invalid questions: {invalid} of {written} ", f"and {left} left ("):
        assert figure in printed and figure in page
    (cost,) = history.sql("FROM night_costs WHERE night = 2")
    assert f" {cost['calls']} calls, " in printed and f"{cost['calls']} calls, costing ${cost['usd']:.2f}" in page
    assert f"${cost['usd']:.2f}" in printed


def without_text(made):
    store, text = Warehouse(made.warehouse), {"prompt", "reply", "reasoning", "tool_calls"}
    return {
        (run_id, name): store.arrow(run_id, model, columns=[c for c in model.model_fields if c not in text])
        for run_id in store.run_ids()
        for name, model in tables().items()
    }


def texts(made):
    return made.sql("SELECT count(prompt) + count(reply) AS n FROM calls GROUP BY run_id ORDER BY run_id")


def test_prune_drops_old_text_and_nothing_else(spare):
    kept, whole = without_text(spare), texts(spare)
    assert "No finished run" in command(spare, "prune").out
    assert "Would drop" in command(spare, "prune --older-than 0s --dry-run").out and texts(spare) == whole
    query = "SELECT count(*), round(sum(usd), 6), count(reply) FROM calls"
    with duckdb.connect(f"{spare.warehouse}/warehouse.duckdb", read_only=True) as client:
        calls, usd, _ = client.execute(query).fetchone()
        assert "from 2 runs" in command(spare, "prune --older-than 0s").out
    with duckdb.connect(f"{spare.warehouse}/warehouse.duckdb", read_only=True) as client:
        assert client.execute(query).fetchone() == (calls, usd, 0)
    assert texts(spare) == [{"n": 0}] * 2 and spare.value("SELECT count(reply) FROM responses") == 0
    assert without_text(spare) == kept and spare.value("SELECT count(text) FROM opinions") > 0
    assert "No finished run" in command(spare, "prune --older-than 0s").out
    assert "minutes or months" in command(spare, "prune --older-than 6m", exits=2).err
    assert "with its unit" in command(spare, "prune --older-than 30", exits=2).err


def test_prune_leaves_working_and_unfinished_runs(spare):
    store, whole = Warehouse(spare.warehouse), texts(spare)
    failed, working = store.run_ids()
    store.save_run(failed, store.run(failed).model_copy(update={"status": "failed"}))
    with store.run_lock(working):
        assert "Left 1 run whole" in command(spare, "prune --older-than 0s").out and texts(spare) == whole
        command(spare, "prune --older-than 0s --unfinished")
    assert texts(spare) == [{"n": 0}, whole[1]]


def test_a_pruned_reply_is_bought_again_and_never_replayed_as_empty(spare):
    command(spare, "prune --older-than 0s")
    run_id = spare.flow(evaluate, limit=2).run_id
    assert len(Warehouse(spare.warehouse).read(run_id, CallRow)) == 2 * len(MODELS)
    assert spare.sql("SELECT DISTINCT status FROM responses WHERE run_id = ?", run_id) == [{"status": "ok"}]
    command(spare, f"report {spare.value('SELECT min(run_id) FROM runs')} --out pruned.html")
    assert "sim-1" in (spare.folder / "pruned.html").read_text("utf-8")
