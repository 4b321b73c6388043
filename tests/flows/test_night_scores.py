"""A night's scores and ratings stay true through retirement, exports and renames."""

from collections import Counter
from pathlib import Path

import pytest

from support.bench import write_items
from support.commands import command, latest
from support.nights import MODELS, current, night, pairs, quick
from support.simulation import JUDGES, make_seeds

pytestmark = pytest.mark.slow


def test_a_reply_that_retires_an_item_scores_nothing_and_held_out_models_have_no_vote(bench):
    roles = {"pool": ["sim-1", "sim-2"], "holdout": ["sim-3", "sim-4", "sim-5"], "judges": JUDGES[:1]}
    b = bench(make_seeds(8), **quick(roles=roles, nightly={"anchors": 0}, world={"step": (-9, 0.1)}))
    b.world.settings.abilities.update(dict.fromkeys(MODELS, 30))
    night(b)
    b.world.settings.abilities.update({"sim-1": -60, "sim-2": -60})
    run = night(b)
    accuracy = pairs(b, "(FROM scores WHERE metric = 'accuracy' AND item_set = 'release')", "model", "value", run)
    assert accuracy == {"sim-1": 0, "sim-2": 0, "sim-3": 1, "sim-4": 1, "sim-5": 1}
    night(b, "nightly.saturated=0.5")
    assert not b.sql("FROM queue WHERE cause = 'saturated'")
    keys = b.sql(
        "SELECT list(DISTINCT purpose) AS uses, count(DISTINCT run_id) AS runs FROM responses GROUP BY call_key"
    )
    assert all(row["uses"] == ["retire"] or ("retire" not in row["uses"] and row["runs"] == 1) for row in keys)
    assert b.value("SELECT sum(calls) FROM stages WHERE stage = 'ask_pool'") == 2 * 8


def test_an_export_moves_no_rating_and_is_replaced_at_the_pace_of_turnover(bench):
    b = bench(make_seeds(20), **quick(nightly={"private": 0.4, "hold": {"easier": 1, "less_separating": 1}}))
    night(b)
    command(b, "export latest --out out")
    exported = b.sql("FROM current_items WHERE NOT private")
    second = night(b)
    assert 0 < len(latest(b, "queue")) <= 4 and b.value("SELECT max(scale) FROM nights") == 1

    def memorised(model, messages, body):
        keys = [row["answer"] for row in exported if row["question"] in messages[-1]["content"]]
        return f"Answer: {keys[0]}" if keys and model == "sim-1" else b.world.respond(model, messages, body)

    b.provider.respond = memorised
    before, after = (pairs(b, "ratings", "model", "rating", run) for run in (second, night(b)))
    assert after["sim-1"] == pytest.approx(before["sim-1"], abs=100) and not b.sql("FROM drift WHERE changed")
    assert not {row["id"] for row in exported} & {row["id"] for row in latest(b, "anchors")}


def test_renamed_seeds_keep_their_items_and_a_renamed_model_its_series(bench):
    seeds = make_seeds(10)
    b = bench(seeds, **quick(nightly={"turnover": 0, "private": 0.3}))
    write_items(Path(b.seeds), seeds[1:])
    night(b)
    before = current(b)
    # As when ids are row numbers, and a row is put in at the top.
    write_items(Path(b.seeds), [seed.model_copy(update={"id": f"s{at}"}) for at, seed in enumerate(seeds, 1)])
    models = {name.replace("sim-1", "one"): entry for name, entry in b.settings["models"].items()}
    b.configure(models=models, roles=b.settings["roles"] | {"pool": ["one", *list(MODELS)[1:]]})
    printed, after = command(b, "nightly"), current(b)
    assert Counter(row["event"] for row in latest(b, "notices")) == {"seed_renamed": 9, "seed_added": 1}
    for seed_id, old in before.items():
        new = after[f"s{int(seed_id[1:]) + 1}"]
        assert (new["id"], new["private"]) == (old["id"], old["private"])
        assert new["panel"] == [name.replace("sim-1", "one") for name in old["panel"]]
    (renamed,) = [row for row in latest(b, "drift") if row["model"] == "one"]
    assert (renamed["series"], renamed["n"], printed.rows("one")[-1][-1]) == ("sim-1", 9, "+0")
