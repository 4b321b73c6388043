"""`evolve` on simulated models: `--estimate` against the real cost, and a run on a tenth of that cost."""

import argparse
import os
import re
import shutil
import tempfile

from benchwright.flows.temporary_server import temporary_server
from tests.support.bench import Bench
from tests.support.providers import ROUTES, Provider
from tests.support.simulation import GENERATOR, JUDGES, World, make_seeds

PRICES = {GENERATOR: (3, 15), JUDGES[0]: (1.25, 10), "sim-2": (0.1, 0.4), "sim-4": (0.3, 2.5), "sim-6": (1, 5)}
"""Dollars a million tokens, in and out."""


def priced_bench(folder: str, provider: Provider, seeds: list, route: str) -> Bench:
    bench = Bench(folder, provider, seeds, roles={"judges": JUDGES[:1], "pool": list(PRICES)[2:]})
    prices = {name: {"input": low, "output": high} for name, (low, high) in PRICES.items()}
    bench.configure(models={name: provider.entry(route, name, price=price) for name, price in prices.items()})
    return bench


def say(bench: Bench, *words: object, exits: int = 0) -> str:
    done = bench.cli(*words)
    assert done.returncode == exits, done.stderr[-3000:]
    return done.stdout


def estimate(bench: Bench) -> tuple[float, float]:
    found = re.search(r"Estimate: ([\d,]+) calls.*\$([\d,]+\.\d+)", say(bench, "evolve", "--estimate"))
    assert found
    return float(found[1].replace(",", "")), float(found[2].replace(",", ""))


def full_cost(bench: Bench) -> float:
    estimates = {"with no earlier call": estimate(bench)}
    say(bench, "evolve", "--limit", 10)
    estimates["after a pilot of 10"] = estimate(bench)
    say(bench, "evolve")
    totals = "SELECT count(*), sum(usd), count(*) - count(DISTINCT key) FROM calls"
    calls, usd, twice = bench.sql(totals)[0].values()
    print(f"The pilot and the full run: {calls:,} calls, {twice} of them repeats, ${usd:.2f}.")
    for when, (expected_calls, expected_usd) in estimates.items():
        print(f"  --estimate {when}: calls {expected_calls / calls - 1:+.1%}, cost {expected_usd / usd - 1:+.1%}")
    return usd


def on_a_budget(bench: Bench, usd: float, route: str) -> None:
    say(bench, "evolve", "--set", f"budget.usd={usd}", exits=3)
    spent, items = bench.value("SELECT sum(usd) FROM calls"), len(bench.release())
    waiting = bench.value("SELECT count(*) FROM outcomes WHERE outcome = 'waiting'")
    scored = bench.value("SELECT min(n) FROM scores WHERE item_set = 'release' AND metric = 'accuracy'")
    batches = bench.value("SELECT count(*) FROM stages WHERE stage = 'measure'")
    assert spent <= usd
    print(
        f"{route}: ${spent:.3f} of ${usd:.3f} in {batches} batches; {items} items released, "
        f"each model scored on {scored}; {waiting} seeds wait.",
        flush=True,
    )
    shutil.rmtree(bench.warehouse)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=500)
    parser.add_argument("--routes", nargs="*", default=list(ROUTES), choices=ROUTES)
    asked = parser.parse_args()
    seeds = make_seeds(asked.seeds)
    with (
        tempfile.TemporaryDirectory() as folder,
        temporary_server() as server,
        Provider(World(seeds).respond) as models,
    ):
        server.wait()
        os.environ["PREFECT_API_URL"] = server.url
        needed = full_cost(priced_bench(f"{folder}/full", models, seeds, "direct"))
        for route in asked.routes:
            on_a_budget(priced_bench(f"{folder}/{route}", models, seeds, route), needed / 10, route)


if __name__ == "__main__":
    main()
