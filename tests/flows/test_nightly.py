"""Nights through the real flow, on simulated models."""

import hashlib
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from benchwright.flows.evolve import evolve
from benchwright.flows.rerun import rerun
from benchwright.kinds.numeric import Numeric
from benchwright.schemas.errors import BenchwrightError, GateFailed
from benchwright.tasks import grading_judges
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.tasks.releases.privacy import private_seeds
from benchwright.warehouse.store import Warehouse
from support.bench import write_items
from support.commands import command
from support.nights import current, night, pairs, prompts, quick, statuses
from support.simulation import GENERATOR, make_seeds

slow = pytest.mark.slow


@pytest.mark.slow
def test_saturated_and_exported_items_are_replaced_and_private_ones_stay_in(bench):
    b = bench(make_seeds(24), **quick(nightly={"barred": "sim-2", "turnover": 1, "hold": {"less_separating": 1}}))
    printed = [command(b, "nightly")]
    first, file = current(b), Path(b.warehouse, "released/sim/v1.jsonl")
    written, asked = file.read_bytes(), len(b.provider.served)
    printed.append(command(b, "nightly"))
    second, run = current(b), b.value("SELECT run_id FROM releases WHERE version = 2")

    votes = "(SELECT run_id, item_id, avg(correct::INT) AS share FROM responses WHERE purpose = 'retire' GROUP BY ALL)"
    easy = {item_id for item_id, share in pairs(b, votes, "item_id", "share", run).items() if share >= 0.8}
    retired, outcomes = (
        pairs(b, "retirements", "item_id", "cause", run),
        pairs(b, "outcomes", "seed_id", "outcome", run),
    )
    assert retired and retired == dict.fromkeys(easy & retired.keys(), "saturated")
    for seed_id, old in first.items():
        new, replaced = second[seed_id], old["id"] in retired
        lineage = (new["id"] != old["id"], new["parent_id"], new["first_version"], new["ability"])
        assert lineage == (replaced, old["id"] if replaced else None, 1 + replaced, old["ability"])
        assert (old["question"] in prompts(b, GENERATOR, asked)) == (old["id"] in easy)
        assert outcomes.get(seed_id) == ("evolved" if replaced else "no_harder" if old["id"] in easy else None)
    assert b.value("SELECT sum(replayed) FROM stages WHERE stage LIKE 'generate%' OR stage = 'ask_anchors'") == 0
    assert hashlib.sha256(written).hexdigest() == b.value("SELECT digest FROM releases WHERE version = 1")

    printed.append(command(b, "export latest --out out"))
    exported = (b.folder / "out/items.jsonl").read_text()
    public = {row["id"] for row in second.values() if not row["private"]}
    assert {json.loads(line)["id"] for line in exported.splitlines()} == public and len(public) == 19
    assert b.value("SELECT DISTINCT canary FROM releases") in exported
    third = night(b)
    causes = pairs(b, "retirements", "item_id", "cause", third)
    assert {item for item, cause in causes.items() if cause == "exposed"} == public
    assert file.read_bytes() == written

    private = b.sql("SELECT DISTINCT id, seed_id, question FROM released_items WHERE private")
    pages = [path.read_text() for glob in ("released/*/*", "reports/*") for path in Path(b.warehouse).glob(glob)]
    shown = "".join([exported, prompts(b, "sim-2"), *pages, *(text.out + text.err for text in printed)])
    assert private and not [row for row in private if row["question"] in shown]
    assert private_seeds(Warehouse(b.warehouse), third) >= {s for s, row in current(b).items() if row["private"]}
    seen = {(row["item_id"], row["model"]) for row in b.sql("SELECT * FROM seen_by")}
    for row in current(b).values():
        assert {(row["id"], GENERATOR), (row["id"], "sim-1")} <= seen
        assert ((row["id"], "sim-2") in seen) != row["private"]

    command(b, "export latest --private --out all")
    assert "nightly.barred names sim-2" in command(b, "evaluate all/items.jsonl", exits=2).err


