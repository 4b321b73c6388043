"""Benchmarks with planted faults, and runs of them that need no Prefect server."""

import json
import shutil
import tempfile
from functools import cache

from benchwright.formats.config import Setup
from benchwright.schemas.config import Config
from benchwright.schemas.items import Item
from benchwright.schemas.tables.items import ItemRow, ResponseRow
from benchwright.schemas.tables.runs import StageRow, now
from benchwright.tasks.runner.lifecycle import start_run
from benchwright.warehouse.store import Warehouse

MODELS = [f"m{index}" for index in range(6)]


def sums(count, false_keys=()):
    """Item n asks for n + n. Those in `false_keys` have a key that is one too high."""
    return [
        Item(id=f"q{n}", question=f"What is {n} + {n}?", answer=str(2 * n + (n in false_keys)), kind="numeric")
        for n in range(count)
    ]


def answer_of(model, n):
    """Each model slips on its own few items, in its own way."""
    index = MODELS.index(model)
    return str(2 * n + (10 + index) * ((n + index) % (5 + 2 * index) == 0))


def write_replies(path, items):
    rows = [
        item.model_dump(exclude_defaults=True) | {"model": model, "reply": f"Answer: {answer_of(model, n)}"}
        for n, item in enumerate(items)
        for model in MODELS
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def response(item, model, answer, **more):
    fields = {"purpose": "score", "sample": 0, "status": "ok", "correct": answer == item.answer} | more
    return ResponseRow(item_id=item.id, seed_id=item.id, model=model, answer=answer, **fields)


@cache
def _blank():
    """Copying a warehouse is several times quicker than making one."""
    folder = tempfile.TemporaryDirectory()
    Warehouse.create(folder.name)
    return folder


def stored(folder, items, responses=(), more=(), name="sums"):
    """A warehouse with one run, which holds these rows; and that run's id."""
    warehouse = Warehouse(shutil.copytree(_blank().name, folder, dirs_exist_ok=True))
    run = start_run(warehouse, "evaluate", Setup(Config(name=name)), {})
    rows = [*(ItemRow(**vars(item), item_set="items") for item in items), *responses, *more]
    for model in {type(row) for row in rows}:
        warehouse.write(run.id, "all", 0, model, [row for row in rows if type(row) is model])
    stage = StageRow(stage="ingest", batch=0, position=1, attempt=1, status="done", started_at=now())
    warehouse.commit(run.id, "all", stage)
    return warehouse, run.id


def stored_sums(folder, count, false_keys=()):
    items = sums(count, false_keys)
    return stored(folder, items, [response(item, m, answer_of(m, n)) for n, item in enumerate(items) for m in MODELS])
