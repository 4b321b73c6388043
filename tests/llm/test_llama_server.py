"""The direct transport against a real server: llama.cpp's, with a 135M model."""

import asyncio
import json
import shutil
import subprocess
import time
import urllib.request
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import pytest
from pydantic import BaseModel

from benchwright.llm.embedded.engine import gguf_path
from benchwright.llm.structured import ask_for
from benchwright.schemas.errors import InputError
from benchwright.schemas.items import Item
from support.commands import command, pool_only
from support.providers import closed_port
from support.providers_client import Rig, ledger, question

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server")]


class Sky(BaseModel):
    colour: Literal["blue", "green"]
    is_sure: bool


@pytest.fixture(scope="module")
def url():
    weights = gguf_path("local/HuggingFaceTB/SmolLM2-135M-Instruct")
    with closed_port() as address:
        port = address.rpartition(":")[2]
    words = ["llama-server", "-m", weights, "--port", port, "-c", "512", "-np", "2", "-t", "1", "--api-key", "sesame"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(OSError), urllib.request.urlopen(f"{address}/health"):
                    break
                time.sleep(0.2)
            yield f"{address}/v1"
        finally:
            server.kill()


def test_the_direct_transport_on_llama_server(tmp_path, url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "sesame")
    entry = {"model": "any", "base_url": url, "api_key_env": "LLAMA_KEY", "concurrency": 2}
    requests = [question("What is the capital of France?", temperature=0, max_tokens=40, fixed_room=True)]
    requests += [
        question("Write a long story.", temperature=1, max_tokens=4, fixed_room=True, sample=n) for n in range(3)
    ]
    requests += [question("word " * 3000)]

    async def work(client):
        await client.preflight(["m"])
        sky, _ = await ask_for(client.ask, question("What colour is the sky? Use JSON.", temperature=0), Sky)
        return sky, await asyncio.gather(*map(client.ask, requests))

    rig = Rig(tmp_path, m=entry)
    sky, (capital, *stories, too_long) = rig.run(work)
    assert isinstance(sky, Sky) and "Paris" in capital.text
    assert {story.finish for story in stories} == {"length"} and len({story.text for story in stories}) == 3
    assert (too_long.finish, rig.client.lost) == ("error", {}) and "context" in too_long.error
    rig.journal.seal()
    # Now and then this server loses a request, which is sent again.
    rows = [row for row in ledger(tmp_path) if row["finish"] != "no_reply"]
    assert sorted(row["output_tokens"] for row in rows if "story" in row["prompt"]) == [4, 4, 4, 16, 16, 16]


def test_the_contract_holds_on_llama_server(tmp_path, url, monkeypatch):
    """With no settings: the room is far past the server's window, and replies are streamed."""
    monkeypatch.setenv("LLAMA_KEY", "sesame")
    entry = {"model": "any", "base_url": url, "api_key_env": "LLAMA_KEY", "concurrency": 1}
    capital = question("What is the capital of France?", temperature=0)
    rig = Rig(tmp_path, streamed=entry, whole=entry | {"params": {"stream": False}})
    streamed, whole = rig.ask([replace(capital, model=name) for name in ("streamed", "whole")])
    rows = {row["model"]: row for row in rig.rows()}
    assert "Paris" in streamed.text and (streamed.text, streamed.finish) == (whole.text, "stop")
    assert len({(row["input_tokens"], row["output_tokens"], row["tries"]) for row in rows.values()}) == 1
    assert [json.loads(rows[name]["settings"]).get("stream") for name in ("streamed", "whole")] == [True, None]

    # A reply that fills the window is cut off once, and more room is not bought.
    endless = entry | {"params": {"ignore_eos": True}}
    rig = Rig(tmp_path / "endless", m=endless, budget={"tokens": 100_000})
    [reply] = rig.ask([question("Write a long story.")])
    [row] = rig.rows()
    assert (reply.finish, row["tries"]) == ("length", 1) and 200 < row["output_tokens"] <= 256
    assert rig.client.spent.tokens == row["input_tokens"] + row["output_tokens"]


def test_evaluate_on_llama_server(bench, url, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", "sesame")
    capitals = {"France": "Paris", "Italy": "Rome", "Japan": "Tokyo", "Spain": "Madrid"}
    items = [Item(id=c, question=f"What is the capital of {c}?", answer=a, kind="text") for c, a in capitals.items()]
    entry = {"model": "any", "base_url": url, "api_key_env": "LLAMA_KEY", "concurrency": 2, "max_tokens": 30}
    made = bench(items, roles=pool_only("m"), models={"m": entry}, solver={"template": "{{ question }}"})
    command(made, "evaluate")
    assert made.value("SELECT count(*) FROM responses WHERE correct") >= 2
    assert "Calls: 0" in command(made, "evaluate --reuse").out


def test_a_missing_key_on_llama_server(tmp_path, url):
    rig = Rig(tmp_path, m={"model": "any", "base_url": url})

    async def work(client):
        # Some builds list their models to anyone, and the first call is then the one refused.
        with suppress(InputError):
            await client.preflight(["m"])
        return await client.ask(question())

    assert rig.run(work).finish == "error" and "key was rejected" in rig.client.lost["m"]
