"""Thirty nights of the real stages on simulated models, of which four improve and one suffers a regression.

Usage: python -m benchmarks.nights [--nights 30] [--random-seed 0] 2>/dev/null
"""

import argparse
import tempfile
from statistics import correlation, fmean, linear_regression, stdev

from scipy.optimize import brentq

from benchmarks.bare_night import bare_night
from benchwright.schemas.errors import GateFailed
from benchwright.schemas.tables.evolution import OutcomeRow
from benchwright.schemas.tables.items import ScoreRow
from benchwright.schemas.tables.nightly import AnchorRow, DriftRow, RetirementRow
from benchwright.schemas.tables.ratings import RatingRow
from benchwright.scoring.ratings.scale import ELO_PER_LOGIT
from benchwright.tasks.releases.history import releases_of
from benchwright.warehouse.store import Warehouse
from tests.support.bench import Bench
from tests.support.providers import Provider
from tests.support.simulation import World, make_seeds, sigmoid

SEEDS = make_seeds(250)
METRICS = ("mean_accuracy", "difficulty", "separability", "separated_pairs")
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


def run_night(bench: Bench, world: World, night: int, log: list[dict]) -> None:
    store, truth = Warehouse.create(bench.warehouse), abilities_on(night)
    drop = log[-1]["drop"] if log else 0.0
    if night >= REGRESSION_NIGHT and not drop:
        drop = planted_drop(world, store.read(log[-1]["run"], AnchorRow), truth[REGRESSING])
    truth[REGRESSING] -= drop
    world.settings.abilities.update(truth)
    try:
        bare_night(bench)
    except GateFailed as stop:
        print(f"{night:5}  {str(stop).splitlines()[0]}", flush=True)
        return
    release = releases_of(store)[-1]
    run = release.run_id
    scores = {(row.item_set, row.metric): row.value for row in store.read(run, ScoreRow) if not row.model}
    ratings = {row.model: row.rating for row in store.read(run, RatingRow)}
    changes = {row.model: row.shift for row in store.read(run, DriftRow, changed=[True])}
    log.append({"number": night, "run": run, "drop": drop, "truth": truth, "ratings": ratings, "changes": changes})
    figures = [" ".join(f"{100 * scores[name, metric]:5.1f}" for metric in METRICS) for name in ("seeds", "release")]
    changed = ", ".join(f"{model} {100 * shift:+.0f}" for model, shift in changes.items())
    no_harder = len(store.read(run, OutcomeRow, outcome=["no_harder"]))
    counts = f"{release.items:5} {len(store.read(run, RetirementRow)):7} {no_harder:9}"
    print(f"{night:5}  {release.status:10} {counts} | {' | '.join(figures)} | {changed}", flush=True)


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


def bench_in(folder: str, provider: Provider) -> Bench:
    # At temperature 1 each reply is a new draw, which is the hard case for the watch.
    roles = {"pool": list(abilities_on(1))}
    return Bench(folder, provider, SEEDS, roles=roles, evolution={"rounds": 2}, solver={"temperature": 1})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--random-seed", type=int, default=0)
    parser.add_argument("--folder", help="Keep the config and the warehouse here.")
    options = parser.parse_args()
    world, log = World(SEEDS, abilities=abilities_on(1), random_seed=options.random_seed), []
    print(f"night  status     items retired no_harder | seeds: {', '.join(METRICS)} | release: the same | changed")
    with tempfile.TemporaryDirectory() as scratch, Provider(world.respond) as provider:
        bench = bench_in(options.folder or scratch, provider)
        for night in range(1, options.nights + 1):
            run_night(bench, world, night, log)
    report(log)


if __name__ == "__main__":
    main()
