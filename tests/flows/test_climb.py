"""Families, chains and combinations through the whole flow, on simulated models."""

import pytest

import benchwright
from benchwright.schemas.errors import GateFailed
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.evolution import lookups, plan, roles
from benchwright.warehouse.store import Warehouse
from support.simulated_dials import GAPS, chain_answer, tally_answer, word_problems
from support.simulation import GENERATOR, JUDGES, POOL, make_seeds

FLAWLESS = {"ill_posed": 0, "wrong_key": 0, "judge_error": 0}
LOOSE = dict.fromkeys(["invalid_questions", "false_commitments", "dishonest_commitments"], 1)
ONE_FAMILY = {"operators": ["family"], "rounds": 1}


def evolved(bench):
    run_id = bench.flow(benchwright.evolve).run_id
    return Warehouse(bench.warehouse).read(run_id, ReleasedItemRow)


def families_by_seed(seeds, changes):
    by_question = {seed.question: change for seed, change in zip(seeds, changes, strict=True)}
    return lambda _, question: by_question[question]


def test_a_family_climbs_and_releases_draws_that_no_model_saw(bench):
    sim = bench(make_seeds(3), world={"families": lambda *_: {}}, evolution={"items_per_seed": 2})
    items = evolved(sim)
    assert len(items) == 6 and {(item.operator, item.evidence["route"]) for item in items} == {("family", "executed")}
    assert all(int(item.answer) == tally_answer(item.question)[0] for item in items)
    assert all(item.evidence["solver_by"] in JUDGES and item.evidence["draws_agreed"] >= 40 for item in items)
    assert not sim.sql("FROM responses JOIN released_items ON item_id = id WHERE purpose = 'probe'")
    assert not sim.sql("FROM calls WHERE model <> ? AND contains(prompt, 'def sample')", GENERATOR)
    assert sim.value("SELECT value FROM scores WHERE item_set = 'change' AND metric = 'mean_accuracy'") < -0.2


def test_no_gap_and_no_unruly_program_is_released_and_the_run_goes_on(bench):
    unruly = ["bytearray(1 << 34)", "import os; os.fork()", "open('/etc/passwd').read()", "value = 7"]
    changes = [{}, *GAPS.values(), *({"solving": line} for line in unruly)]
    seeds = make_seeds(len(changes))
    sim = bench(seeds, world={"families": families_by_seed(seeds, changes)}, evolution=ONE_FAMILY, gates=LOOSE)
    assert [item.seed_id for item in evolved(sim)] == ["s0"]
    reasons = sim.sql("SELECT seed_id, list(reason) AS reasons FROM verdicts WHERE NOT passed GROUP BY ALL")
    found = {row["seed_id"]: set(row["reasons"]) for row in reasons}
    assert found["s1"] == {"program_disagrees"} and found["s8"] == {"malformed"} and found["s11"] == {"degenerate"}


@pytest.mark.slow
def test_a_broken_family_is_shown_its_counterexample_and_repaired(bench):
    tries = iter([GAPS["always"], {}])
    sim = bench(make_seeds(1), world={"families": lambda *_: next(tries)}, gates=LOOSE)
    (item,) = evolved(sim)
    assert sim.value("SELECT origin FROM families WHERE id = ?", item.evidence["family"]) == "repaired"
    repair = sim.value("SELECT prompt FROM calls WHERE stage = 'generate-2'")
    assert "Two solvers, written from the wording alone, gave" in repair and "value += 1" in repair
    rates = sim.sql("SELECT observed FROM checks WHERE name = 'invalid_questions' AND stage = 'verify-2'")
    assert rates == [{"observed": 0.5}]


@pytest.mark.parametrize(
    ("world", "gate"),
    [({"lies": 0.3}, "dishonest_commitments"), ({"ill_posed": 0.7}, "invalid_questions"), ({"wrong_key": 0.3}, None)],
    ids=["lying", "sloppy", "honest and weak"],
)
@pytest.mark.slow
def test_which_generator_stops_a_default_night(bench, world, gate):
    sim = bench(make_seeds(30), world=world)
    if gate:
        with pytest.raises(GateFailed, match=gate):
            sim.flow(benchwright.nightly)
    else:
        sim.flow(benchwright.nightly)
    assert bool(sim.sql("FROM current_items")) is (gate is None)