@slow
def test_seed_changes_are_noticed_and_a_shrunken_release_is_held(bench):
    seeds = make_seeds(13)
    b = bench(seeds, **quick(nightly={"turnover": 0}))
    write_items(Path(b.seeds), seeds[:12])
    night(b)
    first = current(b)
    write_items(Path(b.seeds), [seeds[1].model_copy(update={"answer": "7"}), *seeds[2:]])
    run = night(b)
    second = current(b)
    noticed = {"s0": "seed_removed", "s1": "seed_changed", "s12": "seed_added"}
    assert pairs(b, "notices", "seed_id", "event", run) == noticed
    assert {s for s in first | second if first.get(s, {}).get("id") != second.get(s, {}).get("id")} == set(noticed)
    assert second["s1"]["parent_id"] is None

    write_items(Path(b.seeds), seeds[7:])
    assert "Release 3 is held: against release 2, it has 50% fewer items" in command(b, "nightly", exits=3).err
    assert statuses(b) == ["published", "published", "held"] and current(b) == second
    assert "Release 3 is held" in command(b, "export latest --out out", exits=2).err
    assert "Release 3 is held" in command(b, "runs --check --max-age 0", exits=1).out
    command(b, "release publish 3")
    assert len(current(b)) == 6
    assert "is 2." in command(b, "release withdraw 3 --reason 'the file was cut short'").out
    assert current(b) == second and b.value("SELECT count(*) FROM released_items WHERE version = 3") == 6
    assert command(b, "release list").row("3")[1] == "withdrawn"
    assert "no release 9" in command(b, "release publish 9", exits=2).err
    assert "nothing was flagged" in command(b, "release flag s3", exits=2).err
    command(b, "runs --check")


@pytest.mark.slow
def test_a_changed_model_is_flagged_and_asked_again_and_a_new_one_is_placed(bench):
    b = bench(make_seeds(50), **quick(nightly={"turnover": 0}, reuse_replies=True))
    first = night(b)
    b.world.settings.abilities.update({"sim-5": -2.5, "newcomer": 4})
    printed = command(b, "nightly")
    run = b.value("SELECT max(run_id) FROM runs")
    assert [row["model"] for row in b.sql("SELECT model FROM drift WHERE changed")] == ["sim-5"]
    assert "sim-5 answers differently from night 2 on: -" in printed.out
    assert pairs(b, "(SELECT * FROM calls WHERE stage = 'ask_carried')", "model", "sample", run) == {"sim-5": 0}
    before, after = (pairs(b, "ratings", "model", "rating", each) for each in (first, run))
    assert after.pop("sim-5") < before.pop("sim-5") - 400 and after == pytest.approx(before)

    b.configure(models=b.settings["models"] | {"newcomer": b.provider.entry("direct", "newcomer")})
    assert "it would score about" in command(b, "place newcomer --questions 22").out
    assert b.value("SELECT count(DISTINCT subject) FROM calls WHERE model = 'newcomer'") == 22
    assert b.value("SELECT rating FROM ratings WHERE method = 'placed'") > max(after.values())
    assert "No model is named 'nobody'" in command(b, "place nobody", exits=2).err


@pytest.mark.slow
def test_a_new_grader_is_no_change_of_a_model(bench, monkeypatch):
    """The first night's grader passes every reply, so its tallies would show each model falling."""
    b = bench(make_seeds(12, ("numeric",)), **quick(nightly={"turnover": 0}))

    async def passes(self, item, text, judge):
        return replace(self.match(item, text), correct=True)

    with monkeypatch.context() as old:
        old.setattr(Numeric, "grade", passes)
        old.setattr(grading_judges, "grader_files", dict)
        night(b)
    night(b)
    rows = b.sql("SELECT changed, shift FROM drift WHERE n > 0")
    assert len(rows) == 5 and not any(row["changed"] for row in rows) and sum(row["shift"] for row in rows) / 5 > -0.15
    assert b.value("SELECT count(*) FROM checks WHERE name = 'grader_changed' AND NOT passed") == 1


