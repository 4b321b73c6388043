"""`evolve` on simulated reasoning models: `--estimate` against the real cost, and a run on a tenth of that cost."""

import argparse
import os
import random
import re
import tempfile

from benchwright.runtime.temporary_server import temporary_server
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.providers_wire import Answer
from tests.support.simulation import GENERATOR, JUDGES, World, make_seeds

PRICES = {GENERATOR: (3, 15), JUDGES[0]: (1.25, 10), "sim-2": (0.1, 0.4), "sim-4": (0.3, 2.5), "sim-6": (1, 5)}
"""Dollars a million tokens, in and out."""
THINKING = {GENERATOR: 3000, JUDGES[0]: 800, "sim-2": 200, "sim-4": 600, "sim-6": 1500}
"""Each model's median tokens of thought. They vary with the seed's question, and again from call to call."""


def reasoning(world: World, random_seed: int) -> Provider:
    def respond(model: str, messages: list[dict], body: dict) -> Answer:
        text = messages[-1]["content"]
        about = re.search(r"Seed \d+|Tally \w+ \w+|Simulated: \w+ \w+|$", text)
        assert about
        shared, own = (random.Random(f"{random_seed}{label}") for label in (about[0], model + text))
        steps = max(1, text.count(" It ")) ** 0.5 if "<" not in text else 1
        tokens = THINKING[model] * steps * shared.lognormvariate(0, 0.5) * own.lognormvariate(0, 0.5)
        return Answer(world.respond(model, messages, body), reasoning="hmm " * round(tokens))

    return Provider(respond)


def priced_bench(folder: str, provider: Provider, seeds: list, random_seed: int) -> Bench:
    roles = {"judges": JUDGES[:1], "pool": list(PRICES)[2:]}
    bench = Bench(folder, provider, seeds, roles=roles, random_seed=random_seed)
    prices = {name: {"input": low, "output": high} for name, (low, high) in PRICES.items()}
    bench.configure(models={name: provider.entry("direct", name, price=price) for name, price in prices.items()})
    return bench


def say(bench: Bench, *words: object, exits: int = 0) -> str:
    done = bench.cli(*words)
    assert done.returncode == exits, done.stderr[-3000:]
    return done.stdout


def estimate(bench: Bench) -> list[float]:
    """Dollars: expected, low and high."""
    found = re.search(r"Estimate: .*\$(\S+)\.\nRange: .*\$(\S+) to \$(\S+)\.", say(bench, "evolve", "--estimate"))
    assert found
    return [float(figure.replace(",", "")) for figure in found.groups()]


def full_cost(bench: Bench) -> float:
    estimates = {"with no earlier call": estimate(bench)}
    say(bench, "evolve", "--limit", 20)
    estimates["after a pilot of 20"] = estimate(bench)
    say(bench, "evolve")
    totals = "SELECT count(*), sum(usd), count(*) - count(DISTINCT key) FROM calls"
    calls, usd, twice = bench.sql(totals)[0].values()
    print(f"The pilot and the full run: {calls:,} calls, {twice} of them repeats, ${usd:.2f}.")
    for when, (expected, low, high) in estimates.items():
        print(f"  --estimate {when}: {expected / usd - 1:+.1%}, range ${low:.2f} to ${high:.2f}", flush=True)
    return usd


def on_a_budget(bench: Bench, usd: float) -> None:
    say(bench, "evolve", "--set", f"budget.usd={usd}", exits=3)
    spent, items = bench.value("SELECT sum(usd) FROM calls"), len(bench.release())
    waiting = bench.value("SELECT count(*) FROM outcomes WHERE outcome = 'waiting'")
    batches = bench.value("SELECT count(*) FROM stages WHERE stage = 'measure'")
    assert spent <= usd
    print(f"${spent:.2f} of ${usd:.2f} in {batches} batches; {items} items released; {waiting} seeds wait.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    parser.add_argument("--random-seed", type=int, default=0)
    parser.add_argument("--families", action="store_true", help="The generator writes families, not rewrites.")
    parser.add_argument("--tenth", action="store_true", help="Also run on a tenth of the cost.")
    asked = parser.parse_args()
    seeds = make_seeds(asked.seeds)
    world = World(seeds, random_seed=asked.random_seed, families=(lambda rng, seed: {}) if asked.families else None)
    with (
        tempfile.TemporaryDirectory() as folder,
        temporary_server() as url,
        reasoning(world, asked.random_seed) as models,
    ):
        os.environ["PREFECT_API_URL"] = url or ""
        needed = full_cost(priced_bench(f"{folder}/full", models, seeds, asked.random_seed))
        if asked.tenth:
            on_a_budget(priced_bench(f"{folder}/tenth", models, seeds, asked.random_seed), needed / 10)


if __name__ == "__main__":
    main()
