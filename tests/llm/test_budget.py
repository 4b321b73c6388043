"""Caps, costs and prices."""

import logging
import subprocess
import sys
from pathlib import Path

import pytest

from benchwright.llm.prices import estimate_tokens, rates_of
from benchwright.schemas.calls import Reply
from benchwright.schemas.errors import BudgetSpent
from benchwright.schemas.settings.models import ModelSpec
from support.providers_client import Rig, ledger, question, questions

PRICE = {"input": 100, "output": 400}


@pytest.mark.parametrize(("cap", "value"), [("calls", 7), ("tokens", 600), ("usd", 0.15)])
def test_a_cap_holds_with_calls_in_flight_and_across_attempts(tmp_path, provider, route, cap, value):
    provider.latency, provider.respond = 0.01, lambda *_: "word " * 30
    entry = provider.entry(route, price=PRICE)
    for _ in range(2):
        rig = Rig(tmp_path, m=entry, budget={cap: value})
        results = rig.ask(questions(30, max_tokens=40))
        assert {type(result) for result in results} == {Reply, BudgetSpent}
        assert f"budget.{cap}" in str(results[-1])
    usd = (100 * provider.input_tokens + 400 * provider.output_tokens) / 1e6
    billed = {"calls": len(provider.served), "tokens": provider.input_tokens + provider.output_tokens, "usd": usd}
    assert 0.75 * value <= billed[cap] <= value
    assert getattr(rig.client.spent, cap) == pytest.approx(billed[cap]) == getattr(rig.journal.spent(), cap)


def test_a_run_carries_on_when_the_budget_is_raised(tmp_path, provider):
    Rig(tmp_path, m=provider.entry(), budget={"calls": 4}).ask(questions(10))
    replies = Rig(tmp_path, m=provider.entry(), budget={"calls": 10}).ask(questions(10))
    assert (sum(reply.replayed for reply in replies), provider.requests) == (4, 10)


def test_a_call_waits_for_those_in_flight_before_it_is_refused(tmp_path, provider):
    replies = Rig(tmp_path, m=provider.entry(), budget={"tokens": 1500}).ask(questions(30, max_tokens=1000))
    assert {reply.finish for reply in replies} == {"stop"}


def test_a_cap_holds_across_processes(tmp_path, provider):
    provider.latency = 0.05
    script = f"""
import pathlib, sys
from support.providers_client import Rig, questions
rig = Rig(pathlib.Path({str(tmp_path)!r}), m={provider.entry()!r}, budget={{"calls": 50}}, share=1 / 3)
print("ready", flush=True)
input()
rig.ask(questions(40, draw=sys.argv[1]))
rig.journal.seal()
"""
    options = {"cwd": Path(__file__).parents[1], "stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    workers = [subprocess.Popen([sys.executable, "-c", script, draw], **options) for draw in "abc"]
    for worker in workers:
        worker.stdout.readline()
    for worker in workers:
        worker.stdin.write(b"\n")
        worker.stdin.flush()
    for worker in workers:
        worker.communicate()
    assert provider.requests == len(ledger(tmp_path)) == 50
    assert provider.peak > 5


@pytest.mark.parametrize("route", ["openai", "anthropic", "gemini"])
def test_a_named_models_cost_agrees_with_litellm(tmp_path, provider, route):
    entry = provider.entry(route)
    rig = Rig(tmp_path, m=entry)
    rig.ask(questions(3))
    import litellm

    expected = sum(litellm.cost_per_token(entry["model"], provider.input_tokens, provider.output_tokens))
    assert rig.client.spent.usd == pytest.approx(expected) and expected > 0


def test_an_unknown_price_is_null_warns_once_and_loses_no_reply(tmp_path, provider, route, caplog):
    rig = Rig(tmp_path, m=provider.entry(route, model=f"unlisted-{route}"))
    with caplog.at_level(logging.WARNING):
        assert {reply.finish for reply in rig.ask(questions(3))} == {"stop"}
    rig.journal.seal()
    assert [row["usd"] for row in ledger(tmp_path)] == [None] * 3
    assert rig.journal.spent().unpriced == rig.client.spent.unpriced == 3
    assert len(caplog.records) == (0 if route == "direct" else 1)


def test_prices_come_from_the_config_first_and_never_from_another_host():
    assert rates_of(ModelSpec(model="gpt-4o-mini", price=PRICE)).output == 400
    assert rates_of(ModelSpec(model="gpt-4o-mini")) == rates_of(ModelSpec(model="openai/gpt-4o-mini")) is not None
    assert rates_of(ModelSpec(model="hosted_vllm/gpt-4o-mini")) is None
    assert rates_of(ModelSpec(model="gpt-4o-mini", base_url="http://127.0.0.1:1/v1")) is None


def test_tokens_are_estimated_from_bytes():
    assert estimate_tokens(question("word " * 80).messages) == 104
    assert estimate_tokens([{"role": "assistant", "content": None}]) == 4
