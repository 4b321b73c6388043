"""Whole commands against a simulated provider: room to think, a cap under billed faults, and killed batches."""

import argparse
import asyncio
import os
import subprocess
import tempfile
import threading

from benchwright.runtime.temporary_server import temporary_server
from benchwright.schemas.items import Item
from tests.support.bench import COMMAND, Bench
from tests.support.providers import BILLED, ROUTES, Provider
from tests.support.providers_wire import Answer

ITEMS = [Item(id=f"q{n}", question=f"{n} plus 1?", answer=str(n + 1), kind="numeric") for n in range(200)]
PRICE = {"input": 2, "output": 10}
SCORES = "SELECT * EXCLUDE (run_id) FROM scores ORDER BY ALL"


def respond(model: str, messages: list[dict], body: dict) -> Answer:
    """Its true score is 75%: on a quarter of the items it thinks for 12,000 tokens, and is wrong."""
    number = int(messages[-1]["content"].split()[0])
    hard = number % 4 == 0
    return Answer(f"Answer: {number + 1 + hard}", reasoning="hmm " * (12_000 if hard else 100))


def bench_on(folder: str, provider: Provider, route: str, **entry: object) -> Bench:
    roles = {"generator": None, "judges": [], "pool": ["m"]}
    bench = Bench(tempfile.mkdtemp(dir=folder), provider, ITEMS, roles=roles)
    bench.configure(models={"m": provider.entry(route, **entry)})
    return bench


def room(folder: str, route: str) -> None:
    with Provider(respond) as provider:
        bench = bench_on(folder, provider, route)
        assert bench.cli("evaluate").returncode == 0
        score = bench.value("SELECT value FROM scores WHERE metric = 'accuracy'")
        print(f"{route}: {score:.1%}, with {len(provider.served) - len(ITEMS)} calls bought twice.", flush=True)


def cap(folder: str, route: str) -> None:
    """Two in five replies are billed and lost, and the long ones are first cut off at the entry's `max_tokens`."""
    with Provider(respond, fault_rate=0.4, faults=BILLED) as provider:
        bench = bench_on(folder, provider, route, price=PRICE, timeout=1, max_tokens=4000)
        assert bench.cli("evaluate", "--set", "budget.usd=3").returncode == 3
        bill = (PRICE["input"] * provider.input_tokens + PRICE["output"] * provider.output_tokens) / 1e6
        counted, cut_off = bench.sql("SELECT sum(usd), count_if(finish = 'length') FROM calls")[0].values()
        faults = f"{provider.injected.total()} billed faults and {cut_off} cut-offs"
        print(f"{route}: under a cap of $3, {faults}; the server bills ${bill:.2f}, the ledger ${counted:.2f}.")


def batches(folder: str, route: str) -> None:
    """The kill comes as the batch is on its way, once it is made but before its id is known, and during the wait."""
    with Provider(respond) as provider:
        plain = bench_on(folder, provider, route)
        assert plain.cli("evaluate").returncode == 0
    for step in ("arriving", "created", "polled"):
        with Provider(respond) as provider:
            bench = bench_on(folder, provider, route, batch=True)
            kill_at(bench, step)
            assert bench.cli("rerun", "latest").returncode == 0
            same = "equal" if bench.sql(SCORES) == plain.sql(SCORES) else "DIFFER from"
            bought = f"{len(provider.served)} requests bought for {len(ITEMS)} items, {provider.requests} of them live"
            print(f"{route}, killed when {step}: {bought}; the scores {same} a plain run's.", flush=True)


def kill_at(bench: Bench, step: str) -> None:
    reached, killed = threading.Event(), threading.Event()

    async def on(now: str) -> bool:
        if now != step or reached.is_set():
            return False
        reached.set()
        return await asyncio.to_thread(killed.wait)

    bench.provider.batches.on = on
    with subprocess.Popen([*COMMAND, "evaluate"], cwd=bench.folder, stderr=subprocess.DEVNULL) as process:
        struck = reached.wait(300)
        process.kill()
    killed.set()
    assert struck


def main() -> None:
    parts = {"room": room, "cap": cap, "batches": batches}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--routes", nargs="*", choices=ROUTES)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, temporary_server() as url:
        os.environ["PREFECT_API_URL"] = url or ""
        for route in asked.routes or [route for route in ROUTES if (route, asked.part) != ("gemini", "batches")]:
            parts[asked.part](folder, route)


if __name__ == "__main__":
    main()
