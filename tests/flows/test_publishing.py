"""`evolve`, `nightly` and `rerun` publish in one way, and a file appears only with its published release."""

import csv
import hashlib
import json
import os
from pathlib import Path

import pytest

from benchwright.warehouse.store import Warehouse
from support.bench import write_items
from support.commands import command
from support.nights import MODELS, night, prompts, quick, statuses
from support.simulation import make_seeds

slow = pytest.mark.slow


def files(bench):
    return {path.name: path.read_text() for path in Path(bench.warehouse).glob("released/*/v*")}


def private(bench):
    return [row["question"] for row in bench.sql("FROM current_items WHERE private")]


@slow
def test_a_waiting_release_has_no_file_until_it_is_published(bench):
    b = bench(make_seeds(10), **quick(nightly={"private": 0.3, "private_for": 1, "turnover": 0.5}))
    night(b)
    secret = private(b)
    night(b, "nightly.publish=review")
    assert secret and not [question for question in secret if question in "".join(files(b).values())]
    assert list(files(b)) == ["v1.jsonl"]
    command(b, "release publish 2")
    digest = b.value("SELECT digest FROM releases WHERE version = 2")
    assert hashlib.sha256(files(b)["v2.jsonl"].encode()).hexdigest() == digest


@slow
def test_evolve_and_rerun_obey_the_private_split_the_bars_and_the_holds(bench):
    seeds = make_seeds(10)
    b = bench(seeds, **quick())
    night(b)
    b.configure(nightly={"barred": ["sim-2"]})
    asked = len(b.provider.served)
    printed = command(b, "evolve")
    secret, sent = private(b), prompts(b, "sim-2", asked)
    shown = sent + printed.out + files(b)["v2.jsonl"]
    assert len(secret) == 2 and not [question for question in secret if question in shown]
    assert all(row["question"] in sent for row in b.sql("FROM current_items WHERE NOT private"))
    assert printed.row("sim-2")[-3:] == ["public", "items", "only"]

    b.configure(nightly={"barred": ["sim-2", "sim-3"]})
    assert "nightly.barred has changed" in command(b, "rerun latest --from score", exits=2).err
    b.configure(nightly={"barred": ["sim-2"], "publish": "review"})
    command(b, "rerun latest --from score")
    write_items(Path(b.seeds), seeds[:4])
    assert "60% fewer items" in command(b, "evolve", exits=3).err
    assert statuses(b) == ["published", "published", "waiting", "held"] and len(files(b)) == 2


@slow
@pytest.mark.parametrize("flow", ["evolve", "nightly"])
def test_a_release_that_is_surely_easier_than_its_seeds_is_held(bench, flow):
    b = bench(make_seeds(12), **quick(world={"seed_difficulty": (1.5, 0.1), "step": (-7, 0.1)}))
    printed = command(b, flow, exits=3)
    assert "Release 1 is held: it is easier than its seeds" in printed.err and "sim-1" in printed.out
    assert statuses(b) == ["held"] and not files(b)


def test_a_file_never_appears_before_its_release_and_the_next_run_writes_a_lost_one(bench, monkeypatch):
    b, rename, stored = bench(make_seeds(4), **quick()), os.replace, []

    def dying(source, target):
        if "released" in Path(target).parts:
            stored.extend(Warehouse(b.warehouse).query("SELECT digest FROM releases"))
            raise OSError(5, "The machine went down")
        rename(source, target)

    with monkeypatch.context() as disk:
        disk.setattr(os, "replace", dying)
        command(b, "evolve", exits=1)
    assert stored and not files(b)
    command(b, "rerun latest")
    assert [{"digest": hashlib.sha256(text.encode()).hexdigest()} for text in files(b).values()] == stored


@slow
@pytest.mark.parametrize("flow", ["evolve", "nightly"])
def test_a_doubted_key_is_withheld_until_a_reviewer_decides(bench, flow):
    seeds = make_seeds(4)
    b = bench(seeds, **quick(evolution={"rounds": 1, "operators": ["rewrite"]}, nightly={"private": 0}))
    mistaken = []

    def respond(model, messages, body):
        """The generator and the judge share a mistake on one seed, and the pool is right."""
        reply, text = b.world.respond(model, messages, body), messages[-1]["content"]
        if '"confidence"' in reply and seeds[0].question in text:
            mistaken.append(json.loads(reply)["question"])
        return "Answer: 123456" if model in MODELS and any(question in text for question in mistaken) else reply

    b.provider.respond = respond
    assert "benchwright review" in command(b, flow).out and mistaken[0] not in files(b)["v1.jsonl"]
    command(b, "review latest --sample 0 --export sheet.csv")
    with (b.folder / "sheet.csv").open(encoding="utf-8-sig") as file:
        (row,) = [row for row in csv.DictReader(file) if "withheld" in row["why"] and mistaken[0] in row["item"]]
    with (b.folder / "sheet.csv").open("w", newline="") as file:
        csv.writer(file).writerows([row, (row | {"decision": "rekey", "new_key": "123456"}).values()])
    assert ": 0 of " in command(b, "review --import sheet.csv").out
    command(b, flow)
    (item,) = b.sql("FROM current_items WHERE seed_id = 's0'")
    assert (item["question"], item["answer"]) == (mistaken[0], "123456")
    assert json.loads(item["evidence"])["route"] == "reviewer"
