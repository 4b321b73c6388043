"""`import traces` from end to end."""

import csv
import json

import pytest

from benchwright.cli.launching import open_run, print_summary
from benchwright.flows.scenarios import scenarios
from benchwright.flows.traces import import_traces
from benchwright.formats.items import read_items
from benchwright.schemas.config import Config
from benchwright.schemas.errors import InputError
from benchwright.tasks.exporting import export_run
from benchwright.tasks.traces.review import reviewed_seeds, sheet_path

pytestmark = pytest.mark.usefixtures("prefect_server")

FAILED = ["=2+3, in words?", "What is the fee?", "Why was I charged twice?", "Who is Ann Lee of 4 Mill Road?"]


def imported(tmp_path, config=None):
    traces = [
        {
            "model": "shop-v2" if n % 2 else "old",
            "time": f"2026-03-{1 + n // 4:02}",
            "input": f"Hello {n}",
            "defect": False,
        }
        for n in range(32)
    ]
    for trace, question in zip(traces[1::2], FAILED, strict=False):
        trace |= {"input": question, "output": "A private reply", "defect": True, "correction": "12"}
    (tmp_path / "traces.jsonl").write_text("\n".join(map(json.dumps, traces)))
    result = import_traces(str(tmp_path / "traces.jsonl"), config=config, warehouse=str(tmp_path / "data"))
    return open_run(result.warehouse, result.run_id)


def fill_in(run, cells, delimiter=","):
    with sheet_path(run).open(encoding="utf-8-sig", newline="") as file:
        rows = [row | cells.get(row["question"], {}) for row in csv.DictReader(file)]
    with sheet_path(run).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def test_rates_stand_beside_the_latest_score(tmp_path, capsys):
    for agent in ("careful", "cheat"):
        models = {"agent": {"model": f"python/support.agents:{agent}"}}
        config = Config(models=models, read={"columns": {"question": "q"}}, portfolio={"systems": {"shop-v2": "agent"}})
        scenarios(config=config, warehouse=str(tmp_path / "data"))
    run = imported(tmp_path, config)
    rates = run.warehouse.query(
        "SELECT period, rate, n FROM trace_rates WHERE system = 'shop-v2' AND signal = 'defect'"
    )
    assert {tuple(row.values()) for row in rates} == {("2026-W09", 1, 2), ("2026-W10", 2 / 14, 14), ("all", 0.25, 16)}
    assert run.warehouse.query("SELECT system, score FROM trace_scores") == [{"system": "shop-v2", "score": 2 / 3}]
    print_summary(run)
    shown = capsys.readouterr().out
    assert "No benchmark score: 'old'" in shown and "Seeds awaiting review: 4" in shown


def test_only_what_a_person_has_keyed_becomes_a_seed(tmp_path):
    run = imported(tmp_path)
    with pytest.raises(InputError, match="No seed has been given a key"):
        reviewed_seeds(run)
    keys = {"'" + FAILED[0]: {"answer": "five"}, FAILED[1]: {"answer": "12,5"}, FAILED[2]: {"rubric": "Apologises."}}
    fill_in(run, keys, ";")
    export_run(run, "jsonl", tmp_path / "seeds")
    assert {(item.question, item.answer, item.kind) for item in read_items(tmp_path / "seeds").items} == {
        (FAILED[0], "five", "text"),
        (FAILED[1], "12.5", "numeric"),
        (FAILED[2], "", "text"),
    }
    assert not any(
        word in file.read_text() for file in (tmp_path / "seeds").iterdir() for word in ("private", "Mill Road")
    )


def test_a_keyed_row_that_cannot_be_read_is_not_dropped(tmp_path):
    run = imported(tmp_path)
    fill_in(run, {FAILED[0]: {}, FAILED[1]: {"answer": "12", "question": ""}, FAILED[2]: {"answer": "a slip"}})
    with pytest.raises(InputError, match=r"line \d.*Fix that row"):
        reviewed_seeds(run)
