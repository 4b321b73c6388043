"""The time by which a night must be done."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from prefect.runtime import flow_run

from ..schemas.errors import BenchwrightError
from ..schemas.settings.operations import duration
from ..schemas.tables.base import Row
from ..tasks.runner.run import Run
from ..tasks.runner.stage import Context, Stage


@dataclass(frozen=True)
class Deadline:
    at: datetime
    allowed: str

    def seconds_left(self) -> float:
        return (self.at - datetime.now(UTC)).total_seconds()

    def missed(self) -> BenchwrightError:
        return BenchwrightError(
            f"The night missed its deadline of {self.at:%Y-%m-%d %H:%M} UTC, {self.allowed} after it was due to start "
            "(execution.deadline)."
        )

    def imposed_on(self, stage: Stage) -> Stage:
        """The stage, failing if its work passes the deadline. The calls in flight still land."""
        return replace(stage, work=partial(self._in_time, stage.work))

    async def _in_time(self, work: Callable[[Context], Awaitable[Iterable[Row]]], context: Context) -> Iterable[Row]:
        limit = asyncio.timeout(self.seconds_left())
        try:
            if self.seconds_left() > 0:
                async with limit:
                    return await work(context)
        except TimeoutError:
            if not limit.expired():
                raise
        raise self.missed()


def deadline_of(run: Run) -> Deadline | None:
    """It counts from the scheduled time, so a late start does not move it. A rerun or a Retry counts from its own."""
    if not run.flow.continues:
        return None
    if Deadline not in run.memo:
        start = flow_run.scheduled_start_time if flow_run.run_count == 1 else datetime.now(UTC)
        allowed = run.config.execution.deadline
        run.memo[Deadline] = Deadline(datetime.fromtimestamp(start.timestamp(), UTC) + duration(allowed), allowed)
    return run.memo[Deadline]
