"""Whole processes: killed, interrupted, out of disk, and on their own Prefect server."""

import os
import signal
import subprocess
import threading

import pytest

from support.bench import COMMAND
from support.commands import command, pool_only
from support.crashes import SEEDS, Trial, break_runs
from support.providers import Provider
from support.simulation import World

SMALL_DISK = os.environ.get("BENCHWRIGHT_TEST_SMALL_DISK")


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["kill", "interrupt", "disk"])
def test_a_broken_run_resumes_to_the_same_release(prefect_server, tmp_path, fault):
    if fault == "disk" and not SMALL_DISK:
        pytest.skip("BENCHWRIGHT_TEST_SMALL_DISK names no file system to fill")
    with Provider(World(SEEDS).respond, latency=0.02) as provider:
        unbroken = Trial(tmp_path / "unbroken", provider).finish()
        outcomes = break_runs(tmp_path, provider, fault, 6, unbroken, disk=SMALL_DISK if fault == "disk" else None)
    assert any("rerun" in outcome.broken for outcome in outcomes)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_command_on_its_own_server_is_stopped_cleanly_and_resumed(bench, stop):
    made, busy = bench(SEEDS, roles=pool_only("sim-1"), entry={"concurrency": 2}), threading.Event()
    made.provider.latency = 0.3
    made.provider.fail = lambda asked: busy.set() if made.provider.requests == 4 else None
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    environment["PREFECT_HOME"] = str(made.folder / "prefect")
    with subprocess.Popen([*COMMAND, "evaluate"], cwd=made.folder, env=environment, stderr=subprocess.PIPE) as process:
        assert busy.wait(120)
        process.send_signal(stop)
        lines = process.communicate(timeout=120)[1].decode().splitlines()
    if stop == signal.SIGINT:
        assert process.returncode == 130 and "benchwright rerun" in lines[-1]
        assert [line.split()[0] for line in lines] == ["Run", "ingest", "connect", "Waiting", "probe", "Interrupted."]
    shown = command(made, "runs latest")
    assert shown.out.splitlines()[0].endswith("interrupted")
    made.provider.latency = 0
    command(made, shown.next_command)
    assert made.provider.requests <= len(SEEDS) + (2 if stop == signal.SIGKILL else 0)
    assert made.value("SELECT count(*) FROM calls") == len(SEEDS)
