"""What today's providers do, on every route: streams, filters, signed reasoning and settings that they refuse."""

import json
import logging

import pytest

from benchwright.llm.faults import Fault, http_fault
from benchwright.llm.transports.stream import Stream
from benchwright.llm.transports.wire import read_completion
from benchwright.schemas.calls import Request
from support.providers import BILLED, KEY, Provider
from support.providers_client import Rig, question, questions
from support.providers_wire import Answer

TOOL = {"type": "function", "function": {"name": "add", "parameters": {"type": "object", "properties": {}}}}
QUICKLY = {"attempts": 3, "backoff": 0}


def refusal(status, message, **headers):
    return status, {"error": {"message": message}}, headers


def test_a_long_reply_is_limited_by_silence_and_not_by_time(tmp_path, provider, route):
    provider.trickle, provider.respond = 0.12, lambda *_: Answer("Answer: 42", reasoning="six sevens")
    rig = Rig(tmp_path, m=provider.entry(route, timeout=0.45))
    [reply] = rig.ask([question()])
    [row] = rig.rows()
    assert (reply.text, reply.reasoning, row["tries"]) == ("Answer: 42", "six sevens", 1) and row["seconds"] > 0.45
    assert (row["input_tokens"], row["output_tokens"]) == (provider.input_tokens, provider.output_tokens)


def test_a_broken_stream_is_a_failed_try_that_may_be_billed(tmp_path, provider, route):
    provider.script.extend([None, *BILLED])
    rig = Rig(tmp_path, m=provider.entry(route, timeout=0.2, concurrency=1))
    assert [reply.text for reply in rig.ask(questions(2))] == ["echo q0", "echo q1"]
    rows = rig.rows()
    assert [row["finish"] for row in rows] == ["stop", "no_reply", "no_reply", "no_reply", "stop"]
    assert rig.journal.spent() == rig.client.spent and rig.client.spent.no_reply == 3
    assert rig.client.spent.tokens >= provider.input_tokens + provider.output_tokens


@pytest.mark.parametrize("way", [{"refuses": ["stream_only"]}, {"refuses": ["stream"]}, {"streams": False}])
def test_endpoints_that_stream_always_or_never(tmp_path, route, way):
    with Provider(**way) as provider:
        count = 36 if route == "direct" else 3  # Enough quick replies for the client to try doing without a stream.
        rig = Rig(tmp_path, m=provider.entry(route, concurrency=1))
        assert [reply.text for reply in rig.ask(questions(count))] == [f"echo q{n}" for n in range(count)]
        assert provider.requests <= count + 1 and (route != "direct" or len(provider.served) == count)


@pytest.mark.parametrize(("thinks", "fault", "streams"), [("", None, False), ("hmm", None, True), ("", "reset", True)])
def test_only_a_quick_model_that_never_thinks_goes_without_a_stream(tmp_path, provider, thinks, fault, streams):
    provider.respond = lambda *_: Answer("42", reasoning=thinks if provider.requests == 1 else "")
    provider.script.extend([None] * 39 + [fault])
    Rig(tmp_path, m=provider.entry(concurrency=1)).ask(questions(40))
    assert provider.last_body.get("stream", False) == streams


def test_a_model_that_takes_tools_only_through_the_responses_api_is_asked_there(tmp_path, provider):
    said = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
    provider.script.append(refusal(400, said))
    Rig(tmp_path, m=provider.entry("openai", "my-deployment"), retries=QUICKLY).ask([question(tools=[TOOL])])
    assert [heard.split()[0] for heard in provider.heard][:2] == ["/v1/chat/completions", "/v1/responses"]


