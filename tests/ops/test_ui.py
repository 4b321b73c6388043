"""What Prefect's UI is given to show, read back from its API."""

import inspect
import json
import logging
from pathlib import Path
from typing import get_args

import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.flows.evolve import evolve
from benchwright.flows.nightly import nightly
from benchwright.flows.play import play
from benchwright.flows.release import release
from benchwright.flows.rerun import StageName, rerun
from benchwright.runtime import progress
from benchwright.schemas.errors import ReleaseHeld
from support.bench import write_items
from support.commands import command, pool_only
from support.nights import night, quick
from support.prefect_ui import shown
from support.simulation import make_seeds


@pytest.mark.parametrize("flow", [nightly, evolve, evaluate, play, rerun, release], ids=lambda flow: flow.name)
def test_every_field_of_a_form_has_help(flow):
    fields = flow.parameters.model_dump()["properties"]
    assert fields.keys() == inspect.signature(flow.fn).parameters.keys()
    assert all(field.get("description") for field in fields.values()) and "Args:" not in flow.description


def test_a_long_stage_shows_its_progress_and_spend_and_a_lost_model_is_named_once(bench, ui, monkeypatch):
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.1)
    provider = {"latency": 0.1, "fail": lambda asked: "quota" if asked.model == "sim-2" else None}
    entry = {"concurrency": 1, "price": {"input": 100, "output": 100}}
    made = bench(make_seeds(10), roles=pool_only("sim-1", "sim-2"), provider=provider, entry=entry)
    seen = shown(made.flow(evaluate).run_id)
    assert (seen.flow_run.state.name, seen.flow_run.tags) == ("Degraded", ["degraded"])
    assert any("probe running" in line and "to go. So far: " in line and "$" in line for _, line in ui)
    assert [(level, "sim-2" in line) for level, line in ui if "quota" in line] == [(logging.WARNING, True)]
    assert seen.artifacts["progress"] == 100 and "quota is spent" in seen.summary
    assert {row["name"] for row in json.loads(seen.artifacts["sim-evaluate-scores"])} == {"sim-1", "sim-2"}
    assert "failed\\_calls" in {row["Check"] for row in json.loads(seen.artifacts["sim-evaluate-checks"])}


@pytest.mark.slow
def test_a_held_night_s_advice_works_and_its_summary_stays_true(bench, ui):
    seeds = make_seeds(8)
    made = bench(seeds, **quick(nightly={"turnover": 0, "private": 0.3}))
    first = shown(night(made))
    assert (first.flow_run.state.name, first.flow_run.name.split()[:2]) == ("Published", ["sim", "v1"])
    write_items(Path(made.seeds), seeds[:4])
    with pytest.raises(ReleaseHeld):
        night(made)
    run_id = made.value("SELECT max(run_id) FROM runs")
    held = shown(run_id)
    assert (held.flow_run.state.name, held.flow_run.state.is_failed()) == ("Held", True)
    assert held.summary.startswith("## Release 2 is held.") and f"benchwright rerun {run_id}" in held.summary
    assert sum("fewer items" in line for level, line in ui if level >= logging.WARNING) == 1

    with pytest.raises(ReleaseHeld, match="nothing was done"):
        made.flow(rerun, held.flow_run.name)
    made.configure(nightly=made.settings["nightly"] | {"hold": {"smaller": 0.9}})
    calls = made.provider.requests
    redo = shown(made.flow(rerun, held.flow_run.name).run_id)
    assert redo.summary.startswith("## Release 3 is published.") and f"It redoes run {run_id}" in redo.summary
    assert made.provider.requests == calls and "carried on as another run" in shown(run_id).summary

    release(3, "withdraw", warehouse=made.warehouse)
    assert shown(redo.run_id).flow_run.state.name == "Withdrawn"
    command(made, "release publish 2")
    after = shown(run_id)
    assert (after.flow_run.state.name, after.flow_run.state.is_completed()) == ("Published", True)
    assert after.summary.startswith("## Release 2 is published.") and "held" not in after.flow_run.tags

    everything = str([ui, *(seen.artifacts for seen in (first, held, redo, after))])
    assert not [row for row in made.sql("FROM released_items") if row["question"][-30:] in everything]
    stages = {row["stage"].partition("-")[0] for row in made.sql("SELECT DISTINCT stage FROM stages")}
    assert stages - {"publish", "withdraw"} == set(get_args(StageName))
