"""Each call is paid for once."""

import asyncio
import resource
from dataclasses import replace

import pytest

from support.providers import Provider
from support.providers_client import Rig, ledger, question, questions


def test_samples_are_distinct_calls_and_a_repeat_is_free(tmp_path, provider, route):
    provider.respond = lambda *_: f"draw {len(provider.served)}"
    requests = [question(sample=n) for n in range(5)]
    first = [reply.text for reply in Rig(tmp_path, m=provider.entry(route)).ask(requests)]
    again = [reply.text for reply in Rig(tmp_path, run="later", m=provider.entry(route)).ask(requests)]
    assert (len(set(first)), again, provider.requests) == (5, first, 5)
    assert len({asked.seed for asked in provider.served}) == (1 if route == "anthropic" else 5)


def test_everything_that_shapes_a_reply_is_in_the_key(tmp_path, provider):
    base = question()
    changes = {"sample": 1, "draw": "x", "temperature": 0, "max_tokens": 9, "schema": {"type": "object"}}
    changes |= {"tools": [{"function": {"name": "f"}}], "messages": question("bye").messages}
    fresh = [base, *(replace(base, **{name: value}) for name, value in changes.items())]
    with Provider() as elsewhere:
        others = {"a": provider.entry(model="n"), "b": provider.entry(params={"top_p": 0.5}), "c": elsewhere.entry()}
        fresh += [question(model=name) for name in others]
        replies = Rig(tmp_path, m=provider.entry(), **others).ask([*fresh, replace(base, stage="s", subject="i")])
    assert len({reply.key for reply in replies}) == len(fresh) == provider.requests + 1
    assert elsewhere.served[0].seed in {asked.seed for asked in provider.served}


def test_identical_requests_in_flight_share_one_purchase(tmp_path, provider):
    provider.latency = 0.02
    assert {reply.text for reply in Rig(tmp_path, m=provider.entry()).ask([question()] * 50)} == {"echo hi"}
    assert provider.requests == 1


def test_a_failed_call_is_recorded_and_asked_again(tmp_path, provider):
    provider.script.append("quota")
    for finish in ("error", "stop"):
        rig = Rig(tmp_path, m=provider.entry())
        assert rig.ask([question()])[0].finish == finish
        rig.journal.seal()
    assert [row["finish"] for row in ledger(tmp_path)] == ["error", "stop"]


@pytest.mark.parametrize(("model", "bought"), [("m", 2), ("another", 5)])
def test_a_corrected_endpoint_keeps_the_same_models_calls(tmp_path, provider, model, bought):
    with Provider() as old:
        Rig(tmp_path, m=old.entry()).ask(questions(3))
    Rig(tmp_path, m=provider.entry(model=model), former={"m": old.entry()}).ask(questions(5))
    assert provider.requests == bought


def test_cancelling_keeps_the_replies_being_paid_for_and_sends_no_more(tmp_path, provider):
    provider.latency = 0.2

    async def work(client):
        asks = asyncio.gather(*map(client.ask, questions(40)), return_exceptions=True)
        while provider.requests < 4:
            await asyncio.sleep(0.005)
        asks.cancel()
        await client.drain(10)
        await asyncio.wait([asks])

    rig = Rig(tmp_path, m=provider.entry(concurrency=4))
    rig.run(work)
    assert rig.journal.spent().calls == provider.requests == 4


def test_one_asker_leaving_does_not_cancel_another(tmp_path, provider):
    async def work(client):
        leaver, stayer = (asyncio.create_task(client.ask(question())) for _ in range(2))
        await asyncio.sleep(0)
        leaver.cancel()
        return await stayer

    assert Rig(tmp_path, m=provider.entry()).run(work).text == "echo hi"


def test_a_full_disk_stops_the_sending_and_loses_no_reply(tmp_path, provider):
    provider.respond = lambda *_: "word " * 300
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    rig = Rig(tmp_path, m=provider.entry())
    resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, limits[1]))
    try:
        results = rig.ask(questions(400))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    refused = sum(isinstance(result, OSError) for result in results)
    assert 0 < refused < 400 and provider.requests == 400 - refused == rig.journal.spent().calls
    assert {reply.finish for reply in Rig(tmp_path, m=provider.entry()).ask(questions(400))} == {"stop"}
    assert provider.requests == 400


def test_a_prompt_with_a_lone_surrogate_is_sent_and_stored(tmp_path):
    with Provider() as provider:
        assert Rig(tmp_path, m=provider.entry()).ask([question("a\udc00")])[0].text == "echo a\ufffd"
