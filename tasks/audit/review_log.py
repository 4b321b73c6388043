"""Storing a reviewer's decisions. They go in a run of their own, which no rerun of the reviewed one can undo."""

from uuid import uuid4

from ...formats.config import Setup
from ...schemas.config import Config
from ...schemas.flows import REVIEW
from ...schemas.tables.audit import ReviewRow
from ...schemas.tables.base import Row
from ...schemas.tables.items import ScoreRow
from ...schemas.tables.runs import StageRow, now
from ...warehouse.arrow import from_arrow
from ..runner.lifecycle import start_run
from ..runner.run import Run
from ..runner.stage import Context, Stage
from ..scores import score_row
from .queue import ReviewQueue


class ReviewLog:
    """One reviewer's decisions. Each `record` is on disk when it returns, so a closed terminal loses nothing."""

    def __init__(self, queue: ReviewQueue) -> None:
        self.queue = queue
        self.rows: dict[str, ReviewRow] = {}
        self._run: Run | None = None

    def record(self, rows: list[ReviewRow]) -> None:
        queue, warehouse = self.queue, self.queue.warehouse
        if not rows:
            return
        if self._run is None:
            setup = Setup(Config.model_validate({"name": queue.run.benchmark}))
            self._run = start_run(
                warehouse, REVIEW.name, setup, {"subject_run": queue.run_id, "item_set": queue.item_set}
            )
        queue.add(rows)
        self.rows |= {row.item_id: row for row in rows}
        # Committed directly: the runner's checks would make the reviewer wait after every item.
        run, token = self._run, uuid4().hex
        rate = score_row(queue.item_set, "invalid_rate", None, queue.invalid_rate())
        warehouse.write(run.id, token, 0, ReviewRow, list(self.rows.values()))
        warehouse.write(run.id, token, 0, ScoreRow, [rate])
        position = warehouse.next_position(run.id)
        done = {"status": "done", "started_at": run.row.started_at, "rows": len(self.rows) + 1}
        warehouse.commit(
            run.id, token, StageRow(stage=RECORD.name, batch=0, position=position, attempt=position, **done)
        )
        arguments = run.arguments | {"token": token}
        warehouse.save_run(
            run.id, run.row.model_copy(update={"status": "done", "finished_at": now(), "arguments": arguments})
        )


async def _restore(context: Context) -> list[Row]:
    """Decisions cannot be worked out again, so redoing the stage copies the last that were recorded."""
    run = context.run
    tokens = [run.arguments.get("token", "")]
    return [
        row for model in RECORD.writes for row in from_arrow(model, run.warehouse.arrow(run.id, model, tokens=tokens))
    ]


RECORD = Stage("record", (ReviewRow, ScoreRow), _restore)
