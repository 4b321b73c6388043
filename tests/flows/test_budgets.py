"""`evolve` within a budget, as a pilot, and through faults."""

import pytest

from support.commands import EACH_ROUTE, command, estimate, latest
from support.providers import ROUTES, TRANSIENT
from support.providers_wire import Answer
from support.simulation import make_seeds

SEEDS = make_seeds(30)
PRICED = {"price": {"input": 1, "output": 4}, "max_tokens": 400}
# One candidate an operator: Anthropic takes no seed, so its simulation answers a repeated prompt with a copy.
ONE_ROUND = {"rounds": 1, "candidates": 2}


def contents(made):
    """The latest run's release, apart from its number."""
    return latest(made, "released_items", "* EXCLUDE (run_id, version, first_version)")


@pytest.mark.parametrize("route", EACH_ROUTE)
@pytest.mark.slow
def test_a_short_budget_gives_a_scored_release_and_a_raised_one_the_whole(bench, route):
    full = bench(SEEDS, route=route, entry=PRICED, evolution=ONE_ROUND)
    guess = estimate(full, "evolve")
    command(full, "evolve")
    needed = full.value("SELECT sum(usd) FROM calls")
    assert needed == pytest.approx((full.provider.input_tokens + 4 * full.provider.output_tokens) / 1e6)
    assert guess.low < needed < guess.high and estimate(full, "evolve").usd == pytest.approx(needed, rel=0.01)

    made = bench(SEEDS, route=route, entry=PRICED, evolution=ONE_ROUND, budget={"usd": needed / 5})
    printed = command(made, "evolve", exits=3)
    assert needed / 10 < made.value("SELECT sum(usd) FROM calls") <= needed / 5
    waiting = [row["seed_id"] for row in made.sql("SELECT seed_id FROM outcomes WHERE outcome = 'waiting'")]
    assert 3 <= len(made.release()) <= len(SEEDS) - len(waiting) and f"{len(waiting)} " in printed.out
    assert made.value("SELECT n FROM scores WHERE item_set = 'change' AND metric = 'difficulty'") > 0
    assert "The budget is as it was" in command(made, "rerun latest", exits=3).err

    command(made, printed.next_command.replace("MORE", "100"))
    assert (contents(made), latest(made, "scores")) == (contents(full), latest(full, "scores"))
    # A small first batch may hold no false commitment, and then the generator is not asked again.
    assert made.value("SELECT count(DISTINCT key) FROM calls") == made.provider.requests <= full.provider.requests


@pytest.mark.slow
def test_the_full_run_reuses_a_pilots_calls_and_a_repeat_only_on_request(bench):
    made = bench(SEEDS[:8], evolution=ONE_ROUND)
    command(made, "evolve --limit 3")
    pilot, pilot_items = {row["key"] for row in latest(made, "calls")}, contents(made)
    command(made, "evolve")
    whole, requests = contents(made), made.provider.requests
    assert pilot_items and all(item in whole for item in pilot_items)
    assert not {row["subject"] for row in latest(made, "calls")} & {item["seed_id"] for item in pilot_items}
    assert requests == len(pilot) + len(latest(made, "calls"))
    command(made, "evolve --set reuse_replies=true")
    assert (made.provider.requests, contents(made)) == (requests, whole)


@pytest.mark.slow
def test_replies_far_longer_than_forecast_still_give_a_release_within_the_budget(bench):
    made = bench(SEEDS, entry={"price": PRICED["price"]}, evolution=ONE_ROUND)
    cap = estimate(made, "evolve").usd
    made.provider.respond = lambda *request: Answer(made.world.respond(*request), reasoning="hmm " * 700)
    command(made, f"evolve --set budget.usd={cap}", exits=3)
    assert made.release() and cap / 2 < made.value("SELECT sum(usd) FROM calls") <= cap


@pytest.mark.slow
def test_a_new_run_with_the_same_budget_gets_further_than_the_last(bench):
    made = bench(SEEDS, evolution=ONE_ROUND, budget={"calls": 250})
    sizes = []
    for _ in range(2):
        command(made, "evolve", exits=3)
        sizes.append(len(contents(made)))
        assert len(latest(made, "calls")) <= 250
        assert [row["stage"] for row in latest(made, "stages") if row["status"] == "waiting"] == ["plan"]
    assert sizes[1] > 1.5 * sizes[0]


@pytest.mark.slow
@pytest.mark.parametrize("route", ROUTES)
def test_thirty_percent_of_requests_failing_changes_no_release(bench, route):
    seeds, evolution = make_seeds(8, ("numeric", "choice")), {"rounds": 2}
    clean = bench(seeds, route=route, evolution=evolution)
    command(clean, "evolve")
    faults = {"fault_rate": 0.3, "script": TRANSIENT}
    faulty = bench(seeds, route=route, evolution=evolution, entry={"timeout": 0.5}, provider=faults)
    command(faulty, "evolve")
    assert faulty.provider.injected.total() > faulty.provider.requests / 5
    assert (contents(faulty), latest(faulty, "scores")) == (contents(clean), latest(clean, "scores"))
