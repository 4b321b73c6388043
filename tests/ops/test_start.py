"""How a command starts: the checks in a process of their own, and a Prefect server even if the fast start fails."""

import os
import subprocess
import sys
import time

import pytest

from benchwright.runtime.temporary_server import temporary_server
from support.bench import Bench
from support.commands import pool_only
from support.providers import Provider
from support.simulation import World, make_seeds

pytestmark = pytest.mark.slow

CHECKING = """
import os, signal, sys, psutil
from benchwright.schemas.errors import BenchwrightError
from benchwright.warehouse.suites import Gate, check_gates
from benchwright.warehouse.validator import fault_of, start_process

gates = [Gate("low", [0, 1], 0.6, ""), Gate("high", [1, 1], 0.6, "")]
start_process()
assert [(found.observed, found.passed) for found in check_gates(gates)] == [(0.5, True), (1, False)]
assert "expect_nothing" in fault_of({"type": "expect_nothing", "kwargs": {}})
assert "great_expectations" not in sys.modules
(child,) = psutil.Process().children()
child.kill()
try:
    check_gates(gates)
except BenchwrightError as error:
    print(error)
"""
# As if a new Prefect had changed its table models.
CHANGED_PREFECT = """
import sys
if "benchwright.runtime.temporary_server" in sys.orig_argv:
    sys.modules["prefect.server.database.orm_models"] = None
"""


def test_checks_run_in_another_process_whose_death_is_an_error_and_never_a_pass():
    done = subprocess.run([sys.executable, "-c", CHECKING], capture_output=True, text=True)
    assert done.stdout == "The process that runs the quality checks has died.\n", done.stderr


def test_prefect_s_own_server_takes_over_when_the_fast_start_fails(tmp_path):
    seeds = make_seeds(2)
    (tmp_path / "sitecustomize.py").write_text(CHANGED_PREFECT)
    with Provider(World(seeds).respond) as provider:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        environment |= {"PYTHONPATH": str(tmp_path), "PREFECT_HOME": str(tmp_path / "home")}
        environment["PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS"] = "180"
        made = Bench(tmp_path / "bench", provider, seeds, roles=pool_only("sim-1"))
        done = made.cli("evaluate", env=environment)
    assert done.returncode == 0 and "The fast start of Prefect failed" in done.stderr, done.stderr
    assert made.value("SELECT status FROM runs") == "done"


def test_the_fast_start_holds_when_the_imports_take_longer_than_the_server_keeps_a_connection():
    with temporary_server(meanwhile=lambda: time.sleep(15)) as url:
        assert url
