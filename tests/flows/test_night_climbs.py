"""Nights whose items come from chains and families."""

from collections import Counter

import pytest

from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.warehouse.store import Warehouse
from support.commands import latest
from support.nights import MODELS, night, pairs, quick
from support.simulated_dials import word_problems
from support.simulation import GENERATOR, make_seeds

pytestmark = pytest.mark.slow

UNHELD = {"smaller": 1, "easier": 1, "less_separating": 1}


def test_three_nights_of_chains_lose_no_item_and_a_rejected_seed_takes_all_of_its_own(bench):
    seeds = word_problems(10)
    evolution = {"operators": ["chain"], "items_per_seed": 2, "max_level": 3}
    b = bench(seeds, **quick(evolution=evolution, nightly={"max_age": 1, "hold": UNHELD}))

    def respond(model, messages, body):
        keys = [seed.answer for seed in seeds if messages[-1]["content"].startswith(seed.question)]
        return f"Answer: {keys[0]}" if keys and model in MODELS else b.world.respond(model, messages, body)

    b.provider.respond, before = respond, {}
    for _ in range(3):
        run = night(b)
        items, retired = {row["id"]: row for row in b.release()}, pairs(b, "retirements", "item_id", "replaced_by", run)
        assert Counter(row["seed_id"] for row in items.values()) == {seed.id: 2 for seed in seeds}
        assert before.keys() - items.keys() == retired.keys()
        assert {new: items[new]["parent_id"] for new in retired.values()} == {new: old for old, new in retired.items()}
        before = items
    assert b.sql("FROM retirements")

    queue = ReviewQueue(Warehouse(b.warehouse), run, "seeds")
    ReviewLog(queue).record([queue.decide(queue.case("w0", "named"), "reject", None, None, None)])
    holders = {name for name, row in before.items() if "w0" in row["parts"]}
    causes = pairs(b, "retirements", "item_id", "cause", night(b))
    assert len(holders) > 2 and {name for name, cause in causes.items() if cause == "seed_removed"} == holders
    assert not [row for row in (*b.release(), *latest(b, "anchors")) if "w0" in row["parts"]]
    assert Counter(row["seed_id"] for row in b.release()) == {seed.id: 2 for seed in seeds[1:]}


def test_a_night_redraws_and_relevels_a_stored_family_without_the_generator(bench):
    settings = {"evolution": {"operators": ["family"]}, "nightly": {"turnover": 1, "private": 0, "hold": UNHELD}}
    b = bench(make_seeds(3), **quick(world={"families": lambda rng, seed: {}}, **settings))
    night(b)
    first, asked = {row["seed_id"]: row for row in b.release()}, len(b.provider.served)
    b.world.settings.abilities.update({model: ability + 9 for model, ability in MODELS.items()})
    night(b)
    assert len(first) == 3 and {row["origin"] for row in latest(b, "families")} == {"stored"}
    for row in b.release():
        old = first[row["seed_id"]]
        assert row["parent_id"] == old["id"] and row["level"] > old["level"]
        assert row["answer"] == b.world._dialled(row["question"]).answer
    assert GENERATOR not in {call.model for call in b.provider.served[asked:]}
