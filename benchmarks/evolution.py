"""Rewrites by the climb and by the `arenabencher` preset, through the whole flow, on simulated models.

Half the seeds are numeric and half are choices. The hidden truth says which released items are invalid. Six simulated
models that the run never meets give the held-out figures, from their exact chances on the valid items.
"""

import argparse
import tempfile
from typing import Any

import numpy as np

import benchwright
from benchwright.schemas.items import Item
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulation import HELD_OUT, World, make_seeds

WORLDS: dict[str, dict[str, Any]] = {
    "plain": {},
    "share-10": {"shared_mistakes": 0.1},
    "share-30": {"shared_mistakes": 0.3},
    "repeat-10": {"shared_mistakes": 0.1, "repeats_mistakes": True},
    "repeat-30": {"shared_mistakes": 0.3, "repeats_mistakes": True},
}


def held_out(world: World, items: list[Item]) -> tuple[float, float]:
    """Difficulty and separability, as the published method defines them."""
    chances = [[world.chance(model, world.truth_of(i), len(i.choices or ())) for i in items] for model in HELD_OUT]
    accuracies = np.mean(chances, axis=1)
    return 1 - accuracies.max(), np.abs(accuracies - accuracies.mean()).mean()


def one_run(count: int, random_seed: int, preset: str, world_name: str) -> str:
    seeds = make_seeds(count, ("numeric", "choice"))
    world = World(seeds, random_seed=random_seed, **WORLDS[world_name])
    with tempfile.TemporaryDirectory() as folder, Provider(world.respond) as provider:
        evolution = {"preset": preset, "operators": ["rewrite"]}
        bench = Bench(folder, provider, seeds, random_seed=random_seed, evolution=evolution)
        run_id = bench.flow(benchwright.evolve).run_id
        items = [row.item for row in Warehouse(bench.warehouse).read(run_id, ReleasedItemRow)]
        calls = len(provider.served)
    valid = [item for item in items if world.truth_of(item).valid]
    (difficulty, separability), (before, apart) = held_out(world, valid), held_out(world, seeds)
    return (
        f"released {len(items):,} of {count:,}, invalid {1 - len(valid) / len(items):.2%}, "
        f"difficulty {difficulty:.3f} (seeds {before:.3f}), separability {separability:.3f} (seeds {apart:.3f}), "
        f"{calls / len(valid):.1f} calls a valid item"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5000)
    parser.add_argument("--random-seed", type=int, default=1)
    parser.add_argument("--presets", nargs="+", default=["default", "arenabencher"])
    parser.add_argument("--worlds", nargs="+", choices=WORLDS, default=list(WORLDS))
    options = parser.parse_args()
    for world in options.worlds:
        for preset in options.presets:
            figures = one_run(options.seeds, options.random_seed, preset, world)
            print(f"simulated, {world}, {preset}: {figures}", flush=True)


if __name__ == "__main__":
    main()
