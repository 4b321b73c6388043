"""Running a stage's shards on a Dask cluster whose workers see the warehouse at the same path."""

import logging
import math
import os
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from prefect import task
from prefect.cache_policies import NO_CACHE

from ..schemas.errors import BenchwrightError, InputError
from ..schemas.plugins import plugin_sources
from ..tasks.runner.execute import Shard
from ..tasks.runner.progress import Progress, title
from ..tasks.runner.run import Run
from ..tasks.runner.stage import Tally
from ..warehouse.layout import lock
from .deadline import Deadline
from .worker import JobResult, WorkerJob, installation, run_job

if TYPE_CHECKING:
    from prefect_dask.task_runners import DaskTaskRunner

_WORKER_SECONDS = 120
"""How long a cluster may be without workers, as while they start or restart."""


def work_on_cluster(deadline: Deadline | None, run: Run, shards: Sequence[Shard], progress: Progress) -> list[Tally]:
    """Give each worker one job, a list of shards, and an equal part of every model's limits."""
    stage = shards[0].stage
    # This process's client would not count what the workers spend, so a later stage makes itself a new one.
    run.settle()
    run.close()
    with ExitStack() as stack:
        runner = _connect(stack, run.config.execution.dask)
        _require_workers(runner)
        most = min((spec.concurrency for spec in run.config.models.values()), default=math.inf)
        dealt = deal(shards, int(min(len(cast(dict[str, int], runner.client.nthreads())), most)))
        named = {spec.api_key_env for spec in run.config.models.values() if spec.api_key_env}
        keys = sorted(name for name in named if os.environ.get(name))
        cancel_lock = lock(run.warehouse.root, f"jobs-{run.id}-{shards[0].token}")
        stack.callback(Path(cancel_lock.lock_file).unlink, missing_ok=True)
        stack.enter_context(cancel_lock)
        futures = []
        for number, own in enumerate(dealt, 1):
            job = WorkerJob(
                str(run.warehouse.root),
                run.id,
                own,
                1 / len(dealt),
                cancel_lock.lock_file,
                installation(),
                keys,
                plugin_sources(run.config.plugins),
            )
            name = f"{title(stage.label, stage.batch)}, job {number} of {len(dealt)}"
            as_task = task(name=f"{stage.name} job", task_run_name=name, cache_policy=NO_CACHE, persist_result=False)
            futures.append(runner.submit(as_task(run_job), {"packed": job.packed()}))
        outcomes: list[JobResult] = []
        try:
            while futures:
                for future in [future for future in futures if future.wrapped_future.done()]:
                    futures.remove(future)
                    outcomes.append(_outcome(future))
                    progress.watch(outcomes[-1].tally)
                if cancel_lock.is_locked and any(outcome.error for outcome in outcomes):
                    cancel_lock.release()  # The other jobs stop, once their calls in flight have landed.
                if futures:
                    _wait(runner, deadline)
        finally:
            run.journal.seal()  # A killed worker leaves its replies unsealed.
    if errors := [outcome.error for outcome in outcomes if outcome.error]:
        raise errors[0]
    return [outcome.tally for outcome in outcomes]


def deal(shards: Sequence[Shard], workers: int) -> list[list[Shard]]:
    """The same ids in the same order, cut finely enough for each worker to get an even part."""
    ids = [subject for shard in shards for subject in shard.ids]
    jobs = min(workers, len(ids))
    count = min(len(ids), jobs * math.ceil(len(shards) / jobs))
    cut = [
        replace(shards[0], part=part, ids=ids[len(ids) * part // count : len(ids) * (part + 1) // count])
        for part in range(count)
    ]
    return [cut[job::jobs] for job in range(jobs)]


def _connect(stack: ExitStack, address: str | None) -> "DaskTaskRunner":
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise InputError("execution.dask needs an extra. In the clone, pip install '.[dask]'") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    runner = stack.enter_context(DaskTaskRunner(address=address))
    try:
        runner.client.nthreads()
    except OSError:
        raise BenchwrightError(f"The Dask scheduler at {address} (execution.dask) does not answer.") from None
    return runner


def _require_workers(runner: "DaskTaskRunner") -> None:
    try:
        runner.client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise BenchwrightError(f"The Dask cluster at {runner.address} had no worker for {_WORKER_SECONDS} s.") from None
    except (OSError, RuntimeError):
        raise BenchwrightError(f"The Dask scheduler at {runner.address} has stopped answering.") from None


def _wait(runner: "DaskTaskRunner", deadline: Deadline | None) -> None:
    time.sleep(0.05)
    _require_workers(runner)
    # A running job minds the deadline itself. This is for one that still queues behind other people's work.
    if deadline and deadline.seconds_left() < -_WORKER_SECONDS:
        raise deadline.missed()


def _outcome(future: Any) -> JobResult:
    try:
        return future.result()
    except Exception as error:
        return JobResult(Tally(), BenchwrightError(f"Dask could not run a job ({type(error).__name__}: {error})."))
