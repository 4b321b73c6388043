"""`rerun` and `runs`, and what losing a model does to a release."""

import errno
from pathlib import Path

import pytest

from benchwright.schemas.kinds import KINDS
from benchwright.tasks.runner import resume
from benchwright.warehouse.store import Warehouse
from support.commands import command, latest, pool_only
from support.providers import KEY_ENV, Provider, closed_port
from support.simulation import make_seeds

SEEDS = make_seeds(6)
SHORT = {"rounds": 1, "candidates": 3}


def losing(*names):
    return {"fail": lambda asked: "quota" if asked.model in names else None}


def bought_twice(made):
    return made.value("SELECT count(*) - count(DISTINCT key) FROM calls WHERE finish <> 'error'")


@pytest.mark.slow
def test_a_lost_judge_marks_the_release_until_a_rerun_fills_the_gap(bench):
    clean = bench(SEEDS, evolution=SHORT)
    command(clean, "evolve")
    made = bench(SEEDS, evolution=SHORT, provider=losing("sim-judge-a", "sim-2"))
    printed = command(made, "evolve")
    (first,) = made.sql("SELECT * FROM releases")
    assert "sim-judge-a" in first["degraded"] and "sim-2" in first["degraded"] and "Degraded" in printed.out
    items, file = made.release(first["run_id"]), (Path(made.warehouse) / first["path"]).read_bytes()

    made.provider.fail = None
    command(made, printed.next_command)
    assert made.sql("SELECT version, degraded FROM releases ORDER BY 1")[1:] == [{"version": 2, "degraded": None}]
    assert [row | {"first_version": 1} for row in made.release()] == clean.release()
    assert latest(made, "scores") == latest(clean, "scores") and not bought_twice(made)
    assert (made.release(first["run_id"]), (Path(made.warehouse) / first["path"]).read_bytes()) == (items, file)
    assert "carried on as another run" in command(made, f"runs {first['run_id']}").out


@pytest.mark.parametrize(
    ("lost", "gate"),
    [
        (["sim-judge-a", "sim-judge-b"], "min_judges"),
        pytest.param(["sim-1", "sim-2", "sim-3"], "min_pool", marks=pytest.mark.slow),
    ],
)
def test_below_a_minimum_the_run_stops_before_the_release(bench, lost, gate):
    made = bench(SEEDS, evolution=SHORT, provider=losing(*lost))
    assert f"gates.{gate}" in command(made, "evolve", exits=3).err
    shown = command(made, "runs latest")
    assert "stopped" in shown.out and lost[0] in shown.out and not made.sql("SELECT * FROM releases")
    made.configure(gates={gate: 1})
    command(made, shown.next_command)
    assert lost[0] in made.value("SELECT degraded FROM releases")


@pytest.mark.slow
def test_redoing_a_stage_makes_a_new_release_and_only_fresh_pays(bench):
    made = bench(SEEDS, evolution=SHORT)
    command(made, "evolve")
    first, calls = made.release(), made.provider.requests
    assert "The run is finished" in command(made, "rerun latest").err
    command(made, "rerun latest --from choose")
    assert made.provider.requests == calls and [row | {"first_version": 1} for row in made.release()] == first
    command(made, "rerun latest --from measure --fresh")
    measured = made.value("SELECT count(*) FROM calls WHERE stage = 'measure' AND draw NOT LIKE '%fresh%'")
    assert made.provider.requests == calls + measured
    assert [row["version"] for row in made.sql("SELECT version FROM releases ORDER BY 1")] == [1, 2, 3]


def test_a_corrected_endpoint_keeps_the_replies_bought(bench):
    made = bench(SEEDS, roles=pool_only("sim-1"), entry={"concurrency": 1}, provider={"script": [None] * 4 + ["quota"]})
    assert "quota is spent" in command(made, "evaluate", exits=1).err
    shown = command(made, "runs latest")
    assert (shown.row("connect")[1], shown.row("probe")[1]) == ("done", "failed")
    with Provider(made.world.respond) as other:
        made.configure(models={"sim-1": other.entry("direct", "sim-1")}, random_seed=5)
        assert "keeps its own random_seed" in command(made, shown.next_command).err
    assert (other.requests, made.value("SELECT count(correct) FROM responses")) == (2, 6)
    assert made.value("SELECT max(attempt) FROM stages WHERE stage IN ('ingest', 'connect')") == 1


def test_a_models_entry_can_be_mended_until_it_has_been_asked(bench):
    made = bench(SEEDS, roles=pool_only("sim-11"), provider={"models": ["sim-1"]})
    assert "The nearest: sim-1" in command(made, "evaluate", exits=2).err
    with closed_port() as url:
        assert "cannot be reached" in command(made, f"rerun latest --set models.sim-11.base_url={url}", exits=2).err
    command(made, f"rerun latest --set models.sim-11.model=sim-1 --set models.sim-11.base_url={made.provider.url}/v1")
    assert made.provider.requests == 6


@pytest.mark.slow
def test_a_rerun_that_cannot_work_says_why_and_buys_nothing(bench, monkeypatch):
    made = bench(SEEDS, roles=pool_only("sim-1"), budget={"calls": 2})
    command(made, "evaluate", exits=3)
    for words, said in {
        "nothing": "There is no run",
        "latest --fresh": "needs --from",
        "latest --from prob": "ingest, connect, probe",
        "latest --set solver.max_tokens=9": "would change what the run measures",
        "latest --set models.sim-1.model=other": "would change what the run measures",
        "latest --set models.sim1.rpm=9": "no model called 'sim1'",
        "latest --set budget.dollars=9": "unknown key",
        "latest --set budget.calls=null --set budget.usd=9": "no price is known",
    }.items():
        assert said in command(made, f"rerun {words}", exits=2).err
    monkeypatch.delenv(KEY_ENV)
    assert (
        f"{KEY_ENV} is not set" in command(made, "rerun latest --set budget.calls=9 --set budget.usd=null", exits=2).err
    )
    store = Warehouse(made.warehouse)
    with store.run_lock(store.find_run("latest")):
        assert "still running" in command(made, "rerun latest", exits=2).err
    assert made.provider.requests == 2


def test_a_rerun_warns_of_prompts_that_have_changed(bench, monkeypatch):
    made = bench(SEEDS, roles=pool_only("sim-1"))
    command(made, "evaluate")
    monkeypatch.setattr(resume, "prompt_hashes", lambda: {"grade": "edited", "new": "added"})
    assert "pays again: grade." in command(made, "rerun latest --from probe").err


def test_a_rerun_warns_when_the_solver_is_told_something_else(bench, monkeypatch):
    made = bench(SEEDS, roles=pool_only("sim-1"))
    command(made, "evaluate")
    monkeypatch.setattr(KINDS["numeric"], "answer_form", "the number alone")
    assert "pays again: solve." in command(made, "rerun latest --from probe").err


def test_a_write_that_fails_loses_no_reply_and_shows_no_half_stage(bench, monkeypatch):
    made, write = bench(SEEDS, roles=pool_only("sim-1"), execution={"shard_size": 2}), Warehouse.writing

    def filling(self, run_id, token, part, model):
        if model.table == "responses" and part == 1:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(self, run_id, token, part, model)

    with monkeypatch.context() as disk:
        disk.setattr(Warehouse, "writing", filling)
        printed = command(made, "evaluate", exits=1)
    assert "No space left" in printed.err and not made.sql("SELECT * FROM responses")
    command(made, printed.next_command)
    assert made.provider.requests == made.value("SELECT count(*) FROM responses") == 6
