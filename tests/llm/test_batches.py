"""Providers' batch APIs, and files for a cluster with no network."""

import asyncio
import json

import pytest

from benchwright.llm import batches
from benchwright.schemas.calls import Reply
from benchwright.schemas.errors import BudgetSpent, InputError, Stopped
from support.providers_client import Rig, questions
from support.providers_wire import Answer

PRICE = {"input": 2, "output": 10}
ECHOES = [f"echo q{n}" for n in range(6)]
SIX = questions(6, batchable=True, temperature=0)


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    for name in ("FIRST_POLL", "SETTLE_SECONDS", "_QUIET_SECONDS"):
        monkeypatch.setattr(batches, name, 0.01)


@pytest.fixture(params=["direct", "openai", "anthropic"])
def route(request):
    return request.param


def texts(replies):
    return [getattr(reply, "text", reply) for reply in replies]


def test_a_batch_costs_half_and_its_gaps_are_made_up(tmp_path, provider, route):
    provider.batches.fate = lambda asked: {"q1": "expired", "q2": "500"}.get(asked.messages[0]["content"])
    rig = Rig(tmp_path, m=provider.entry(route, batch=True, price=PRICE))
    assert texts(rig.ask(SIX)) == ECHOES
    assert (len(provider.batches.made), provider.requests, len(provider.served)) == (1, 2, 6)
    rows = rig.rows()
    full = max(row["usd"] for row in rows)
    assert sorted((row["batch_id"] or "", row["usd"] / full) for row in rows) == [("", 1)] * 2 + [("batch_0", 0.5)] * 4
    assert not list(tmp_path.glob("journal/*/batches/*"))


def test_a_batch_carries_schemas_thinking_and_filters(tmp_path, provider, route):
    replies = {"q0": Answer('{"a": 1}', reasoning="one"), "q1": Answer(finish="filtered")}
    provider.respond = lambda model, messages, body: replies[messages[0]["content"]]
    schema = {"type": "object", "properties": {"a": {"type": "integer"}}}
    whole, stopped = Rig(tmp_path, m=provider.entry(route, batch=True)).ask(questions(2, batchable=True, schema=schema))
    assert (json.loads(whole.text), whole.reasoning, stopped.finish) == ({"a": 1}, "one", "filtered")
    assert provider.requests == 0 and all(asked.schema for asked in provider.served)


def test_a_refused_setting_is_learnt_and_batched_again(tmp_path, provider, route):
    provider.refuses = ["temperature"]
    assert texts(Rig(tmp_path, m=provider.entry(route, batch=True)).ask(SIX)) == ECHOES
    assert (len(provider.batches.made), provider.requests) == (2, 0)


def test_only_the_calls_that_may_wait_are_batched(tmp_path, provider):
    Rig(tmp_path, m=provider.entry(batch=True), live=provider.entry(model="n")).ask(
        questions(2) + questions(2, "live", batchable=True)
    )
    assert (provider.batches.made, provider.requests) == ({}, 4)


@pytest.mark.parametrize("step", ["arriving", "created", "polled"])
@pytest.mark.parametrize("dies", [True, False])
def test_a_batch_is_bought_once_wherever_the_client_or_the_connection_dies(tmp_path, provider, route, step, dies):
    entry, struck = provider.entry(route, batch=True), []
    Rig(tmp_path / "other", m=entry).ask(SIX)  # Somebody else's batch, of the same size.

    async def on(now):
        if now == step and not struck:
            struck.append(now)
            await asyncio.sleep(60 if dies else 0)
            return True

    async def until_struck(client):
        asking = asyncio.gather(*map(client.ask, SIX))
        while not struck:
            await asyncio.sleep(0.005)
        asking.cancel()
        await asyncio.wait([asking])
        asking.exception()

    provider.batches.on = on
    if dies:
        Rig(tmp_path, m=entry).run(until_struck)
        entry["batch"] = step == "arriving"  # A batch that was sent is collected even if batches are now off.
    rig = Rig(tmp_path, m=entry)
    assert texts(rig.ask(SIX)) == ECHOES
    assert (provider.batches.lines, provider.requests, {row["batch_id"] for row in rig.rows()}) == (12, 0, {"batch_1"})


def test_batches_keep_under_a_cap(tmp_path, provider):
    provider.respond = lambda *_: Answer("42", reasoning="hmm " * 1000)
    rig = Rig(tmp_path, m=provider.entry(batch=True, price=PRICE), budget={"usd": 0.5})
    assert {type(result) for result in rig.ask(questions(200, batchable=True))} == {Reply, BudgetSpent}
    assert 0.48 < (2 * provider.input_tokens + 10 * provider.output_tokens) / 2e6 <= 0.5 and provider.requests == 0


def test_a_provider_with_no_batch_api_is_named_before_anything_is_paid(tmp_path, provider):
    with pytest.raises(InputError, match="batch: true"):
        Rig(tmp_path, m=provider.entry("gemini", batch=True)).preflight()


def test_files_serve_a_cluster_with_no_network(tmp_path, provider):
    entries = {"m": {"model": "Qwen/Qwen3-8B", "batch": "files"}, "n": {"model": "other", "batch": "files"}}
    asked = SIX + questions(1, "n")

    def run_files(keep):
        for path in tmp_path.glob("journal/run/batches/*.requests.jsonl"):
            lines = [json.dumps(line) for line in provider.batches.run_file(path.read_text())]
            path.with_name(path.name.replace("requests", "results")).write_text("\n".join(lines)[:keep])
            assert "max_tokens" not in path.read_text()

    for _ in range(2):
        stop = Rig(tmp_path, **entries).ask(asked)[0]
        assert isinstance(stop, Stopped) and str(stop).count("vllm run-batch --model") == 2
    run_files(keep=9)
    assert "holds no result" in str(Rig(tmp_path, **entries).ask(asked)[0])
    run_files(keep=1500)  # The copy was cut short.
    assert {type(result) for result in Rig(tmp_path, **entries).ask(asked)} == {Reply, Stopped}
    run_files(keep=None)
    assert texts(Rig(tmp_path, **entries).ask(asked)) == [*ECHOES, "echo q0"]
    assert not list(tmp_path.glob("journal/*/batches/*"))
