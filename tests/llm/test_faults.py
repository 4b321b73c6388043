"""What the client does when a provider misbehaves, on every route."""

import asyncio
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from benchwright.llm.faults import http_fault
from benchwright.schemas.calls import Request
from support.providers import KEY, TRANSIENT, Provider, closed_port
from support.providers_client import Rig, ledger, question, questions
from support.providers_wire import Answer


@pytest.mark.slow
def test_thirty_percent_of_requests_failing_changes_no_reply(tmp_path, provider, route):
    provider.fault_rate, count = 0.3, 600 if route == "direct" else 50
    rig = Rig(tmp_path, m=provider.entry(route, timeout=1, concurrency=64 if route == "direct" else 8))
    assert [reply.text for reply in rig.ask(questions(count))] == [f"echo q{n}" for n in range(count)]
    assert set(provider.injected) == set(TRANSIENT)
    assert (rig.client.lost, rig.client.spent.calls - rig.client.spent.no_reply) == ({}, count)


def test_one_call_at_a_time_is_not_parked_by_random_faults(tmp_path):
    with Provider(fault_rate=0.3, faults=("429", "500", "reset", "broken")) as provider:
        rig = Rig(tmp_path, m=provider.entry(concurrency=1), retries={"backoff": 0, "max_wait": 0.5})
        assert {reply.finish for reply in rig.ask(questions(500))} == {"stop"}


def test_the_library_never_retries_on_its_own(tmp_path, provider, route):
    provider.fail = lambda asked: "500"
    rig = Rig(tmp_path, m=provider.entry(route), retries={"attempts": 3, "backoff": 0.05})
    [reply] = rig.ask([question()])
    assert (reply.finish, provider.requests, rig.client.lost) == ("error", 3, {})
    assert all(later - earlier >= 0.025 for earlier, later in pairwise(provider.arrivals))


def test_retry_after_pauses_every_model_at_the_endpoint(tmp_path, provider, route):
    provider.retry_after = 0.4
    provider.script.append("429")

    async def work(client):
        first = asyncio.create_task(client.ask(question()))
        while not provider.requests:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)
        return await asyncio.gather(first, *map(client.ask, questions(3, "other")))

    replies = Rig(tmp_path, m=provider.entry(route), other=provider.entry(route, temperature=1)).run(work)
    assert {reply.finish for reply in replies} == {"stop"}
    assert min(provider.arrivals[1:]) - provider.arrivals[0] >= 0.4


def test_concurrency_starts_at_its_ceiling_and_adapts_to_429s(tmp_path):
    with Provider(latency=0.2) as provider:
        Rig(tmp_path, m=provider.entry(concurrency=32)).ask(questions(40))
        assert provider.peak == 32
    with Provider(latency=0.01, capacity=4, retry_after=0.001) as provider:
        replies = Rig(tmp_path, m=provider.entry(concurrency=64)).ask(questions(300))
        assert {reply.finish for reply in replies} == {"stop"}
        assert provider.injected["429"] <= 60 + 300 // 8


@pytest.mark.parametrize(("limit", "share"), [({"rpm": 3000}, 1), ({"rpm": 6000}, 0.5), ({"tpm": 21_000}, 1)])
def test_rate_limits_space_the_requests(tmp_path, provider, limit, share):
    started = time.monotonic()
    Rig(tmp_path, m=provider.entry(**limit), share=share).ask(questions(16, max_tokens=4))
    assert provider.arrivals[-1] - started >= 0.25


@pytest.mark.parametrize(("fault", "why"), [("quota", "quota is spent"), ("auth", "key"), ("model", "not found")])
def test_a_lost_model_is_parked_while_the_others_finish(tmp_path, provider, route, fault, why):
    with Provider(fail=lambda asked: fault, retry_after=1) as broken:
        rig = Rig(tmp_path, m=broken.entry(route, concurrency=2), other=provider.entry())
        replies = rig.ask(questions(20) + questions(5, "other"))
    assert [reply.finish for reply in replies] == ["error"] * 20 + ["stop"] * 5
    assert list(rig.client.lost) == ["m"] and why in rig.client.lost["m"]
    assert broken.requests <= 2


def test_a_wait_past_max_wait_parks_at_once(tmp_path, provider, route):
    provider.fail, provider.retry_after = lambda asked: "429", 3600
    rig = Rig(tmp_path, m=provider.entry(route, concurrency=1))
    rig.ask(questions(5))
    assert provider.requests == 1 and "3,600 s" in rig.client.lost["m"]


def test_a_closed_port_is_parked(tmp_path, provider, route):
    with closed_port() as url:
        rig = Rig(tmp_path, m=provider.entry(route, base_url=url, concurrency=2))
        assert {reply.finish for reply in rig.ask(questions(50))} == {"error"}
    assert "cannot be reached" in rig.client.lost["m"]


