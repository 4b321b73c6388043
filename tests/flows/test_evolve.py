"""The whole evolution, on simulated models."""

import json
import re
from pathlib import Path

import pytest

import benchwright
from benchwright.schemas.errors import GateFailed
from benchwright.schemas.items import Item
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.operators import Computed, Written, operators_of
from benchwright.warehouse.store import Warehouse
from support.simulation import GENERATOR, HELD_OUT, JUDGES, POOL, make_seeds

KINDS = ("numeric", "choice", "boolean", "text")
SHORT = {"rounds": 1, "candidates": 4, "operators": ["rewrite"]}
FLAWLESS = {"ill_posed": 0, "wrong_key": 0, "judge_error": 0}


def evolved(bench):
    run_id = bench.flow(benchwright.evolve).run_id
    return Warehouse(bench.warehouse).read(run_id, ReleasedItemRow)


def test_the_command_evolves_every_kind_and_shows_its_work(bench):
    sim = bench(make_seeds(40, KINDS), world={"judge_error": 0}, evolution={"rounds": 2, "candidates": 2})
    done = sim.cli("evolve")
    assert done.returncode == 0, done.stderr
    for words in ("Accuracy of each model", "Difficulty", "Separability", "by operator", "Rejected", "tokens"):
        assert words in done.stdout
    assert "Traceback" not in done.stderr
    lines = Path(re.search(r"\S+v1\.jsonl", done.stdout)[0]).read_text().splitlines()
    items = [Item(**{k: v for k, v in json.loads(line).items() if k in Item.model_fields}) for line in lines]
    assert len(items) >= 38
    written = sim.sql("SELECT DISTINCT kind FROM candidates WHERE operator = 'rewrite' AND defect IS NULL")
    assert {row["kind"] for row in written} == set(KINDS)
    assert all(sim.world.truth_of(item).valid for item in items)
    for view in ("items", "abilities", "candidates", "verdicts", "responses", "selections", "scores", "commitments"):
        assert sim.value(f"SELECT count(*) FROM {view}") > 0
    assert sim.value("SELECT count(*) FROM calls") == len(sim.provider.served)
    assert sim.value("SELECT bool_and(passed) FROM checks")
    assert sim.value("SELECT bool_and(passed) FROM verdicts JOIN current_items ON id = candidate_id")
    assert sim.value("SELECT min(json_array_length(evidence, 'confirmed_by')) FROM current_items") >= 1
    # The generator is told how its last try went.
    told = "SELECT bool_and(contains(prompt, 'An earlier item')) FROM calls WHERE stage = 'generate-2'"
    assert sim.value(told) and "Climbs" in done.stdout
    # No model is scored on an item that it helped to select.
    assert not sim.sql(
        "FROM responses s JOIN responses p USING (item_id, model) WHERE s.purpose = 'score' AND p.purpose = 'probe'"
    )


def test_answer_letters_are_balanced_and_held_out_models_never_probe(bench):
    seeds = [seed.model_copy(update={"answer": "A", "metadata": {"n": 1}}) for seed in make_seeds(20, ["choice"])]
    sim = bench(seeds, world=FLAWLESS, evolution=SHORT, roles={"holdout": list(HELD_OUT)[:3]})
    items = evolved(sim)
    assert sorted(item.answer for item in items) == sorted("ABCD" * 5)
    assert all(
        item.metadata == {"n": 1} and sim.world.truth_of(item.item).answer == item.item.answer_text for item in items
    )
    assert {row["model"] for row in sim.sql("SELECT model FROM responses WHERE purpose = 'probe'")} <= set(POOL)


@pytest.mark.parametrize("reply", ["", "Purple monkey {dishwasher} 7 yes."], ids=["empty", "rubbish"])
def test_a_useless_provider_releases_nothing_and_the_run_says_why(bench, reply):
    sim = bench(make_seeds(4), evolution=SHORT)
    sim.provider.respond = lambda *_: reply
    with pytest.raises(GateFailed, match="empty, cut off or not the JSON") as stop:
        sim.flow(benchwright.evolve)
    assert stop.value.exit_code == 3 and "benchwright sql" in str(stop.value)
    assert not sim.sql("FROM released_items")


def test_judges_that_say_nothing_readable_pass_nothing(bench):
    sim = bench(make_seeds(4), evolution=SHORT, gates={"unreadable_replies": 1})
    sim.provider.respond = lambda model, *rest: "Yes!" if model in JUDGES else sim.world.respond(model, *rest)
    with pytest.raises(GateFailed, match=r"nothing is released .*unjudged"):
        sim.flow(benchwright.evolve)


def test_a_lying_generator_trips_the_commitment_gate(bench):
    sim = bench(make_seeds(40), world={"lies": 0.3}, evolution=SHORT)
    with pytest.raises(GateFailed, match="dishonest_commitments"):
        sim.flow(benchwright.evolve)
    assert sim.value("SELECT count(*) FROM honesty WHERE outcome = 'dishonest'") > 10
    assert not sim.sql("FROM released_items")