def test_a_filter_is_a_missing_reply_with_its_category(tmp_path, provider, route):
    provider.respond = lambda *_: Answer("Answer: 4", finish="filtered")
    provider.script.extend([None] if route == "gemini" else [None, "filter"])
    rig = Rig(tmp_path, m=provider.entry(route, concurrency=1))
    replies = rig.ask(questions(2))
    expected = {"anthropic": ["bio", "content_filter"], "gemini": ["recitation"] * 2}
    assert [reply.error for reply in replies] == expected.get(route, ["content_filter", "bio_policy"])
    assert {(reply.finish, reply.text) for reply in replies} == {("filtered", "")}


def test_reasoning_and_signatures_go_back_with_the_tools_results(tmp_path, provider, route):
    provider.respond = lambda *_: Answer(reasoning="add them", tool=("add", {"a": 2}))
    entry, first = provider.entry(route), question(tools=[TOOL])
    Rig(tmp_path, m=entry).ask([first])
    [reply] = Rig(tmp_path, m=entry).ask([first])
    turn = {"role": "assistant", "content": None, "tool_calls": reply.tool_calls, **reply.carried}
    result = {"role": "tool", "tool_call_id": reply.tool_calls[0]["id"], "content": "2"}
    Rig(tmp_path, m=entry).ask([Request("m", [*first.messages, turn, result], "probe", tools=[TOOL])])
    sent = json.dumps(provider.last_body)
    assert reply.replayed and "c2ln" in sent and (route == "gemini" or "add them" in sent)


def test_the_ledger_has_the_settings_sent_and_a_dropped_one_is_said_once(tmp_path, provider, caplog):
    entries = {
        "kept": provider.entry("anthropic", params={"top_p": 0.5}),
        "claude": provider.entry("anthropic", "claude-sonnet-5-5"),
        "gemini": provider.entry("gemini", "gemini-3.5-flash"),
        "deployed": provider.entry("openai", "my-deployment", params={"reasoning_effort": "low"}),
    }
    conflict = refusal(400, "`temperature` and `top_p` cannot both be specified for this model.")
    provider.fail = lambda asked: conflict if asked.model == "claude-haiku-4-5" and asked.temperature == 0 else None
    rig = Rig(tmp_path, **entries)
    with caplog.at_level(logging.WARNING):
        replies = rig.ask([request for name in entries for request in questions(2, name, temperature=0)])
    sent = {row["model"]: row["settings"] for row in rig.rows()}
    assert {reply.finish for reply in replies} == {"stop"}
    assert [name for name in entries if "temperature" in sent[name]] == ["deployed"] and "q0" not in str(sent)
    assert json.loads(sent["kept"])["top_p"] == 0.5 and json.loads(sent["deployed"])["reasoning_effort"] == "low"
    assert sorted(r.args[0] for r in caplog.records if "does not take" in r.msg) == ["claude", "gemini", "kept"]


def test_a_thinking_budget_fits_inside_a_fixed_room(tmp_path, provider):
    Rig(tmp_path, m=provider.entry("anthropic", params={"reasoning_effort": "medium"})).ask([question(fixed_room=True)])
    assert provider.last_body["max_tokens"] == provider.last_body["thinking"]["budget_tokens"] + 1024


@pytest.mark.parametrize("route", ["direct", "openai", "gemini"])  # Anthropic counts a token for any reply.
def test_a_blank_reply_is_asked_again_and_never_replayed(tmp_path, provider, route):
    provider.respond = lambda *_: "" if provider.requests <= 4 else "here"
    for text, requests in (("", 3), ("here", 5)):
        [reply] = Rig(tmp_path, m=provider.entry(route), retries=QUICKLY).ask([question()])
        assert (reply.finish, reply.text, provider.requests) == ("stop", text, requests)


def test_a_cut_off_that_comes_as_an_error_gets_more_room(tmp_path, provider):
    provider.script.append(
        refusal(400, "Could not finish the message because max_tokens or model output limit was reached.")
    )
    rig = Rig(tmp_path, m=provider.entry(max_tokens=100))
    assert rig.ask([question()])[0].text == "echo hi"
    assert [(row["finish"], row["output_tokens"]) for row in rig.rows()] == [("length", 100), ("stop", 2)]


