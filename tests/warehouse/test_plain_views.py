"""After reruns, redos, a held release and a second benchmark, the plain views equal the simulated truth."""

import json
import shutil
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import pytest

from benchwright.flows.evolve import evolve
from benchwright.schemas.tables.evolution import CandidateRow
from benchwright.tasks.generator_gates import invalid_flags
from benchwright.warehouse.store import Warehouse
from support.eventful import LOOSE, eventful
from support.nights import night, quick
from support.simulation import make_seeds
from support.stored import repeated_keys, views_that_differ

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def made(prefect_server, tmp_path_factory):
    with eventful(tmp_path_factory.mktemp("eventful")) as found:
        yield found


def test_every_way_in_gives_the_same_rows_also_on_a_moved_copy(made, tmp_path):
    copy = shutil.copytree(made.sim.warehouse, tmp_path / "copy")
    moved = Path(copy).rename(tmp_path / "moved")
    assert views_that_differ(moved) == [] and repeated_keys(moved) == []


def test_costs_equal_the_servers_bill(made):
    stages = made.sim.sql("SELECT benchmark, flow, night, sum(calls) AS calls, sum(usd) FROM stage_costs GROUP BY ALL")
    found = {tuple(row[:3]): tuple(row[3:]) for row in (list(row.values()) for row in stages)}
    assert found == {key: pytest.approx(bill) for key, bill in made.bills.items()}
    nights = made.sim.sql("SELECT night, version, runs, calls, usd FROM night_costs WHERE benchmark = 'sim' ORDER BY 1")
    assert [(row["version"], row["runs"]) for row in nights] == [(1, 1), (2, 1), (4, 2), (5, 1)]
    for row in nights:
        assert (row["calls"], row["usd"]) == pytest.approx(made.bills["sim", "nightly", row["night"]])


def test_results_are_what_the_models_answer_and_average_to_the_scores(made):
    query = "FROM release_results AS r JOIN released_items AS i USING (benchmark, version) WHERE id = item_id"
    marks, topics = defaultdict(list), {seed.id: seed.metadata for seed in made.seeds}
    for row in made.sim.sql(f"SELECT r.*, question, answer, panel {query}"):
        reply = made.world.respond(row["model"], [{"role": "user", "content": row["question"]}], {})
        assert row["correct"] == reply.endswith(f"Answer: {row['answer']}") and row["model"] not in row["panel"]
        assert json.loads(row["seed_metadata"]) == topics[row["seed_id"]]
        assert row["is_current"] == ((row["benchmark"], row["version"]) in [("sim", 4), ("other", 1)])
        marks[row["run_id"], row["model"]].append(row["correct"])
    scores = made.sim.sql("FROM scores WHERE item_set = 'release' AND metric = 'accuracy' AND n > 0")
    reported = {(row["run_id"], row["model"]): row["value"] for row in scores}
    assert {key: fmean(own) for key, own in marks.items()} == pytest.approx(reported)
    trends = made.sim.sql("FROM model_trends WHERE model = 'sim-5' ORDER BY night")
    assert [row["version"] for row in trends] == [1, 2, 4, 5]
    assert all(row["accuracy"] == reported.get((row["run_id"], "sim-5")) for row in trends)


def test_changes_turn_each_release_into_the_next(made):
    def ids(version):
        return set(made.sim.value(f"SELECT list(id) FROM released_items WHERE benchmark = 'sim' AND {version=}") or ())

    reasons = {}
    for version in range(1, 6):
        rows = made.sim.sql(f"FROM release_changes WHERE benchmark = 'sim' AND {version=}")
        entered, left = ({row["item_id"] for row in rows if row["change"] == way} for way in ("entered", "left"))
        assert (entered, left) == (ids(version) - ids(version - 1), ids(version - 1) - ids(version))
        reasons[version] = {row["reason"] for row in rows}
    assert reasons[1] == {"first_release"} and reasons[4] == {"redone"} and "seed_removed" in reasons[5]
    assert "saturated" in reasons[2] and "new_base" not in set().union(*reasons.values())


def test_rates_count_the_questions_that_are_truly_broken(made):
    rows, store = made.sim.sql("FROM generator_rates ORDER BY run_id"), Warehouse(made.sim.warehouse)
    assert [row["version"] for row in rows] == [1, 2, 4, 5, 1]
    for row in rows:
        truths = [made.world.truth_of(candidate.item()) for candidate in store.read(row["run_id"], CandidateRow)]
        assert (row["written"], row["invalid"]) == (len(truths), sum(not truth.valid for truth in truths))
        lies = sum(not truth.ill_posed and not truth.valid for truth in truths)
        assert row["dishonest_rate"] * row["commitments"] == pytest.approx(lies)
    assert sum(row["dishonest_rate"] for row in rows) > 0


def test_the_gate_that_was_loosened_is_in_the_history_once(made):
    (row,) = made.sim.sql("FROM check_history WHERE blocking AND NOT passed")
    assert (row["name"], row["threshold"], row["superseded"]) == ("invalid_questions", 0.01, True)


def test_families_count_as_in_the_check_and_a_chain_lists_all_its_seeds(bench):
    world = {"families": lambda rng, _: rng.choice([{}, {}, {"solving": "value += 1"}])}
    made = bench(make_seeds(6), world=world, gates=LOOSE, evolution={"operators": ["family"], "rounds": 3})
    run_id, store = made.flow(evolve).run_id, Warehouse(made.warehouse)
    flags = invalid_flags(lambda model, columns, **where: store.arrow(run_id, model, where=where, columns=columns))
    assert made.sql("SELECT written, invalid FROM generator_rates") == [{"written": len(flags), "invalid": sum(flags)}]
    assert 0 < sum(flags) < len(flags) and repeated_keys(made.warehouse) == []
    made = bench(make_seeds(6, ("choice",)), evolution={"operators": ["combine"], "rounds": 3})
    made.flow(evolve)
    parts = {row["id"]: sorted(row["parts"]) for row in made.release()}
    listed = made.sql("SELECT item_id, list(seed_id ORDER BY seed_id) AS seeds FROM item_seeds GROUP BY ALL")
    assert parts and {row["item_id"]: row["seeds"] for row in listed} == parts


def test_a_night_that_runs_out_of_budget_has_results_only_on_what_it_scored(bench):
    made = bench(make_seeds(12), **quick(nightly={"anchors": 8, "turnover": 0}))
    night(made)
    run_id = night(made, "budget.calls=95")
    assert 0 < made.value("SELECT count(*) FROM unscored_items") < 12
    query = "SELECT model, avg(correct) AS value FROM release_results WHERE run_id = ? GROUP BY ALL ORDER BY model"
    scores = (
        "SELECT model, value FROM scores WHERE run_id = ? AND item_set = 'release' AND metric = 'accuracy' AND n > 0"
    )
    assert made.sql(query, run_id) == [pytest.approx(row) for row in made.sql(f"{scores} ORDER BY model", run_id)]