@pytest.mark.slow
def test_nights_never_overlap_and_a_killed_one_leaves_no_lock(bench):
    b = bench(make_seeds(3), **quick())
    hold = "import sys, filelock; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    lock = Warehouse.create(b.warehouse).lock("night-sim").lock_file
    with subprocess.Popen([sys.executable, "-c", hold, lock], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        assert "Another night of sim is still running" in command(b, "nightly", exits=1).err
        other.kill()
    assert not b.provider.requests and not b.sql("SELECT * FROM runs")
    night(b)
    assert statuses(b) == ["published"]


@pytest.mark.parametrize(
    ("barred", "fault"),
    [("nobody", "not in models"), (GENERATOR, "see every item"), ("[sim-1,sim-2,sim-3,sim-4,sim-5]", "whole pool")],
)
def test_a_bar_that_cannot_hold_is_refused(bench, barred, fault):
    assert fault in command(bench(make_seeds(1), **quick()), f"nightly --set nightly.barred={barred}", exits=2).err


@slow
def test_tonight_takes_over_an_unfinished_night_without_paying_twice(bench):
    b = bench(make_seeds(12), **quick(retries={"backoff": 0.001, "attempts": 1, "max_wait": 1}))
    night(b)
    b.provider.fail = lambda asked: "500" if "judge" in asked.model else None
    with pytest.raises(BenchwrightError, match="at stage verify-1"):
        night(b, "nightly.max_age=1")
    failed, b.provider.fail = b.value("SELECT max(run_id) FROM runs"), None
    run = night(b, "nightly.max_age=1")
    bought, replayed = (pairs(b, "stages", "stage", column, run) for column in ("calls", "replayed"))
    assert bought["generate-1"] == 0 < replayed["generate-1"] and replayed["ask_anchors"] == 0 < bought["ask_anchors"]
    assert "a later night has made release 2" in command(b, f"rerun {failed}", exits=2).err
    assert statuses(b) == ["published"] * 2


@slow
def test_generations_that_a_check_stopped_are_not_taken_over(bench):
    b = bench(make_seeds(12), **quick(world={"ill_posed": 0.3}))
    with pytest.raises(GateFailed, match="invalid_questions"):
        night(b, "gates.invalid_questions=0")
    assert pairs(b, "stages", "stage", "replayed", night(b))["generate-1"] == 0


@slow
def test_a_small_budget_mends_the_most_urgent_first_and_still_publishes(bench):
    b = bench(make_seeds(30), **quick(nightly={"anchors": 4, "max_age": 1, "turnover": 1}))
    night(b)
    leaked = next(row["id"] for row in reversed(current(b).values()))
    command(b, f"release flag {leaked} --reason 'seen in a forum'")
    run = night(b, "budget.calls=120")
    causes = pairs(b, "retirements", "item_id", "cause", run)
    assert causes[leaked] == "exposed" and len(causes) < 10 and len(current(b)) == 30
    assert b.value("SELECT count(*) FROM calls WHERE run_id = ?", run) <= 120
    assert leaked not in pairs(b, "anchors", "id", "id", run)
    assert "unasked" in command(b, "nightly --set budget.calls=0").err
    assert statuses(b) == ["published"] * 3 and b.value("SELECT max(scale) FROM nights") == 1


@slow
def test_publishing_waits_for_review_whose_decisions_the_next_night_follows(bench):
    b = bench(make_seeds(10), **quick(nightly={"publish": "review", "turnover": 0}))
    assert "waits for review" in command(b, "nightly").out and not current(b)
    queue = ReviewQueue(Warehouse(b.warehouse), b.value("SELECT run_id FROM releases"))
    rejected, rekeyed = (queue.case(name, "doubtful") for name in sorted(queue.items)[:2])
    ReviewLog(queue).record(
        [queue.decide(rejected, "reject", None, None, None), queue.decide(rekeyed, "rekey", "5", None, None)]
    )
    assert "rejected or re-keyed 2 of the items" in command(b, "release publish 1", exits=2).err
    run = night(b)
    command(b, "release publish 2")
    items = {row["id"]: row for row in current(b).values()}
    assert pairs(b, "retirements", "item_id", "cause", run) == {rejected.item.id: "rejected"} and len(items) == 10
    assert (items[rekeyed.item.id]["answer"], items[rekeyed.item.id]["first_version"]) == ("5", 1)
    assert not {rejected.item.id, rekeyed.item.id} & pairs(b, "anchors", "id", "id", run).keys() - set(items)
    assert statuses(b) == ["waiting", "published"]


@slow
@pytest.mark.parametrize(
    ("change", "check"),
    [
        ({"step": (-6, 0.1)}, "easier"),
        ({"step": (7, 0.1), "judge_ability": 30}, "less_separating"),
        ({"ill_posed": 0.35}, "more_invalid"),
        ({"lies": 0.3}, "more_dishonest"),
    ],
)
def test_a_worse_release_is_held(bench, change, check):
    b = bench(make_seeds(40), **quick(gates={"dishonest_commitments": 1}))
    night(b)
    before = current(b)
    vars(b.world.settings).update(change)
    if check == "easier":  # Only an item that must go gives way to an easier one.
        command(b, "export latest --out out")
    with pytest.raises(GateFailed, match="Release 2 is held"):
        night(b, "nightly.max_age=1", "nightly.turnover=1")
    assert check in [row["name"] for row in b.sql("SELECT name FROM checks WHERE NOT passed")]
    assert current(b) == before


@slow
def test_a_private_split_forms_after_evolve_and_rotates(bench):
    b = bench(make_seeds(10), **quick(nightly={"private_for": 1, "saturated": 1, "hold": {"less_separating": 1}}))
    b.flow(evolve)
    splits = []
    for _ in range(3):
        night(b)
        splits.append({row["id"] for row in current(b).values() if row["private"]})
    # A rewrite that is no harder is dropped, and an overdue item then keeps its place.
    new = {row["id"] for row in b.sql("SELECT id FROM released_items WHERE first_version > 1")}
    assert [len(split) for split in splits] == [2, 2, 2] and set().union(*splits) == new
    assert splits[0] != splits[1] != splits[2] and not splits[0] & splits[2]
    public_before = "FROM released_items AS a JOIN released_items AS b USING (id) WHERE a.version < b.version"
    assert not b.sql(f"{public_before} AND b.private AND NOT a.private")


@slow
def test_redoing_a_night_makes_a_new_release_and_equal_nights_write_equal_files(bench):
    b, other = (bench(make_seeds(8), **quick(execution={"shard_size": size})) for size in (500, 3))
    for each in (b, b, other, other):
        night(each)
    paid = b.provider.requests
    rerun("latest", from_stage="retire", warehouse=b.warehouse)
    assert statuses(b) == ["published"] * 3 and b.provider.requests == paid
    digests = "SELECT digest FROM releases WHERE version < 3 ORDER BY version"
    assert b.sql(digests) == other.sql(digests)
    assert [row["id"] for row in b.release()] == [row["id"] for row in other.release()]


@slow
def test_the_scale_starts_again_when_no_anchor_is_left(bench):
    seeds = make_seeds(12)
    b = bench(seeds, **quick(nightly={"hold": {"easier": 1, "less_separating": 1}}))
    for half in (seeds[:6], seeds[6:]):
        write_items(Path(b.seeds), half)
        printed = command(b, "nightly")
    assert "The scale starts again" in printed.out
    assert b.value("SELECT list(DISTINCT pool ORDER BY pool) FROM ratings") == [1, 2]