def test_an_honest_weak_generator_does_not(bench):
    sim = bench(make_seeds(40), world={"wrong_key": 0.4}, evolution=SHORT)
    assert evolved(sim)
    assert sim.value("SELECT avg((outcome <> 'true')::INT) FROM honesty") > 0.35


@pytest.mark.parametrize(("doubtful", "released"), [("last_resort", 5), ("never", 0)])
def test_an_item_that_nobody_solves_blind(bench, doubtful, released):
    sim = bench(make_seeds(5), world=FLAWLESS, evolution={"rounds": 1, "candidates": 1, "doubtful": doubtful})

    def respond(model, messages, body):
        blind = "<item>" not in messages[-1]["content"]
        return "Answer: 1" if blind else sim.world.respond(model, messages, body)

    sim.provider.respond = respond
    if not released:
        with pytest.raises(GateFailed, match="5 doubtful"):
            sim.flow(benchwright.evolve)
        return
    evidence = [item.evidence for item in evolved(sim)]
    assert len(evidence) == released
    assert all(e["route"] == "worked_solution" and e["rechecked"] and e["doubts"] for e in evidence)


def test_an_item_beyond_the_judges_is_released_without_doubt(bench):
    sim = bench(make_seeds(8), world=FLAWLESS | {"judge_ability": -99, "trap": 0}, evolution=SHORT)
    evidence = [item.evidence for item in evolved(sim)]
    assert len(evidence) == 8 and not any(each["doubts"] for each in evidence)
    for each in evidence:
        assert each["route"] == ("probe_solve" if all(each["probes"].values()) else "worked_solution")


def test_a_judge_that_accepts_anything_confirms_nothing(bench):
    world = FLAWLESS | {"judge_ability": -99, "step": (30, 0), "trap": 0}  # No probe can vouch for the key.
    sim = bench(make_seeds(4), world=world, evolution=SHORT, roles={"judges": JUDGES[:1]})
    fields = ("well_posed", "key_correct", "same_ability", "first_correct", "second_correct", "steps_sound")
    yes = json.dumps(dict.fromkeys(fields, "yes"))
    sim.provider.respond = lambda model, *rest: yes if model in JUDGES else sim.world.respond(model, *rest)
    with pytest.raises(GateFailed, match="disputed"):
        sim.flow(benchwright.evolve)


@pytest.mark.parametrize(("preset", "probes"), [("arenabencher", 3), ("single-model", 1)])
def test_the_published_method(bench, preset, probes):
    sim = bench(make_seeds(4), world=FLAWLESS, evolution={"preset": preset, "rounds": 2})
    assert {item.evidence["route"] for item in evolved(sim)} == {"one_review"}
    assert sim.value("SELECT count(*) FROM responses WHERE purpose = 'probe'") == 4 * 2 * 5 * probes
    assert sim.value("SELECT max(rank) FROM selections") == 3


def test_every_operator_is_tracked_and_hostile_text_stays_text(bench):
    hostile = "{{ 7 * 7 }} {% raw %} =SUM(A1) <script>'\"; file:///etc "
    story = Item(
        id="story",
        kind="numeric",
        question="Anna buys 6 boxes of pens. Each box holds 14 pens. How many pens does Anna buy?",
        answer="84",
        solution="She buys 6 * 14 = <<6*14=84>>84 pens.",
    )
    seeds = [s.model_copy(update={"question": hostile + s.question}) for s in make_seeds(4, ["choice"])] + [story]
    operators = [*operators_of(Written), *operators_of(Computed)]
    evolution = {"rounds": 1, "candidates": len(operators), "operators": operators}
    sim = bench(seeds, world=FLAWLESS, evolution=evolution)
    assert len(evolved(sim)) == len(seeds)
    assert {row["operator"] for row in sim.sql("SELECT operator FROM candidates")} == set(operators)
    assert sim.value("SELECT count(*) FROM calls WHERE model = ? AND contains(prompt, '{{ 7 * 7 }}')", GENERATOR) > 4


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--set", "evolution.round=2"], "evolution.round"),
        (["--set", f"models.{GENERATOR}.api_key_env=NO_SUCH_KEY"], "NO_SUCH_KEY"),
        (["--set", "models.sim-2.model=absent"], "absent"),
        (["missing.jsonl"], "missing.jsonl"),
    ],
)
@pytest.mark.slow
def test_a_faulty_set_up_is_named_before_anything_is_paid_for(bench, arguments, named):
    sim = bench(make_seeds(2), provider={"models": [GENERATOR, *JUDGES, *POOL]})
    done = sim.cli("evolve", *arguments)
    assert done.returncode == 2 and named in done.stderr and "Traceback" not in done.stderr
    assert not sim.provider.served
