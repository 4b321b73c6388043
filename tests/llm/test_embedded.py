"""Real runs of SmolLM2-135M-Instruct, which is downloaded the first time."""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from benchwright.llm.embedded import engine
from benchwright.llm.embedded.engine import gguf_path, serve
from benchwright.schemas.errors import InputError

TINY = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def chat(url, prompt, **fields):
    body = {"messages": [{"role": "user", "content": prompt}], "max_tokens": 16, "temperature": 0} | fields
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode())
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)["choices"][0]["message"]["content"]


def listening(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", urlsplit(url).port)) == 0


def test_the_converted_model_talks_sense():
    assert "Paris" in chat(serve(TINY), "What is the capital of France?")


def test_a_schema_is_enforced():
    schema = {"type": "object", "properties": {"pet": {"enum": ["cat", "dog"]}}, "required": ["pet"]}
    shape = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
    assert json.loads(chat(serve(TINY), "Name a pet.", response_format=shape, max_tokens=40))["pet"] in ("cat", "dog")


def test_one_server_a_file_whatever_the_name_or_thread():
    with ThreadPoolExecutor(4) as threads:
        urls = set(threads.map(serve, [TINY, f"local/{gguf_path(TINY)}"] * 2))
    assert len(urls) == 1
    assert urls.pop().startswith("http://127.0.0.1:")


def test_a_dead_server_is_started_again():
    serve(TINY)
    process = engine._servers[gguf_path(TINY)].process
    process.kill()
    process.wait()
    assert listening(serve(TINY))


@pytest.mark.parametrize("killed", [False, True])
def test_a_cached_model_is_served_offline_in_silence_and_ends_with_its_parent(killed):
    gguf_path(TINY)
    script = f"from benchwright.llm.embedded.engine import serve; print(serve({TINY!r}), flush=True); input()"
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    with subprocess.Popen([sys.executable, "-c", script], text=True, env=offline, **pipes) as parent:
        url = parent.stdout.readline().strip()
        assert chat(url, "Hello", max_tokens=2)
        if killed:
            parent.kill()
        assert parent.communicate("\n") == ("", "")
    deadline = time.monotonic() + 20
    while listening(url) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not listening(url)


def test_a_cut_off_file_is_named(tmp_path, capfd):
    with gguf_path(TINY).open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(5_000_000))
    capfd.readouterr()
    with pytest.raises(InputError, match=r"cut\.gguf could not be loaded: .*corrupted or incomplete") as raised:
        serve(f"local/{tmp_path}/cut.gguf")
    assert len(str(raised.value).splitlines()) == 2
    assert capfd.readouterr() == ("", "")
