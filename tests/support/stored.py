"""Rows written straight into a warehouse, without a flow."""

from uuid import uuid4

from benchwright.schemas.tables.items import ItemRow, ResponseRow
from benchwright.schemas.tables.runs import StageRow, now


def item(id, question="?"):
    return ItemRow(id=id, question=question, answer="1", kind="numeric", item_set="items")


def response(id, sample=0):
    fields = {"model": "m", "purpose": "score", "status": "ok", "answer": "1", "correct": True}
    return ResponseRow(item_id=id, seed_id=id, sample=sample, **fields)


def write(store, run_id, *parts):
    """Write each list of rows as one file of an attempt, and return its token."""
    token = uuid4().hex
    for part, rows in enumerate(parts):
        store.write(run_id, token, part, type(rows[0]), rows)
    return token


def commit(store, run_id, token, stage="ingest", batch=0):
    position = store.next_position(run_id)
    row = StageRow(stage=stage, batch=batch, position=position, attempt=1, status="done", started_at=now())
    store.commit(run_id, token, row)


def store_items(store, run_id, *ids, **where):
    commit(store, run_id, write(store, run_id, [item(id) for id in ids]), **where)
