"""Runs written straight into a warehouse, for reports on results that no small flow would give."""

from collections import defaultdict
from uuid import uuid4

from benchwright.formats.config import Setup
from benchwright.schemas.config import Config
from benchwright.schemas.tables.runs import StageRow, now
from benchwright.tasks.runner.lifecycle import start_run


def store_run(warehouse, flow, rows=(), *, status="done", error=None, config=None, **arguments):
    """One stage holds all the rows. Returns the run's id."""
    run = start_run(warehouse, flow, Setup(Config.model_validate(config or {})), arguments)
    tables, token = defaultdict(list), uuid4().hex
    for row in rows:
        tables[type(row)].append(row)
    for model, own in tables.items():
        warehouse.write(run.id, token, 0, model, own)
    if tables:
        stage = StageRow(stage="probe", batch=0, position=1, attempt=1, status="done", started_at=now(), calls=1)
        warehouse.commit(run.id, token, stage)
    warehouse.save_run(run.id, run.row.model_copy(update={"status": status, "error": error}))
    return run.id
