"""Running one stage: skip it if it is done; otherwise work its shards, check them and commit."""

import time
import uuid
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from ...schemas.errors import BenchwrightError, BudgetSpent, GateFailed, Stopped
from ...schemas.tables.base import Row
from ...schemas.tables.runs import StageRow, StageStatus, now
from ...warehouse.layout import CHECKS_PART
from .checks import CheckResults, describe_errors, review_stage
from .progress import Progress, say
from .run import DRAIN_SECONDS, Run
from .stage import Context, Stage, Tally

FINISHED: tuple[StageStatus, ...] = ("done", "degraded")


@dataclass(frozen=True)
class Shard:
    stage: Stage
    token: str
    part: int
    ids: Sequence[str]


ShardWorker = Callable[[Run, Sequence[Shard], Progress], Sequence[Tally]]


def work_shard(run: Run, shard: Shard, progress: Progress | None = None) -> Tally:
    """Do one shard and write its rows, which stay unseen until the stage commits."""
    context = Context(run, shard.stage, shard.ids)
    if progress:
        progress.watch(context.tally)

    async def work() -> Iterable[Row]:
        return await shard.stage.work(context)

    rows = run.wait(work())
    with ExitStack() as files:
        writing = partial(run.warehouse.writing, run.id, shard.token, shard.part)
        add = {model: files.enter_context(writing(model)) for model in shard.stage.writes}
        for row in rows:
            add[type(row)](row)
            context.tally.rows += 1
    if context.tally.failed:
        context.tally.lost = lost = run.client.lost
        context.tally.errors |= {name: lost[name] for name in context.tally.errors if name in lost}
    return context.tally


def work_here(run: Run, shards: Sequence[Shard], progress: Progress) -> list[Tally]:
    return [work_shard(run, shard, progress) for shard in shards]


def current_attempt(run: Run, stage: Stage) -> StageRow | None:
    return run.warehouse.stage(run.id, stage.label, stage.batch)


def run_stage(run: Run, stage: Stage, workers: ShardWorker = work_here) -> StageRow:
    previous = current_attempt(run, stage)
    if previous and previous.status in FINISHED:
        return previous
    attempt = _Attempt(run, stage, previous)
    with run.warehouse.lock(stage.lock(Context(run, stage))) if stage.lock else nullcontext():
        try:
            review = attempt.work(workers)
            row = attempt.commit_reviewed(review)
        except BaseException as error:
            attempt.commit_failure(error)
            raise
    for warning in review.warnings:
        say(f"Warning: {warning}")
    if review.failures:
        raise GateFailed("\n".join(review.failures))
    return row


class _Attempt:
    def __init__(self, run: Run, stage: Stage, previous: StageRow | None) -> None:
        self.run, self.stage = run, stage
        self.number = previous.attempt + 1 if previous else 1
        self.token = uuid.uuid4().hex
        self.started_at, self.clock = now(), time.monotonic()
        self.progress = Progress(stage)
        self.tally = Tally()

    def work(self, workers: ShardWorker) -> CheckResults:
        run, stage = self.run, self.stage
        ids = list(stage.subjects(Context(run, stage))) if stage.subjects else []
        size = run.config.execution.shard_size or stage.size_for(run.config)
        starts = range(0, len(ids), size) or [0]  # A stage with nothing to do still writes its typed, empty tables.
        shards = [Shard(stage, self.token, part, ids[start : start + size]) for part, start in enumerate(starts)]
        with self.progress:
            for tally in workers(run, shards, self.progress):
                self.tally.add(tally)
            run.settle()
            self._require_models()
            return review_stage(Context(run, stage, ids, pending=self.token), self.token, self.tally)

    def _require_models(self) -> None:
        asked, lost = set(self.tally.asked), self.tally.lost
        if asked and asked <= set(lost):
            raise BenchwrightError(f"No model is answering. {describe_errors({name: lost[name] for name in asked})}")

    def commit_reviewed(self, review: CheckResults) -> StageRow:
        token = self.token if review.sound else uuid.uuid4().hex
        checks = [check.model_copy(update={"attempt": self.number}) for check in review.checks]
        for rows in filter(None, (checks, review.set_aside, review.failed_rows)):
            self.run.warehouse.write(self.run.id, token, CHECKS_PART, type(rows[0]), rows)
        if review.failures:
            return self._commit(token, "stopped", "\n".join(review.failures))
        if self.tally.failed:
            gaps = f"{self.tally.failed.total()} calls failed ({describe_errors(self.tally.errors)})"
            return self._commit(token, "degraded", gaps)
        return self._commit(token, "done", None)

    def commit_failure(self, error: BaseException) -> None:
        self.tally = self.progress.tally()
        if isinstance(error, KeyboardInterrupt) and self.tally.asked:
            say(f"Waiting up to {DRAIN_SECONDS} s for the replies being paid for. Ctrl-C again drops them.")
        # On a full disk the failure cannot be recorded either; the stage then simply counts as not done.
        with suppress(OSError):
            self.run.settle(None if isinstance(error, Exception) else DRAIN_SECONDS)
            current = current_attempt(self.run, self.stage)
            if not (current and current.attempt == self.number):  # An interrupt may come just after the commit.
                status = "waiting" if isinstance(error, BudgetSpent) else status_of(error)
                self._commit(uuid.uuid4().hex, status, describe(error))

    def _commit(self, token: str, status: StageStatus, error: str | None) -> StageRow:
        tally = self.tally
        row = StageRow(
            stage=self.stage.label,
            batch=self.stage.batch,
            position=self.run.warehouse.next_position(self.run.id),
            attempt=self.number,
            status=status,
            started_at=self.started_at,
            seconds=time.monotonic() - self.clock,
            rows=tally.rows,
            calls=tally.asked.total() - tally.replayed - tally.failed.total(),
            replayed=tally.replayed,
            failed_calls=tally.failed.total(),
            error=error,
        )
        self.run.warehouse.commit(self.run.id, token, row)
        self.progress.finish(row)
        return row


def status_of(error: BaseException) -> Literal["stopped", "failed", "interrupted"]:
    if not isinstance(error, Exception):
        return "interrupted"
    return "stopped" if isinstance(error, Stopped) else "failed"


def describe(error: BaseException) -> str:
    if not isinstance(error, Exception):
        return "Interrupted."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}." if error.filename else f"{error.strerror}."
    return str(error) if isinstance(error, BenchwrightError) else f"{type(error).__name__}: {error}"
