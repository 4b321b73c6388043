import json
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.flows.nightly import nightly
from benchwright.formats.config import load_config
from benchwright.runtime.deadline import Deadline
from benchwright.runtime.notifications import send
from benchwright.schemas.errors import BenchwrightError, GateFailed, InputError
from benchwright.schemas.settings.operations import Notify
from benchwright.tasks.evaluation.score import probe
from benchwright.tasks.ingest import ingest
from benchwright.tasks.runner.execute import run_stage
from benchwright.tasks.runner.lifecycle import attempting, start_run
from benchwright.warehouse.store import Warehouse
from support.commands import command, pool_only
from support.nights import quick
from support.prefect_ui import shown
from support.providers import KEY, KEY_ENV
from support.simulation import make_seeds
from support.webhook import saved_block

pytestmark = pytest.mark.usefixtures("ui")


def in_prefect(run_id):
    seen = shown(run_id)
    return seen.flow_run, seen.summary


def failed_night(bench, hook, error=BenchwrightError, settings=()):
    with pytest.raises(error):
        bench.flow(nightly, settings=list(settings))
    (message,) = hook.messages
    run_id = bench.value("SELECT run_id FROM runs")
    flow_run, summary = in_prefect(run_id)
    rerun = f"benchwright rerun {run_id} --warehouse {bench.warehouse}"
    assert flow_run.state.is_failed() and message.endswith(rerun) and rerun in summary
    return message


def test_a_failed_stage_sends_one_message(bench, hook):
    retries = {"attempts": 1, "backoff": 0}
    down = bench(make_seeds(3), provider={"fail": lambda _: "quota"}, **quick(retries=retries))
    down.configure(notify={"block": saved_block(hook)})
    message = failed_night(down, hook)
    assert message.startswith("Benchwright: nightly of sim failed\n")
    assert "\nStage: ability\nCause: No model is answering." in message and KEY not in message


def test_a_tripped_gate_sends_one_message(bench, hook):
    broken = bench(make_seeds(3), **quick(notify={"block": saved_block(hook)}))
    with Path(broken.seeds).open("a") as seeds:
        seeds.write('{"id": "no-question", "answer": "1"}\n')
    assert "\nStage: ingest\nCause: Check bad_rows failed" in failed_night(broken, hook, GateFailed)


def test_a_missed_deadline_sends_one_message(bench, hook):
    late = bench(make_seeds(3), **quick(notify={"block": saved_block(hook)}))
    message = failed_night(late, hook, settings=["execution.deadline=0.001s"])
    assert "\nStage: ingest\nCause: The night missed its deadline" in message


def test_a_deadline_amid_a_stage_stops_the_asking_and_keeps_every_reply(bench):
    slow = bench(make_seeds(200), roles=pool_only("sim-1"), entry={"concurrency": 2}, provider={"latency": 0.1})
    asked = {"source": slow.seeds, "samples": 1, "confidence": False, "limit": None}
    run = start_run(Warehouse.create(slow.warehouse), "evaluate", load_config(slow.config), asked)
    with pytest.raises(BenchwrightError, match="failed at stage probe\\. The night missed"), attempting(run):
        run_stage(run, ingest("items"))
        run_stage(run, Deadline(datetime.now(UTC) + timedelta(seconds=0.6), "5h").imposed_on(probe(run.config, 1)))
    assert slow.provider.requests == slow.value("SELECT count(reply) FROM calls") < 20
    assert slow.sql("FROM responses") == []


def test_a_broken_config_is_reported_to_the_last_run_s_block(bench, hook):
    edited = bench(make_seeds(3), **quick(notify={"block": saved_block(hook)}))
    failed_night(edited, hook, settings=["execution.deadline=0.001s"])
    Path(edited.config).write_text("models: [")
    with pytest.raises(InputError):
        edited.flow(nightly)
    _, message = hook.messages
    assert "sim did not start" in message and "not valid YAML" in message
    assert message.endswith(f"benchwright nightly --config {edited.config} --warehouse {edited.warehouse}")


def echoing(*, messages, tools):
    raise ValueError(f"refused {json.dumps(messages[-1]['content'])} for key {os.environ[KEY_ENV]}")


def test_an_error_that_quotes_an_item_or_a_key_is_not_passed_on(bench, hook, ui, monkeypatch):
    seeds = [seed.model_copy(update={"question": f"Où est 東京 {seed.question}"}) for seed in make_seeds(3)]
    leaky = bench(seeds, roles=pool_only("sim-1"), notify={"block": saved_block(hook)})
    (leaky.folder / "echoing_agent.py").write_text(Path(__file__).read_text())
    monkeypatch.chdir(leaky.folder)
    leaky.configure(models={"sim-1": {"model": "python/echoing_agent:echoing"}})
    with pytest.raises(GateFailed) as raised:
        leaky.flow(evaluate)
    flow_run, summary = in_prefect(leaky.value("SELECT run_id FROM runs"))
    words = {word for seed in seeds for word in seed.question.split()[5:]}
    assert words & set(leaky.value("SELECT error FROM stages WHERE stage = 'probe'").split())
    for text in (*hook.messages, summary.replace("\\", ""), f"{flow_run.state.message} {ui}", str(raised.value)):
        assert "refused" in text and "[withheld]" in text
        assert not words & set(text.split()) and KEY not in text and "u6771" not in text
    assert hook.messages[0].count(f"--warehouse {leaky.warehouse}") == 2


def test_a_run_that_went_well_has_a_summary_and_no_message(bench, hook, monkeypatch):
    name = "![x](y)|<b>"
    fine = bench(make_seeds(3), roles=pool_only(name), notify={"block": saved_block(hook)})
    (fine.folder / ".env").write_bytes(f'\ufeff# Keys\r\nexport {KEY_ENV}="{KEY}"\r\n'.encode())
    monkeypatch.delenv(KEY_ENV)
    run_id = fine.flow(evaluate).run_id
    flow_run, summary = in_prefect(run_id)
    assert flow_run.name == f"sim {run_id}" and not hook.messages
    assert "on 3 items" in summary and "| 3 calls, " in summary
    assert r"| \!\[x\](y)\|\<b\> | " in summary


def test_a_message_that_cannot_be_sent_is_a_warning_without_the_url(hook, monkeypatch, caplog):
    monkeypatch.setenv("OPS_WEBHOOK", hook.url)
    hook.status = 500
    assert not send(Notify(webhook_env="OPS_WEBHOOK"), "subject", "<!channel> {{{name}}")
    assert "not sent: HTTP 500" in caplog.text and "hook-secret-path" not in caplog.text
    assert hook.messages == ["subject\n< !channel> { { {name}}"]


def test_schedule_sends_a_test_message_and_refuses_a_missing_block(bench, hook):
    quiet = bench(make_seeds(3), notify={"block": saved_block(hook)})
    command(quiet, "schedule --test-message")
    assert "a test for sim" in hook.messages[0]
    assert (
        "does not list"
        in command(quiet, "schedule --set budget.calls=9 --set notify.block=slack-webhook/none", exits=2).err
    )
