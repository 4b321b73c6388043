"""The stages of `import responses`."""

from collections.abc import Iterable
from itertools import chain

import polars as pl

from ..formats.responses import read_responses
from ..schemas.tables.base import Row
from ..schemas.tables.items import ImportedResponseRow, ItemRow, ResponseRow
from ..schemas.tables.runs import SetAsideRow
from ..warehouse.suites import Gate
from .ingest import bad_rows_gate, item_rows, set_aside
from .runner.run import Run
from .runner.stage import Context, Stage, each
from .scores import PURPOSE
from .solving import graded

_BLOCK = 1024


async def _ingest(context: Context) -> Iterable[Row]:
    arguments = context.run.arguments
    found = read_responses(arguments["source"], context.config.read, model=arguments["model"])
    responses = (ImportedResponseRow(**response._asdict()) for response in found.responses)
    items = (row for item in found.items for row in item_rows([item], "items"))
    return chain(items, responses, set_aside(context, found.bad_rows, found.notes))


def _gates(context: Context) -> list[Gate]:
    return bad_rows_gate(context, ImportedResponseRow)


def _blocks(context: Context) -> list[str]:
    """Each is named by its first row. A shard of items would have no bound: any number of models may answer."""
    return [str(start) for start in range(0, context.run.warehouse.count(context.run.id, ImportedResponseRow), _BLOCK)]


async def _grade(context: Context) -> list[ResponseRow]:
    if not context.ids:
        return []
    start, stop = int(context.ids[0]), int(context.ids[-1]) + _BLOCK
    rows = context.run.warehouse.read_slice(context.run.id, ImportedResponseRow, start, stop)
    items = {row.id: row for row in context.read(ItemRow, id={row.item_id for row in rows})}

    async def grade(row: ImportedResponseRow) -> ResponseRow:
        source = {"seed_id": row.item_id, "purpose": PURPOSE, "sample": row.sample}
        item = items.get(row.item_id)
        if item and row.reply is not None:
            finish = "length" if row.cut_off else "stop"
            response = await graded(context, item, row.reply, model=row.model, finish=finish, **source)
            # An open answer that no judge of ours has seen keeps the grade that it came with.
            if response.correct is not None or response.status != "ok" or row.correct is None:
                return response
        status = "truncated" if row.cut_off else "error" if row.correct is None else "ok"
        return ResponseRow(
            item_id=row.item_id,
            model=row.model,
            status=status,
            answer=row.answer,
            correct=row.correct if status == "ok" else None,
            graded_by="source",
            reply=row.reply,
            **source,
        )

    return await each(grade, rows)


def disagreements(run: Run) -> int:
    """How many of our grades differ from the file's own."""
    key = ["item_id", "model", "sample"]
    theirs, ours = (
        pl.DataFrame(run.warehouse.arrow(run.id, table, columns=[*key, "correct"]))
        for table in (ImportedResponseRow, ResponseRow)
    )
    return theirs.join(ours, on=key).filter(pl.col("correct") != pl.col("correct_right")).height


INGEST = Stage("ingest", (ItemRow, ImportedResponseRow, SetAsideRow), _ingest, gates=_gates)
GRADE = Stage("grade", (ResponseRow,), _grade, _blocks, shard_size=8)
