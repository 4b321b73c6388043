"""One contract for every way of reaching a model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchwright.llm.embedded import engine
from benchwright.llm.faults import Fault
from benchwright.llm.transports.wire import read_completion
from support.providers import ROUTES, Provider, closed_port
from support.providers_client import Rig, ledger, question, questions
from support.providers_wire import Answer

TOOL = {
    "type": "function",
    "function": {"name": "add", "parameters": {"type": "object", "properties": {"a": {"type": "integer"}}}},
}
AGENT = """
def sync(messages, tools):
    messages.append("scribble")
    text = messages[0]["content"]
    if text == "bug":
        return 1 + "1"
    if tools:
        return {"tool_calls": [{"function": {"name": "add", "arguments": {"a": 2}}}]}
    return "a\\ud83d b\\0 é" if text == "odd" else f"echo {text}"

async def later(messages, tools):
    return sync(messages, tools)
"""


def respond(model, messages, body):
    text = messages[-1]["content"]
    return {"odd": "a\ud83d b\0 é", "tool": Answer(tool=("add", {"a": 2}))}.get(text, f"echo {text}")


@pytest.fixture
def agent(tmp_path, monkeypatch):
    (tmp_path / "contract_agent.py").write_text(AGENT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    sys.modules.pop("contract_agent", None)
    return "python/contract_agent"


@pytest.fixture(params=[*ROUTES, "local", "sync", "later"])
def entry(request, monkeypatch, agent):
    with Provider(respond, keyless=request.param == "local") as provider:
        if request.param == "local":
            monkeypatch.setattr(engine, "serve", lambda model: f"{provider.url}/v1")
            yield {"model": "local/tiny"}
        else:
            yield provider.entry(request.param) if request.param in ROUTES else {"model": f"{agent}:{request.param}"}


def test_every_transport_keeps_the_contract(tmp_path, entry):
    requests = [question("hi", stage="probe", subject="i1"), question("odd"), question("tool", tools=[TOOL])]
    rig = Rig(tmp_path, m=entry)

    async def work(client):
        await client.preflight(["m"])
        return [await client.ask(request) for request in requests]

    plain, odd, tool = rig.run(work)
    assert (plain.finish, plain.text, plain.replayed) == ("stop", "echo hi", False)
    # Gemini's API holds only valid UTF-8, and LiteLLM fails a stream of its that does not.
    assert odd.text == "a\ufffd b\0 é" or ("gemini" in entry["model"] and odd.finish == "error")
    [call] = tool.tool_calls
    assert (tool.finish, call["type"], call["function"]["name"]) == ("tool_calls", "function", "add")
    assert call["id"] and json.loads(call["function"]["arguments"]) == {"a": 2}
    assert requests[0].messages == [{"role": "user", "content": "hi"}]

    rig.journal.seal()
    row = ledger(tmp_path)[0]
    assert (row["stage"], row["subject"], row["tries"], json.loads(row["prompt"])) == (
        "probe",
        "i1",
        1,
        requests[0].messages,
    )
    assert row["input_tokens"] > 0 < row["output_tokens"]
    again = Rig(tmp_path, m=entry).ask(requests)
    assert [(r.replayed, r.text, r.tool_calls) for r in again] == [
        (r.finish != "error", r.text, r.tool_calls) for r in (plain, odd, tool)
    ]


def test_reasoning_is_kept_apart_and_billed(tmp_path, provider, route):
    provider.respond = lambda *_: Answer("42", reasoning="six sevens " * 10)
    rig = Rig(tmp_path, m=provider.entry(route))
    [reply] = rig.ask([question()])
    assert (reply.text, reply.reasoning) == ("42", "six sevens " * 10)
    assert rig.client.spent.tokens == provider.input_tokens + provider.output_tokens


def test_a_function_whose_code_was_edited_is_asked_again(tmp_path, agent, monkeypatch):
    def reply(source):
        (tmp_path / "contract_agent.py").write_text(source)
        sys.modules.pop("contract_agent", None)
        (answer,) = Rig(tmp_path, m={"model": f"{agent}:sync"}).ask([question()])
        return answer.text, answer.replayed

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    replies = [reply(source) for source in (AGENT, AGENT.replace("echo", "again"), AGENT)]
    assert replies == [("echo hi", False), ("again hi", False), ("echo hi", True)]


def test_a_bug_in_a_function_fails_its_call_at_once(tmp_path, agent):
    rig = Rig(tmp_path, m={"model": f"{agent}:sync"})
    bug, fine = rig.ask([question("bug"), question()])
    rig.journal.seal()
    assert (bug.finish, fine.finish, rig.client.lost) == ("error", "stop", {})
    assert "TypeError" in bug.error
    assert [row["tries"] for row in ledger(tmp_path)] == [1, 1]


def test_a_local_model_is_free_limited_and_restarted_on_any_port(tmp_path, monkeypatch):
    with Provider(keyless=True, latency=0.02) as provider, closed_port() as dead:
        urls = iter([dead, provider.url])
        monkeypatch.setattr(engine, "serve", lambda model: f"{next(urls, provider.url)}/v1")
        rig = Rig(tmp_path, m={"model": "local/tiny"}, budget={"usd": 0})
        assert {reply.finish for reply in rig.ask(questions(12))} == {"stop"}
        assert (provider.peak, rig.client.spent.usd, rig.client.spent.unpriced) == (engine.SLOTS, 0, 0)
    assert all(reply.replayed for reply in Rig(tmp_path, m={"model": "local/tiny"}).ask(questions(12)))


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        ({"error": {"code": 429, "message": "upstream is busy"}}, "rate"),
        ({"choices": []}, "server"),
        ([], "server"),
        ({"choices": [{"message": {"content": "The answer is 1"}, "finish_reason": "error"}]}, "server"),
    ],
)
def test_a_200_that_holds_no_whole_reply_is_a_fault(payload, kind):
    with pytest.raises(Fault) as caught:
        read_completion(payload)
    assert caught.value.kind == kind


@pytest.mark.parametrize("routes", [["direct"], ROUTES[1:]])
@pytest.mark.slow
def test_a_process_is_quiet_stays_on_its_endpoints_and_imports_litellm_only_if_needed(tmp_path, provider, routes):
    provider.script.extend(["500", "broken", "reset"])
    script = f"""
import pathlib, sys
hosts = set()
sys.addaudithook(lambda event, args: event == "socket.getaddrinfo" and hosts.add(args[0]))
from support.providers_client import Rig, question
for entry in {[provider.entry(route) for route in routes]!r}:
    print(Rig(pathlib.Path({str(tmp_path)!r}), m=entry).ask([question()])[0].text)
print("litellm" in sys.modules, hosts - {{"127.0.0.1"}})
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("echo hi\n" * len(routes) + f"{'direct' not in routes} set()\n", "")
