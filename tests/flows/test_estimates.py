"""`--estimate` against what simulated runs then cost."""

from types import SimpleNamespace

import pytest

from benchwright.cli.init import STARTER_CONFIG
from benchwright.formats.config import load_config
from benchwright.llm.prices import listing_of
from support.bench import write_items
from support.commands import command, estimate, latest, pool_only
from support.nights import night, quick
from support.providers_wire import Answer
from support.simulation import make_seeds

PRICED = {"price": {"input": 1, "output": 4}}


def cost_of_latest(made):
    return sum(row["usd"] for row in latest(made, "calls", "usd"))


def think(made, tokens):
    made.provider.respond = lambda *request: Answer(made.world.respond(*request), reasoning="hmm " * tokens)


def test_the_starter_names_current_models_and_its_budget_fits(tmp_path):
    made = SimpleNamespace(folder=tmp_path)
    command(made, "init")
    write_items(tmp_path / "seeds.jsonl", make_seeds(100))
    listings = [listing_of(spec) for spec in load_config(str(STARTER_CONFIG), []).config.models.values()]
    assert all(listing and "deprecation_date" not in listing for listing in listings)
    for line in ("evolve", "nightly", "evaluate", "play separation", "play peer-review", "play duel"):
        found = estimate(made, line)
        assert 0 < found.low < found.usd < found.high and "falls short" not in found.out
        assert "The budget falls short: `budget.usd` ($0.1000)" in estimate(made, f"{line} --set budget.usd=0.1").out
    assert not (tmp_path / "benchwright-data").exists()


def test_an_estimate_takes_measured_tokens_of_the_same_model_only(bench):
    made = bench(make_seeds(20), roles=pool_only("sim-1"), entry=PRICED)
    think(made, 2000)
    guess = estimate(made, "evaluate")
    command(made, "evaluate --limit 5")
    pilot, measured = cost_of_latest(made), estimate(made, "evaluate")
    assert guess.usd < 4 * pilot < guess.high and measured.low == measured.high == pytest.approx(4 * pilot, rel=0.02)
    assert "has made 5 of these calls" in measured.out
    assert "falls short" not in estimate(made, f"evaluate --set budget.usd={3.2 * pilot}").out
    halved = estimate(made, "evaluate --set models.sim-1.batch=true")
    assert halved.usd == pytest.approx(measured.usd / 2, rel=0.01)
    assert estimate(made, "evaluate --set models.sim-1.model=another") == guess


@pytest.mark.slow
def test_a_nights_estimate_holds_its_cost(bench):
    made = bench(make_seeds(24), **quick(entry=PRICED, nightly={"anchors": 10}))
    think(made, 500)
    for _ in range(4):
        found = estimate(made, "nightly")
        night(made)
        assert found.low < cost_of_latest(made) < found.high, found.out
    assert "latest nights" in found.out and found.usd == pytest.approx(cost_of_latest(made), rel=0.35)


@pytest.mark.slow
def test_only_baseline_and_measure_are_batched_and_the_release_is_the_same(bench):
    plain, batched = (bench(make_seeds(4), evolution={"rounds": 1}, entry=PRICED | {"batch": b}) for b in (False, True))
    for made in (plain, batched):
        command(made, "evolve")
    stages = batched.sql("SELECT DISTINCT stage, batch_id IS NOT NULL AS batched FROM calls")
    assert all(row["batched"] == (row["stage"] in ("baseline", "measure")) for row in stages)
    assert latest(batched, "scores") == latest(plain, "scores")
    assert estimate(batched, "evolve").usd == pytest.approx(cost_of_latest(batched), rel=0.01)
