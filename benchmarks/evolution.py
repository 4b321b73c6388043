"""The default selection beside the `arenabencher` preset, through the whole flow, on simulated models.

Half the seeds are numeric and half are choices. The hidden truth says which released items are invalid. Six simulated
models that the run never meets give the held-out figures, from their exact chances on the valid items.
"""

import argparse
import json
import tempfile
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np

import benchwright
from benchwright.schemas.items import Item
from benchwright.schemas.tables.evolution import CandidateRow
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulation import HELD_OUT, World, make_seeds

KINDS = ("numeric", "choice")
# The candidates that every panel model failed and that came up for confirmation, with what became of them.
ALL_FAIL = """
    SELECT item_id, bool_and(passed) AS survived FROM (
        SELECT item_id FROM responses WHERE purpose = 'probe' GROUP BY ALL HAVING count(*) = 3 AND NOT bool_or(correct)
    ) JOIN verdicts ON candidate_id = item_id AND step = 'confirm' GROUP BY ALL
"""


def held_out(world: World, items: list[Item]) -> tuple[float, float]:
    """Difficulty and separability, as the published method defines them."""
    chances = [[world.chance(model, world.truth_of(i), len(i.choices or ())) for i in items] for model in HELD_OUT]
    accuracies = np.mean(chances, axis=1)
    return 1 - accuracies.max(), np.abs(accuracies - accuracies.mean()).mean()


def one_run(count: int, random_seed: int, preset: str, shared_errors: float) -> dict[str, dict[str, float]]:
    seeds = make_seeds(count, KINDS)
    world = World(seeds, random_seed=random_seed, shared_errors=shared_errors)
    with tempfile.TemporaryDirectory() as folder, Provider(world.respond) as provider:
        bench = Bench(folder, provider, seeds, random_seed=random_seed, evolution={"preset": preset})
        run_id = bench.flow(benchwright.evolve).run_id
        store = Warehouse(bench.warehouse)
        released = [row.item for row in store.read(run_id, ReleasedItemRow)]
        fates = {row["item_id"]: row["survived"] for row in bench.sql(ALL_FAIL)}
        all_fail = [row.item() for row in store.read(run_id, CandidateRow, id=fates)]
        spent = bench.sql("SELECT split_part(subject, '~', 1) AS seed, count(*) AS calls FROM calls GROUP BY ALL")
    calls, figures = {row["seed"]: row["calls"] for row in spent}, {}
    for kind in ("all", *KINDS):
        own_seeds, items, hard = (
            [i for i in found if kind in ("all", i.kind)] for found in (seeds, released, all_fail)
        )
        valid = [item for item in items if world.truth_of(item).valid]
        survivors = [fates[item.id] for item in hard if world.truth_of(item).valid]
        difficulty, separability = held_out(world, valid)
        figures[kind] = {
            "invalid": 1 - len(valid) / len(items),
            "difficulty": difficulty,
            "separability": separability,
            "seeds' separability": held_out(world, own_seeds)[1],
            "released": len(items) / len(own_seeds),
            "calls a valid item": sum(calls[seed.id] for seed in own_seeds) / len(valid),
            "all-fail survival": float(np.mean(survivors)) if survivors else np.nan,
        }
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=1000)
    parser.add_argument("--random-seeds", type=int, nargs="+", default=range(1, 6))
    parser.add_argument("--presets", nargs="+", default=["default", "arenabencher"])
    parser.add_argument("--shared-errors", type=float, default=0.2)
    options = parser.parse_args()
    runs, trials = defaultdict(list), list(product(options.random_seeds, options.presets))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        futures = [pool.submit(one_run, options.seeds, *trial, options.shared_errors) for trial in trials]
        for (random_seed, preset), future in zip(trials, futures, strict=True):
            print(json.dumps({"simulated": preset, "random_seed": random_seed} | future.result()), flush=True)
            for kind, values in future.result().items():
                runs[preset, kind].append(values)
    for (preset, kind), results in runs.items():
        means = ", ".join(f"{name} {np.mean([run[name] for run in results]):.4f}" for name in results[0])
        print(f"simulated, {preset}, {kind}: {means}")


if __name__ == "__main__":
    main()
