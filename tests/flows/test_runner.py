"""What the runner promises of any stage."""

import pytest
from prefect import flow
from prefect.runtime import task_run

from benchwright.formats.config import Setup, load_config
from benchwright.runtime.tasks import run_task
from benchwright.schemas.calls import BatchNote
from benchwright.schemas.config import Config
from benchwright.schemas.errors import GateFailed
from benchwright.schemas.tables.items import ItemRow
from benchwright.tasks.runner.execute import run_stage
from benchwright.tasks.runner.lifecycle import attempting, start_run
from benchwright.tasks.runner.stage import Stage
from benchwright.warehouse.arrow import arrow_schema
from benchwright.warehouse.store import Warehouse


@pytest.fixture
def run(tmp_path):
    begun = start_run(Warehouse.create(tmp_path), "evaluate", load_config(None), {})
    with attempting(begun):
        yield begun


async def items(context):
    return [ItemRow(id=name, question="?", answer="1", kind="numeric", item_set="items") for name in context.ids]


def test_a_stage_with_nothing_to_do_writes_a_typed_empty_table(run):
    assert run_stage(run, Stage("none", (ItemRow,), items, lambda context: [])).status == "done"
    (token,) = run.warehouse.tokens(run.id)
    assert run.warehouse.stored_schema(run.id, ItemRow, token).names == arrow_schema(ItemRow).names
    assert run.warehouse.query("SELECT * FROM items") == []


def test_faulty_output_is_withheld_even_when_the_fault_spans_shards(run):
    with pytest.raises(GateFailed, match="unique_ids"):
        run_stage(run, Stage("twice", (ItemRow,), items, lambda context: ["a", "b", "a"], shard_size=2))
    assert run.read(ItemRow) == [] and run.warehouse.query("SELECT * FROM set_aside")


def test_a_stage_is_one_prefect_task_with_no_arguments_and_is_done_once(prefect_server, run):
    seen = []

    def subjects(context):
        seen.append((task_run.name, task_run.parameters))
        return [str(number) for number in range(2000)]

    @flow
    def twice():
        for _ in range(2):
            run_task(run, Stage("many", (ItemRow,), items, subjects))

    twice()
    assert seen == [("many", {})] and len(run.read(ItemRow)) == 2000


@pytest.mark.parametrize("reuse", [False, True])
def test_a_new_run_takes_over_the_batch_that_an_unfinished_one_left(run, reuse):
    run.journal.batches.save(note := BatchNote("token", "m", False, {"key": 100}, {"key": "{}"}, 0.0, "batch_1"))
    setup = Setup(Config.model_validate({"reuse_replies": reuse}))
    assert start_run(run.warehouse, "evaluate", setup, {}).journal.batches.read() == [note]
