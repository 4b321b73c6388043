"""Thirty nights of the real flow on simulated models, of which four improve and one suffers a regression.

Usage: python -m benchmarks.nights [--nights 30] [--random-seed 0] 2>/dev/null
"""

import argparse
import tempfile
from statistics import correlation, fmean, linear_regression, stdev

from scipy.optimize import brentq

from benchwright.cli.launching import prefect_server
from benchwright.schemas.tables.items import ScoreRow
from benchwright.schemas.tables.nightly import AnchorRow, DriftRow, RetirementRow
from benchwright.schemas.tables.ratings import RatingRow
from benchwright.scoring.ratings.scale import ELO_PER_LOGIT
from benchwright.tasks.nightly.history import releases_of
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulation import World, make_seeds, sigmoid

SEEDS = 250
CONSTANT, REGRESSING, REGRESSION_NIGHT, REGRESSION = "constant", "steps", 18, 0.10


def abilities_on(night: int) -> dict[str, float]:
    """In logits. Three models rise a little each night, and one by a new checkpoint every tenth."""
    gain = 0.12 * (night - 1)
    steps = 0.4 + 1.5 * ((night - 1) // 10)
    return {"weak": -1.5 + gain, "middling": -0.5 + gain, REGRESSING: steps, CONSTANT: 1.0, "strong": 1.5 + gain}


def planted_drop(world: World, anchors: list[AnchorRow], ability: float) -> float:
    """The loss of ability that costs ten points on the anchors."""
    truths = [world.truth_of(row) for row in anchors]

    def accuracy(at: float) -> float:
        return fmean(truth.valid * sigmoid(truth.slope * (at - truth.difficulty)) for truth in truths)

    return brentq(lambda drop: accuracy(ability) - accuracy(ability - drop) - REGRESSION, 0, 10)


def run_nights(bench: Bench, world: World, nights: int) -> list[dict]:
    from benchwright import nightly
    from benchwright.schemas.errors import GateFailed

    store, log, drop = Warehouse.create(bench.warehouse), [], 0.0
    print("night  status     items retired | seeds: accuracy separability pairs | release: the same | changed")
    for night in range(1, nights + 1):
        truth = abilities_on(night)
        if night == REGRESSION_NIGHT:
            drop = planted_drop(world, store.read(log[-1]["run"], AnchorRow), truth[REGRESSING])
        truth[REGRESSING] -= drop
        world.settings.abilities.update(truth)
        try:
            bench.flow(nightly)
        except GateFailed as stop:
            if "is held" not in str(stop):
                print(f"{night:5}  {str(stop).splitlines()[0]}", flush=True)
                continue
        release = releases_of(store)[-1]
        run = release.run_id
        scores = {(row.item_set, row.metric): row.value for row in store.read(run, ScoreRow) if not row.model}
        ratings = {row.model: row.rating for row in store.read(run, RatingRow)}
        changes = {row.model: row.shift for row in store.read(run, DriftRow, changed=[True])}
        log.append({"number": night, "run": run, "truth": truth, "ratings": ratings, "changes": changes})
        figures = [
            " ".join(f"{100 * scores[name, m]:5.1f}" for m in ("mean_accuracy", "separability", "separated_pairs"))
            for name in ("seeds", "release")
        ]
        changed = ", ".join(f"{model} {100 * shift:+.0f}" for model, shift in changes.items())
        counts = f"{release.items:5} {len(store.read(run, RetirementRow)):7}"
        print(f"{night:5}  {release.status:10} {counts} | {' | '.join(figures)} | {changed}", flush=True)
    return log


def report(log: list[dict]) -> None:
    pairs = [(night["truth"][model], rating) for night in log for model, rating in night["ratings"].items()]
    print(f"\nLinked rating against true ability, {len(pairs)} pairs: r = {correlation(*zip(*pairs, strict=True)):.3f}")
    flat = [night["ratings"][CONSTANT] for night in log]
    trend = linear_regression(range(len(flat)), flat).slope * (len(flat) - 1)
    print(f"Constant model: standard deviation {stdev(flat):.0f} points, trend {trend:+.0f} over all nights")
    for model in log[0]["truth"]:
        gain = ELO_PER_LOGIT * (log[-1]["truth"][model] - log[0]["truth"][model])
        print(f"  {model}: rated {log[-1]['ratings'][model] - log[0]['ratings'][model]:+.0f}, truly {gain:+.0f}")
    # An alarm is false unless the model has moved that way since its last one.
    since, alarms, false, caught = dict.fromkeys(log[0]["truth"], 0), 0, 0, None
    for at, night in enumerate(log):
        for model, shift in night["changes"].items():
            alarms += 1
            false += not any(
                shift * (night["truth"][model] - old["truth"][model]) > 0 for old in log[since[model] : at]
            )
            since[model] = at
            if model == REGRESSING and shift < 0 and night["number"] >= REGRESSION_NIGHT:
                caught = caught or night["number"]
    print(f"Regression planted on night {REGRESSION_NIGHT}, flagged on night {caught}; {alarms} alarms, {false} false")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--random-seed", type=int, default=0)
    parser.add_argument("--folder", help="Keep the config and the warehouse here.")
    options = parser.parse_args()
    seeds = make_seeds(SEEDS)
    world = World(seeds, abilities=abilities_on(1), random_seed=options.random_seed)
    settings = {
        "roles": {"pool": list(abilities_on(1))},
        "evolution": {"rounds": options.rounds},
        "solver": {"temperature": 1},  # Each reply is a new draw, which is the hard case for the watch.
    }
    with tempfile.TemporaryDirectory() as scratch, prefect_server(), Provider(world.respond) as provider:
        report(run_nights(Bench(options.folder or scratch, provider, seeds, **settings), world, options.nights))


if __name__ == "__main__":
    main()