@pytest.mark.parametrize("vendor", ["openai", "anthropic", "gemini", "hosted_vllm", "together_ai", "ollama", "azure"])
def test_a_providers_usual_key_never_goes_to_another_address(tmp_path, monkeypatch, vendor):
    for name in ("OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "TOGETHERAI", "AZURE", "AZURE_OPENAI", "OLLAMA"):
        monkeypatch.setenv(f"{name}_API_KEY", KEY)
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    with Provider(keyless=True) as provider:
        base = provider.entry(vendor if vendor in ("anthropic", "gemini") else "direct")["base_url"]
        rig = Rig(tmp_path, m={"model": f"{vendor}/qwen3", "base_url": base, "transport": "litellm"}, retries=QUICKLY)

        async def work(client):
            await client.preflight(["m"])
            await client.ask(question())

        rig.run(work)
    assert provider.heard and not [heard for heard in provider.heard if KEY in heard]


def test_a_server_named_by_a_variable_does_not_get_openais_key(tmp_path, monkeypatch):
    with Provider(keyless=True) as provider:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", f"{provider.url}/v1")
        assert Rig(tmp_path, m={"model": "hosted_vllm/qwen3"}).ask([question()])[0].text == "echo hi"
    assert KEY not in str(provider.heard)


def test_ollama_is_asked_through_its_chat_api_and_never_cuts_a_prompt(tmp_path, provider):
    entry = {"model": "ollama/qwen3", "base_url": provider.url, "transport": "litellm"}
    long, _ = Rig(tmp_path, m=entry, retries=QUICKLY).ask([question("word " * 20_000), question()])
    assert "num_ctx" in long.error and any("/api/chat" in heard for heard in provider.heard)


@pytest.mark.parametrize(
    ("status", "message", "headers", "kind"),
    [
        (402, "Too much is in flight for your balance.", {"retry-after": "2"}, "rate"),
        (422, "Budget has been exceeded! Current cost: 5.1, Max budget: 5.0", {}, "quota"),
        (407, "", {}, "auth"),
        (400, "The provided model identifier is invalid.", {}, "unknown_model"),
        (400, "Invocation of model ID x with on-demand throughput isn’t supported.", {}, "unknown_model"),
        (400, '{"error": {"code": "cyber_policy"}}', {}, "filtered"),
        (400, '{"error": {"code": "invalid_prompt", "message": "Malformed message"}}', {}, "rejected"),
    ],
)
def test_errors_of_gateways_and_clouds_are_named(status, message, headers, kind):
    assert http_fault(status, message, headers).kind == kind


def test_an_error_inside_a_choice_is_a_fault_that_keeps_its_usage():
    choice = {"message": {"content": ""}, "finish_reason": None, "error": {"code": 502, "message": "upstream closed"}}
    with pytest.raises(Fault) as caught:
        read_completion({"choices": [choice], "usage": {"completion_tokens": 9}})
    assert (caught.value.kind, caught.value.usage) == ("server", {"completion_tokens": 9})


@pytest.mark.parametrize("indexes", [(0, 0, 1), (0, 0, 0), (None, None, None)])
def test_tool_calls_are_put_together_however_a_server_numbers_them(indexes):
    pieces = [("a", "add", '{"x"'), (None, None, ": 1}"), ("b", "sub", "{}")]
    stream = Stream()
    for index, (call, name, arguments) in zip(indexes, pieces, strict=True):
        piece = {"index": index, "id": call, "function": {"name": name, "arguments": arguments}}
        stream.add({"choices": [{"delta": {"tool_calls": [piece]}}]})
    stream.add({"choices": [{"delta": {}, "finish_reason": "tool_calls"}]})
    calls = [(call["id"], *call["function"].values()) for call in read_completion(stream.whole()).tool_calls]
    assert calls == [("a", "add", '{"x": 1}'), ("b", "sub", "{}")]
