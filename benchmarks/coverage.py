"""Whether nightly accuracies stay true: the real stages on constant simulated models that sample their answers.

Usage: python -m benchmarks.coverage [--nights 30] [--seeds 40] [--random-seeds 0 1 2 3 4] [--log FILE] 2>/dev/null

Each accuracy is compared with the model's true chance on the items that it was scored on. `--log` keeps the figures,
so that the random seeds can be run apart and reported together.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from statistics import fmean, linear_regression, stdev

from benchmarks.bare_night import bare_night
from benchwright.schemas.errors import GateFailed
from benchwright.schemas.tables.items import ScoreRow
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulation import Truth, World, make_seeds


def true_chance(world: World, model: str, truth: Truth) -> float:
    """Of a reply that matches the key, also where the key is wrong or the question ill posed."""
    if truth.ill_posed:
        return 0.05
    right = world.chance(model, truth)
    return right if truth.valid else (1 - right) * world.settings.trap * (truth.key == truth.trap)


def nights(count: int, size: int, random_seed: int) -> Iterator[dict]:
    seeds = make_seeds(size)
    world = World(seeds, random_seed=random_seed)

    def sampling(model: str, messages: list, body: dict) -> str:
        return world.respond(model, messages, body | {"temperature": 1})

    with tempfile.TemporaryDirectory() as folder, Provider(sampling) as provider:
        bench = Bench(folder, provider, seeds, evolution={"rounds": 1}, random_seed=random_seed)
        store = Warehouse.create(bench.warehouse)
        for night in range(1, count + 1):
            with suppress(GateFailed):  # A night that a check stops reports no score.
                bare_night(bench)
            run = store.run_ids()[-1]
            items = store.read(run, ReleasedItemRow)
            for score in store.read(run, ScoreRow, item_set=["release"], metric=["accuracy"]):
                truths = [
                    world.truth_of(row) for row in items if score.basis != "rotated" or score.model not in row.panel
                ]
                truth = fmean(true_chance(world, score.model, truth) for truth in truths)
                held = score.low <= truth <= score.high
                yield {"seed": random_seed, "night": night, "error": 100 * (score.value - truth), "held": held}


def report(rows: list[dict]) -> None:
    seeds, last = sorted({row["seed"] for row in rows}), max(row["night"] for row in rows)
    print(f"Simulated: {len(seeds)} random seeds, {last} nights, {len(rows)} intervals")
    print(f"Intervals that hold the true accuracy: {fmean(row['held'] for row in rows):.1%}")
    own = [[row for row in rows if row["seed"] == seed] for seed in seeds]
    trends = [linear_regression([r["night"] for r in one], [r["error"] for r in one]).slope * (last - 1) for one in own]
    errors = [fmean(row["error"] for row in one) for one in own]
    for name, values in {"Mean error": errors, "Its trend from the first night to the last": trends}.items():
        spread = f" ± {stdev(values) / len(values) ** 0.5:.2f} (standard error)" if values[1:] else ""
        print(f"{name}, in points: {fmean(values):+.2f}{spread}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--random-seeds", type=int, nargs="*", default=range(5))
    parser.add_argument("--log", type=Path)
    options = parser.parse_args()
    rows = [row for seed in options.random_seeds for row in nights(options.nights, options.seeds, seed)]
    if options.log:
        with options.log.open("a") as log:
            log.writelines(json.dumps(row) + "\n" for row in rows)
        rows = [json.loads(line) for line in options.log.read_text().splitlines()]
    report(rows)


if __name__ == "__main__":
    main()
