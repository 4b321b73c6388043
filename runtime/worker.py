"""What a Dask worker does: its part of a stage's shards, for as long as the flow waits for it."""

import asyncio
import os
import pickle
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from ..schemas.errors import BenchwrightError
from ..schemas.plugins import Sources, load_sent_plugins
from ..schemas.tables.base import Row
from ..tasks.prompting import prompt_hashes
from ..tasks.runner.execute import Shard, work_shard
from ..tasks.runner.progress import Progress
from ..tasks.runner.run import Run
from ..tasks.runner.stage import Context, Tally
from ..warehouse.store import Warehouse

_CANCEL_POLL_SECONDS = 0.25


@dataclass(frozen=True)
class WorkerJob:
    warehouse: str
    run_id: str
    shards: Sequence[Shard]
    share: float
    cancel_lock: str
    """A lock that the flow holds while it wants the work. Dask cannot stop a task, so a job watches this."""
    installation: tuple[str, dict[str, str]]
    keys: Sequence[str]
    """The variables that must hold keys. Their values never travel."""
    plugins: Sources = field(default_factory=dict)

    def packed(self) -> bytes:
        """Prefect and Dask would each walk through every id."""
        return pickle.dumps(self)


@dataclass(frozen=True)
class JobResult:
    """An error is returned, so that the calls made before it still count, and the worker logs no item."""

    tally: Tally
    error: Exception | None = None


@cache
def installation() -> tuple[str, dict[str, str]]:
    return version("benchwright"), prompt_hashes()


def run_job(packed: bytes) -> JobResult:
    job: WorkerJob = pickle.loads(packed)
    progress = Progress(job.shards[0].stage)
    try:
        _require_fit(job)
        run = Run(Warehouse(job.warehouse), job.run_id, share=job.share)
        try:
            load_sent_plugins(run.config.plugins, run.row.config_path, job.plugins)
            for shard in job.shards:
                stage = replace(shard.stage, work=partial(_while_wanted, job.cancel_lock, shard.stage.work))
                work_shard(run, replace(shard, stage=stage), progress)
        finally:
            run.settle()
            run.close()
    except Exception as error:
        return JobResult(progress.tally(), error)
    return JobResult(progress.tally())


def _require_fit(job: WorkerJob) -> None:
    worker = f"The Dask worker on {socket.gethostname()}"
    if not Path(job.cancel_lock).exists():
        raise BenchwrightError(f"{worker} does not see {job.warehouse}. Share that folder, at the same path.")
    if not _is_held(job.cancel_lock):
        raise BenchwrightError(f"{worker} does not see this machine's file locks in {job.warehouse}.")
    if job.installation != installation():
        raise BenchwrightError(f"{worker} has another Benchwright than the flow's {job.installation[0]}.")
    if missing := [name for name in job.keys if not os.environ.get(name)]:
        raise BenchwrightError(f"{worker} lacks {', '.join(missing)}. Start it with the keys in its environment.")


def _is_held(cancel_lock: str) -> bool:
    try:
        with FileLock(cancel_lock).acquire(blocking=False):
            return False
    except Timeout:
        return True


async def _while_wanted(
    cancel_lock: str, work: Callable[[Context], Awaitable[Iterable[Row]]], context: Context
) -> Iterable[Row]:
    working = asyncio.ensure_future(work(context))
    try:
        while _is_held(cancel_lock):
            if (await asyncio.wait([working], timeout=_CANCEL_POLL_SECONDS))[0]:
                return working.result()
        raise BenchwrightError("The flow has stopped, so this worker stops too.")
    finally:
        working.cancel()
