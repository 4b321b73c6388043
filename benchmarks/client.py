"""Calls a second through the client and its journal, to a loopback server in another process."""

import asyncio
import multiprocessing
import os
import resource
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchwright.llm.client import Client
from benchwright.schemas.calls import Request
from benchwright.schemas.settings.models import Budget, ModelSpec, Retries
from benchwright.warehouse.journal import Journal
from tests.support.providers import KEY, KEY_ENV, ROUTES, Provider

CONCURRENCY = 128
QUESTION = "A shop packs {} boxes of twelve pens and sells a third of them. How many pens are left? " * 3


def serve(pipe: Connection, route: str, latency: float) -> None:
    with Provider(latency=latency) as provider:
        pipe.send(provider.entry(route, concurrency=CONCURRENCY))
        pipe.recv()


async def run(root: Path, entry: dict[str, Any], count: int, label: str) -> None:
    journal = Journal(root, "run")
    client = Client({"m": ModelSpec(**entry)}, journal, budget=Budget(calls=10**9), retries=Retries())
    await client.ask(Request("m", [{"role": "user", "content": "Load the transport."}], "warm"))
    numbers = iter(range(count))

    async def worker() -> None:
        for number in numbers:
            content = QUESTION.replace("{}", str(number))
            reply = await client.ask(Request("m", [{"role": "user", "content": content}], "probe"))
            assert reply.finish == "stop"

    started, processor = time.perf_counter(), time.process_time()
    await asyncio.gather(*(worker() for _ in range(1000)))
    journal.seal()
    rate, each = count / (time.perf_counter() - started), (time.process_time() - processor) / count
    await client.aclose()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{label:22} {count:8,} calls {rate:9,.1f} a second {each * 1000:7.3f} ms of CPU each, peak {peak:.0f} MB")


def measure(route: str, count: int, latency: float = 0.0, *, replay: bool = False) -> None:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=serve, args=(theirs, route, latency), daemon=True)
    server.start()
    entry = ours.recv()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(run(Path(folder), entry, count, f"{route}, {latency:g} s latency"))
        if replay:
            asyncio.run(run(Path(folder), entry, count, "replay"))
    ours.send("stop")
    server.join()


if __name__ == "__main__":
    os.environ[KEY_ENV] = KEY
    measure("direct", 20_000)
    measure("direct", 200_000, replay=True)
    measure("direct", 30 * CONCURRENCY, latency=1)
    for route in ROUTES[1:]:
        measure(route, 500)