@pytest.mark.parametrize("fault", ["500", "hang", "429", "broken"])
def test_a_model_that_dies_mid_run_is_parked(tmp_path, provider, fault):
    provider.fail = lambda asked: fault if provider.requests > 20 else None
    rig = Rig(tmp_path, m=provider.entry(timeout=0.3), retries={"max_wait": 0.2})
    replies = rig.ask(questions(500))
    assert sum(reply.finish == "stop" for reply in replies) == 20
    assert "stopped answering" in rig.client.lost["m"]
    assert provider.requests < 500


@pytest.mark.parametrize(("fault", "tries"), [("too_long", range(1, 6)), ("500", [16])])
def test_a_bad_prompt_fails_its_own_call_only(tmp_path, provider, route, fault, tries):
    provider.fail = lambda asked: fault if asked.messages[0]["content"] == "q3" else None
    rig = Rig(tmp_path, m=provider.entry(route), retries={"max_wait": 0, "backoff": 0})
    assert [reply.finish for reply in rig.ask(questions(5))] == ["stop", "stop", "stop", "error", "stop"]
    assert not rig.client.lost and provider.injected[fault] in tries


def test_a_local_type_error_inside_litellm_is_not_retried(tmp_path, provider):
    rig = Rig(tmp_path, m=provider.entry("anthropic"))
    [reply] = rig.ask([Request("m", [{"role": "user", "content": 5}], "probe")])
    rig.journal.seal()
    assert "TypeError" in reply.error and ledger(tmp_path)[0]["tries"] == 1


def test_a_reply_cut_off_in_a_fixed_room_is_bought_once_more_with_more(tmp_path, provider, route):
    provider.respond = lambda model, messages, body: Answer("42", reasoning="hmm " * int(messages[0]["content"]))
    requests = [question(length, max_tokens=10, fixed_room=True) for length in (20, 500)]
    rig = Rig(tmp_path, m=provider.entry(route))
    replies = rig.ask(requests)
    assert [(reply.finish, reply.text) for reply in replies] == [("stop", "42"), ("length", "")]
    assert sorted(asked.max_tokens for asked in provider.served) == [10, 10, 40, 40]
    assert rig.journal.spent().calls == 4
    assert [reply.key for reply in Rig(tmp_path, m=provider.entry(route)).ask(requests)] == [r.key for r in replies]
    assert provider.requests == 4


def test_a_cut_off_stands_when_more_room_is_refused(tmp_path, provider, route):
    provider.respond, provider.fail = lambda *_: "word " * 99, lambda asked: "room" if asked.max_tokens > 10 else None
    for _ in range(2):
        [reply] = Rig(tmp_path, m=provider.entry(route, max_tokens=10)).ask([question()])
        assert (reply.finish, reply.text, provider.requests) == ("length", "word " * 8, 3)


def test_refused_fields_are_learnt_once_and_keep_the_key(tmp_path, provider, route):
    provider.refuses = ("temperature", "max_tokens")
    entry = provider.entry(route, concurrency=1)
    assert {reply.finish for reply in Rig(tmp_path, m=entry).ask(questions(4, temperature=0))} == {"stop"}
    assert set(provider.injected.values()) == {1}
    assert {(asked.temperature, bool(asked.max_tokens)) for asked in provider.served} == {(None, True)}
    assert all(reply.replayed for reply in Rig(tmp_path, m=entry).ask(questions(4, temperature=0.0)))


def test_secrets_stay_out_of_errors_and_the_warehouse(tmp_path, provider, route, monkeypatch):
    monkeypatch.setenv("WRONG", "wrong-" + KEY[::-1])
    with closed_port() as url:
        dead = {"model": "x", "base_url": url.replace("//", "//ann:hunter2pass@") + "/v1?code=querysecret"}
        rig = Rig(tmp_path, m=provider.entry(route, api_key_env="WRONG"), dead=dead, retries={"attempts": 2})
        replies = rig.ask([question(), question(model="dead")])
    assert [reply.finish for reply in replies] == ["error", "error"]
    rig.journal.seal()
    seen = repr((replies, rig.client.lost, ledger(tmp_path)))
    assert not [secret for secret in (KEY[::-1], "hunter2pass", "querysecret") if secret in seen]


@pytest.mark.parametrize(
    ("status", "body", "headers", "kind"),
    [
        (429, "Request too large for gpt-4o on tokens per min (TPM)", {}, "rejected"),
        (429, '{"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}', {}, "quota"),
        (429, "Rate limit reached on tokens per day (TPD)", {"retry-after": "5"}, "rate"),
        (422, '{"detail": [{"input": "She eats 3 eggs per day"}]}', {}, "rejected"),
        (400, '{"input": "A flagged hen lays 3 eggs per day; find the credit balance"}', {}, "rejected"),
        (400, '{"error": {"code": "content_filter"}}', {}, "filtered"),
        (402, "", {}, "quota"),
        (502, "<html>Bad gateway</html>", {}, "server"),
    ],
)
def test_errors_are_named(status, body, headers, kind):
    assert http_fault(status, body, headers).kind == kind


def test_retry_after_may_be_a_date_or_rubbish():
    assert http_fault(429, "", {"retry-after": formatdate(time.time() + 60, usegmt=True)}).retry_after > 50
    assert http_fault(429, "", {"retry-after": "soon"}).retry_after is None
