"""Shards on Dask workers give what one process gives."""

import os
import signal
from dataclasses import replace

import pytest

from benchwright.flows.evaluate import evaluate
from benchwright.runtime.cluster import deal
from benchwright.runtime.worker import WorkerJob, installation, run_job
from benchwright.schemas.errors import BenchwrightError, BudgetSpent
from benchwright.tasks.evolution.probe import PROBE
from benchwright.tasks.runner.execute import Shard
from benchwright.warehouse.store import Warehouse
from support.commands import command, pool_only
from support.nights import night, quick
from support.providers import KEY, KEY_ENV
from support.services import DaskCluster
from support.simulation import make_seeds


@pytest.mark.parametrize(("ids", "size", "workers"), [(7, 500, 2), (1, 500, 4), (1200, 500, 2), (10, 1, 3), (5, 2, 1)])
def test_every_id_is_dealt_once_in_order_and_evenly(ids, size, workers):
    names = [str(number) for number in range(ids)]
    shards = [Shard(PROBE, "t", part, names[at : at + size]) for part, at in enumerate(range(0, ids, size))]
    jobs = deal(shards, workers)
    cut = sorted((shard for job in jobs for shard in job), key=lambda shard: shard.part)
    loads = [sum(len(shard.ids) for shard in job) for job in jobs]
    assert [name for shard in cut for name in shard.ids] == names and all(0 < len(s.ids) <= size for s in cut)
    assert len(jobs) == min(ids, workers) and max(loads) - min(loads) <= 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"cancel_lock": "/not/shared/cancel_lock.lock"}, "Share that folder"),
        ({"installation": ("0.0.1", {})}, "another Benchwright"),
        ({"keys": ["UNSET_MODEL_KEY"]}, "lacks UNSET_MODEL_KEY"),
    ],
)
def test_an_unfit_worker_says_what_it_lacks(tmp_path, change, cause):
    with Warehouse.create(tmp_path).lock("cancel_lock") as cancel_lock:
        job = WorkerJob(
            str(tmp_path), "run", [Shard(PROBE, "t", 0, ["s"])], 0.5, cancel_lock.lock_file, installation(), []
        )
        assert cause in str(run_job(replace(job, **change).packed()).error)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    os.environ[KEY_ENV] = KEY
    with DaskCluster(tmp_path_factory.mktemp("dask"), workers=2) as cluster:
        yield cluster


def contents(made):
    """Simulated providers differ in their port, and nothing else may."""
    scores = made.sql("SELECT * EXCLUDE (run_id) FROM scores ORDER BY ALL")
    return made.release(), scores, made.value("SELECT count(*) FROM calls WHERE finish <> 'error'")


@pytest.fixture
def alone(bench):
    made = bench(make_seeds(12), **quick())
    night(made)
    assert len(made.release()) > 6
    return contents(made)


@pytest.mark.slow
def test_a_budget_holds_across_workers_and_rerun_finishes_on_them(bench, cluster):
    execution = {"dask": cluster.address}
    capped = bench(make_seeds(60), roles=pool_only("sim-1"), execution=execution, budget={"calls": 25})
    with pytest.raises(BudgetSpent):
        capped.flow(evaluate)
    assert len(capped.provider.served) == 25 == capped.value("SELECT calls FROM stages WHERE stage = 'probe'")
    command(capped, "rerun latest --set budget.calls=60")
    assert len(capped.provider.served) == 60 == capped.value("SELECT count(*) FROM responses")


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"concurrency": 4}, {"rpm": 600}])
def test_limits_hold_across_workers(bench, cluster, limit):
    execution, slow = {"dask": cluster.address}, {"latency": 0.2}
    paced = bench(make_seeds(60), roles=pool_only("sim-1"), execution=execution, entry=limit, provider=slow)
    paced.flow(evaluate)
    arrivals = paced.provider.arrivals
    assert len(arrivals) == 60 and len(list(paced.folder.glob("*/store/calls/run_id=2*/*.parquet"))) == 2
    if "rpm" in limit:
        assert 58 / (arrivals[-1] - arrivals[0]) <= 10.2
    else:
        assert paced.provider.peak <= 4


@pytest.mark.slow
def test_two_workers_release_what_one_process_does_even_if_one_is_killed(bench, cluster, alone):
    shared = bench(make_seeds(12), **quick(execution={"dask": cluster.address}))
    night(shared)
    assert contents(shared) == alone and len(shared.provider.served) == alone[2]

    wounded = bench(
        make_seeds(12),
        entry={"concurrency": 2},
        provider={"latency": 0.2},
        **quick(execution={"dask": cluster.address}),
    )
    judged = []

    def kill_amid_verify(asked):
        judged.extend([asked] if asked.model == "sim-judge-a" else [])
        if len(judged) == 8 and cluster.workers[0].poll() is None:
            os.kill(cluster.workers[0].pid, signal.SIGKILL)

    wounded.provider.fail = kill_amid_verify
    night(wounded)
    assert cluster.workers[0].poll() == -signal.SIGKILL and contents(wounded) == alone
    assert len(wounded.provider.served) <= alone[2] + 1  # The one call that the dead worker had in flight.


@pytest.mark.slow
def test_a_scheduler_that_is_down_fails_the_stage(bench):
    import dask

    from support.providers import closed_port

    with closed_port() as url, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        lonely = bench(make_seeds(3), roles=pool_only("sim-1"), execution={"dask": url.replace("http", "tcp")})
        with pytest.raises(BenchwrightError, match=r"at stage probe. The Dask scheduler at .* does not answer"):
            lonely.flow(evaluate)