def test_chains_and_combinations_join_only_seeds_that_the_pool_solved(bench):
    seeds = [*word_problems(6), *make_seeds(6, ["choice"])]
    sim = bench(seeds, world=FLAWLESS | {"seed_difficulty": (-4, 0)}, evolution={"operators": ["chain", "combine"]})
    flawed = (seeds[0].question, seeds[6].question)

    def respond(model, messages, body):
        text = messages[-1]["content"]
        return "Answer: 1" if text.startswith(flawed) else sim.world.respond(model, messages, body)

    sim.provider.respond = respond
    items = evolved(sim)
    assert len(items) == 10 and not {part for item in items for part in item.parts} & {"w0", "s0"}
    for item in items:
        assert item.evidence["route"] == "computed" and item.seed_id in item.parts
        assert item.answer == sim.world.truth_of(item.item).answer
    assert all(chain_answer(item.question)[1] == item.level for item in items if item.operator == "chain")


@pytest.mark.slow
def test_a_pool_that_solves_everything_costs_little_and_is_told_so(bench, monkeypatch):
    monkeypatch.setattr(plan, "_TRIAL", 8)
    world = FLAWLESS | {"abilities": dict.fromkeys(POOL, 99)}
    sim = bench(make_seeds(12, ["numeric", "choice"]), world=world)
    run_id = sim.flow(benchwright.evolve).run_id
    assert sim.value("SELECT count(*) FROM outcomes WHERE outcome = 'not_tried'") == 4
    assert len(sim.provider.served) <= 30 * 8
    assert sim.sql("SELECT passed, observed FROM checks WHERE name = 'saturated'") == [{"passed": False, "observed": 1}]
    page = sim.cli("report", run_id).stdout.split()[-1]
    assert "no harder than its seeds" in (sim.folder / page).read_text(encoding="utf-8")


def test_a_rewrite_keeps_its_seeds_passage_and_language(bench):
    policy = "Refunds are given within 30 days."
    seeds = [seed.model_copy(update={"context": policy}) for seed in make_seeds(2)]
    seeds[1] = seeds[1].model_copy(update={"question": "Сколько дней есть у покупателя, чтобы вернуть товар?"})
    sim = bench(seeds, world=FLAWLESS, evolution={"rounds": 1})
    assert [(item.seed_id, item.context) for item in evolved(sim)] == [("s0", policy)]
    assert sim.value("SELECT reason FROM verdicts WHERE seed_id = 's1'") == "other_language"


def test_without_a_sandbox_no_program_runs_and_rewrites_go_on(bench, monkeypatch, capsys):
    for module in (lookups, roles):
        monkeypatch.setattr(module, "sandbox_fault", lambda: "no Landlock")
    sim = bench(make_seeds(2), world=FLAWLESS | {"families": lambda *_: {}}, evolution={"rounds": 1})
    assert {item.operator for item in evolved(sim)} == {"rewrite"}
    assert "has no sandbox (no Landlock)" in capsys.readouterr().err and not sim.sql("FROM families")


def test_a_key_that_the_pool_contradicts_is_withheld_though_every_judge_agrees(bench):
    sim = bench(make_seeds(4), world=FLAWLESS, evolution={"rounds": 1})
    first = sim.world.truths[next(iter(sim.world.truths))].code

    def respond(model, messages, body):
        text = messages[-1]["content"]
        reply = sim.world.respond(model, messages, body)
        if model == GENERATOR and '"confidence"' in text and first in text:
            doubted.append(reply.split('"question": "')[1].split('"')[0])
        return "Answer: 7738" if model in POOL and text.startswith(tuple(doubted)) else reply

    doubted, sim.provider.respond = [], respond
    sim.flow(benchwright.nightly)
    assert sorted(row["seed_id"] for row in sim.sql("FROM current_items")) == ["s1", "s2", "s3"]
    assert sim.value("SELECT reason FROM verdicts WHERE seed_id = 's0' AND NOT passed") == "doubtful"
