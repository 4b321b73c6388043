"""What leaves the warehouse, and which benchmark's run a command takes."""

import errno
import json
from pathlib import Path

import yaml

from benchwright import evaluate
from benchwright.formats.items import read_items
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.warehouse.store import Warehouse
from support.commands import command, pool_only
from support.made_up import store_run
from support.nights import quick
from support.providers_wire import Answer
from support.simulation import make_seeds


def with_columns(seeds):
    extra = ({"customer_email": f"customer{n}@example.com", "subject": f"subject {n % 2}"} for n in range(len(seeds)))
    return [seed.model_copy(update={"metadata": own}) for seed, own in zip(seeds, extra, strict=True)]


def exported(made, folder):
    return {item.id: item for item in read_items(made.folder / folder).items}


def test_an_export_has_reviewers_decisions_and_only_the_named_columns(bench, monkeypatch):
    made = bench(with_columns(make_seeds(8)), **quick())
    command(made, "evolve")
    store, rows = Warehouse(made.warehouse), made.release()
    assert "@example.com" not in Path(made.warehouse, "released/sim/v1.jsonl").read_text()
    queue, seeds = (ReviewQueue(store, store.find_run("latest"), name) for name in (None, "seeds"))
    rejected, rekeyed, orphan = rows[:3]
    ReviewLog(queue).record(
        [
            queue.decide(queue.case(rejected["id"], "named"), "reject", None, "A private note.", None),
            queue.decide(queue.case(rekeyed["id"], "named"), "rekey", "5", None, None),
        ]
    )
    ReviewLog(seeds).record([seeds.decide(seeds.case(orphan["seed_id"], "named"), "reject", None, None, None)])

    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as disk:
        disk.setattr(Warehouse, "write", read_only)
        assert "Nothing was exported" in command(made, "export latest --out out", exits=2).err
    assert not list(made.folder.glob("out/items*"))

    assert "release 1 of sim" in command(made, "export latest --format lm-eval --out out").out
    items, card = exported(made, "out"), (made.folder / "out/README.md").read_text().replace("\\", "")
    assert items.keys() == {row["id"] for row in rows} - {rejected["id"], orphan["id"]}
    assert items[rekeyed["id"]].answer == "5" and not any(item.metadata for item in items.values())
    assert all(row["id"] in card for row in rows[:3]) and "private note" not in card
    assert {row["item_id"] for row in made.sql("FROM disclosures")} == items.keys()

    command(made, "evaluate benchwright-data/released/sim/v1.jsonl")
    asked = {row["id"]: row["answer"] for row in made.sql("FROM items WHERE item_set = 'items'")}
    assert rejected["id"] not in asked and asked[rekeyed["id"]] == "5"

    made.configure(release={"metadata": ["Subject"]})
    command(made, f"export {queue.run_id} --format hf --out hub")
    assert {name for item in exported(made, "hub").values() for name in item.metadata} == {"subject"}


def test_a_report_and_an_export_of_an_evaluation_quote_no_unnamed_column_or_stray_cell(bench):
    made = bench(with_columns(make_seeds(30)), roles=pool_only("sim-1"))
    with Path(made.seeds).open("a") as file:
        file.write(json.dumps({"id": "x", "question": "Q?", "answer": "1", "kind": "stray@example.com"}))
    command(made, "evaluate")
    command(made, "export latest --out out")
    shared, own = (Path(command(made, f"report{flag}").out.strip()).read_text() for flag in ("", " --private"))
    shared += (made.folder / "out/items.jsonl").read_text()
    assert not [text for text in ("@example.com", "subject 1") if text in shared or text not in own]


def test_a_harness_gets_the_room_that_the_models_took(bench):
    made = bench(make_seeds(2), roles=pool_only("sim-1"))
    made.provider.respond = lambda *_: Answer("Answer: 1", reasoning="hmm " * 12_000)
    made.flow(evaluate)
    command(made, "export latest --format inspect --out out")
    room = yaml.safe_load((made.folder / "out/settings.yaml").read_text())["max_tokens"]
    assert room == 2 * made.value("SELECT max(output_tokens) FROM calls") >= 24_000


def test_latest_is_the_folders_own_benchmark(bench):
    made = bench(make_seeds(6), roles=pool_only("sim-1", "sim-6"))
    own = made.flow(evaluate).run_id
    store_run(Warehouse(made.warehouse), "evaluate", config={"name": "rival"})
    lines = ["export latest --out out", "report", "review latest --status", "rate latest", "rerun latest"]
    for line in lines:
        printed = command(made, line)
        assert own in printed.out + printed.err and "rival" not in printed.out + printed.err
    Path(made.config).unlink()
    assert all("several benchmarks" in command(made, line, exits=2).err for line in lines)
