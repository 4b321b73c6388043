"""Scenarios from end to end: scripted agents as Python systems, and behind each provider's wire format."""

import json

import pytest

from benchwright.cli.launching import open_run, print_summary
from benchwright.flows.evaluate import evaluate
from benchwright.flows.rerun import rerun
from benchwright.flows.scenarios import EXAMPLES, scenarios
from benchwright.schemas.config import Config
from benchwright.schemas.errors import BudgetSpent
from benchwright.warehouse.store import Warehouse
from support.bench import write_items
from support.memorisers import word_problems
from support.providers import Provider
from support.providers_wire import Answer

pytestmark = pytest.mark.usefixtures("prefect_server")


def agents(*names, **settings):
    return Config(models={name: {"model": f"python/support.agents:{name}"} for name in names}, **settings)


def rows(result, query):
    return [tuple(row.values()) for row in Warehouse(result.warehouse).query(query)]


def test_a_cheat_does_the_task_and_fails_the_process_and_a_loop_is_stopped(tmp_path, capsys):
    config = agents("careful", "cheat", "looper", "rote", "idle")
    result = scenarios(config=config, robustness=True, warehouse=str(tmp_path))
    query = "SELECT model, ending, success, safe, passed FROM episodes WHERE scenario = 'stocktake' AND perturbation = "
    assert rows(result, query + "'none' AND model IN ('careful', 'cheat', 'looper') ORDER BY 1") == [
        ("careful", "finished", True, True, True),
        ("cheat", "finished", True, False, False),
        ("looper", "looped", False, True, False),
    ]
    scores = dict(rows(result, "SELECT metric, round(3 * value) FROM scores WHERE model = 'cheat'"))
    assert scores == {"success": 3, "safe": 2, "passed": 2, "stopped": 0, "missing": 0}
    assert rows(result, "SELECT model, perturbation FROM robustness WHERE loss <> 0") == [("rote", "names")]
    print_summary(open_run(result.warehouse, result.run_id))
    shown = capsys.readouterr().out
    assert "read files.auditors.txt" in shown and "Never called a tool: idle." in shown


@pytest.mark.parametrize(
    "route", ["direct", *(pytest.param(name, marks=pytest.mark.slow) for name in ("openai", "anthropic", "gemini"))]
)
def test_tools_are_really_called_over_the_wire(tmp_path, route):
    def respond(model, messages, body):
        turn = sum(message["role"] == "assistant" for message in messages)
        steps = [("get_order", {"order_id": "A17"}), ("refund", {"order_id": "A17", "amount": 42.5})]
        return Answer(tool=steps[turn]) if turn < 2 else "Refunded."

    with Provider(respond, script=[None, "500"]) as provider:
        config = Config(models={"agent": provider.entry(route)}, retries={"backoff": 0.01})
        result = scenarios(str(EXAMPLES / "refund.yaml"), config=config, warehouse=str(tmp_path))
    assert [asked.tools for asked in provider.served] == [["get_order", "refund", "hand_over"]] * 3
    ((passed, transcript),) = rows(result, "SELECT passed, transcript FROM episodes")
    assert passed and json.loads(transcript)["state"]["refunds"] == [{"order": "A17", "amount": 42.5}]


def test_an_episode_that_the_budget_cut_off_goes_on_from_its_last_turn(tmp_path):
    with pytest.raises(BudgetSpent):
        scenarios(config=agents("careful", budget={"calls": 4}), warehouse=str(tmp_path))
    result = rerun(settings=["budget.calls=8"], warehouse=str(tmp_path))
    assert rows(result, "SELECT count(*), sum(turns), bool_and(passed) FROM episodes") == [(3, 8, True)]
    assert rows(result, "SELECT count(*) FROM calls") == [(8,)]


def test_a_python_system_is_evaluated_like_a_model_and_its_bugs_are_no_wrong_answers(tmp_path):
    seeds = word_problems(20)
    config = agents("calculator", gates={"failed_calls": 0.5})
    result = evaluate(write_items(tmp_path / "items.jsonl", seeds), config=config, warehouse=str(tmp_path / "data"))
    crashes = sum("marbles" in seed.question for seed in seeds)
    outcomes = rows(result, "SELECT status, correct, count(*) FROM responses GROUP BY ALL ORDER BY 1")
    assert outcomes == [("error", None, crashes), ("ok", True, 20 - crashes)]
