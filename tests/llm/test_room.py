"""Room to think, and a cap that holds when replies are long or lost. The models are simulated."""

import pytest

from benchwright.llm.prices import BATCH, rates_of
from benchwright.llm.room import LARGE, LARGEST
from benchwright.schemas.calls import Reply
from benchwright.schemas.errors import BudgetSpent
from benchwright.schemas.settings.models import ModelSpec
from support.commands import EACH_ROUTE
from support.providers import BILLED, Provider
from support.providers_client import Rig, question, questions
from support.providers_wire import Answer

PRICE = {"input": 2, "output": 10}


def thinking(tokens_for):
    """A model that thinks for `tokens_for(n)` tokens about question n."""
    return lambda model, messages, body: Answer("42", reasoning="hmm " * tokens_for(int(messages[0]["content"][1:])))


def bill(provider):
    return (PRICE["input"] * provider.input_tokens + PRICE["output"] * provider.output_tokens) / 1e6


@pytest.mark.parametrize("route", EACH_ROUTE)
def test_a_model_that_needs_12000_tokens_on_a_quarter_is_bought_once(tmp_path, provider, route):
    provider.respond = thinking(lambda n: 12_000 if n >= 150 else 0)
    replies = Rig(tmp_path, m=provider.entry(route)).ask(questions(200))
    assert ({reply.text for reply in replies}, provider.requests) == ({"42"}, 200)


def test_a_larger_room_is_learnt_and_remembered_and_never_changes_a_key(tmp_path, provider):
    provider.respond, entry = thinking(lambda n: 40_000), provider.entry(concurrency=1)
    Rig(tmp_path, m=entry).ask(questions(1))
    replies = Rig(tmp_path, run="later", m=entry).ask(questions(3))
    assert [(reply.text, reply.replayed) for reply in replies] == [("42", True), ("42", False), ("42", False)]
    assert [asked.max_tokens for asked in provider.served] == [LARGE, LARGEST, LARGEST, LARGEST]


def test_a_model_in_a_loop_is_not_given_the_largest_room(tmp_path, provider):
    provider.respond = lambda *_: "and " * 200_000
    for _ in range(2):
        assert Rig(tmp_path, m=provider.entry()).ask([question()])[0].finish == "length"
    assert provider.requests == 1


@pytest.mark.parametrize(
    ("limit", "message", "least"),
    [
        (16_384, "max_tokens is too large: {room}. This model supports at most 16384 completion tokens.", 16_384),
        (16_370, "This model's maximum context length is 16384 tokens. However, you requested {room} tokens.", 16_000),
        (32_760, "'max_tokens' is too large: {room}. This model's maximum context length is 32768 tokens.", 32_000),
        (8192, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192),
        (5000, "Bad request.", 4096),
    ],
)
def test_the_most_room_that_a_server_takes_is_learnt_from_its_refusal(tmp_path, provider, limit, message, least):
    def fail(asked):
        body = {"error": {"message": message.format(room=asked.max_tokens)}}
        return (400, body, {}) if asked.max_tokens > limit else None

    provider.fail = fail
    assert {reply.finish for reply in Rig(tmp_path, m=provider.entry(concurrency=1)).ask(questions(6))} == {"stop"}
    assert min(asked.max_tokens for asked in provider.served) >= least and provider.requests <= 6 + 4


def test_a_raised_max_tokens_keeps_the_replies_that_fitted(tmp_path, provider):
    provider.respond, old = thinking(lambda n: [5, 30, 500][n]), provider.entry(max_tokens=10)
    assert [reply.finish for reply in Rig(tmp_path, m=old).ask(questions(3))] == ["stop", "stop", "length"]
    before = provider.requests
    replies = Rig(tmp_path, m=provider.entry(max_tokens=1000), former={"m": old}).ask(questions(3))
    assert ({reply.text for reply in replies}, provider.requests - before) == ({"42"}, 1)


def test_a_large_room_leaves_a_small_budget_usable(tmp_path, provider):
    provider.latency, provider.respond = 0.02, thinking(lambda n: 100)
    rig = Rig(tmp_path, m=provider.entry(price=PRICE), budget={"usd": 0.15})  # One full room would cost $0.33.
    assert {reply.text for reply in rig.ask(questions(100))} == {"42"}
    assert provider.requests == 100 and provider.peak >= 7


@pytest.mark.parametrize("route", EACH_ROUTE)
@pytest.mark.parametrize("seed", range(3))
def test_the_servers_own_bill_stays_under_the_cap(tmp_path, route, seed):
    respond = thinking(lambda n: 40_000 if n % 9 == 8 else 3000 if n % 2 else 300)
    with Provider(respond, fault_rate=0.4, faults=BILLED, seed=seed) as provider:
        rig = Rig(tmp_path, m=provider.entry(route, price=PRICE, timeout=0.1), budget={"usd": 3})
        results = rig.ask(questions(150))
    assert {type(result) for result in results} == {Reply, BudgetSpent}
    assert 0 < bill(provider) <= rig.journal.spent().usd <= 3


def test_tiers_caches_and_long_prompts_have_their_own_rates():
    plain = rates_of(ModelSpec(model="openai/gpt-6-luna"))
    flex, priority = (ModelSpec(model="openai/gpt-6-luna", params={"service_tier": t}) for t in ("flex", "priority"))
    assert 2 * rates_of(flex).output == plain.output == rates_of(priority).output / 2
    assert rates_of(flex, "default") == plain and rates_of(flex, BATCH).output == plain.output / 2
    assert plain.cost(1e6, 0, cache_write=10**6) == 1.25 * plain.input == 12.5 * plain.cost(1e6, 0, cache_read=10**6)
    assert rates_of(ModelSpec(model="openai/gpt-6-luna"), input_tokens=300_000).input == 2 * plain.input
    assert rates_of(ModelSpec(model="azure/mine", params={"base_model": "azure/gpt-4o-mini"})) is not None
