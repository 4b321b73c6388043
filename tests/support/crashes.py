"""Breaking commands: any one at a chosen write, or `evolve` at random moments until `rerun` finishes it.

Each command is a process of its own, forked with the libraries already imported, so that the moments fall in the work.
"""

import itertools
import multiprocessing
import os
import random
import shutil
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

from benchwright.warehouse.layout import FORMAT_FILE
from benchwright.warehouse.store import Warehouse

from .bench import Bench
from .simulation import make_seeds

SEEDS = make_seeds(12, ("numeric", "choice", "boolean"))
CONCURRENCY = 2
EXITS = {"kill": -signal.SIGKILL, "interrupt": 130, "disk": 1}

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(["benchwright.flows.evolve", "prefect.flow_engine", "great_expectations"])


def _command(folder, environment, log, arguments, ready=None):
    from prefect.settings import PREFECT_API_URL, temporary_settings

    from benchwright.cli.main import main

    os.chdir(folder)
    os.environ |= environment
    with log.open("w") as out, temporary_settings({PREFECT_API_URL: environment["PREFECT_API_URL"]}):
        for stream in (1, 2):
            os.dup2(out.fileno(), stream)
        sys.argv[1:] = arguments
        if ready:
            ready.send(True)
        main()


def _dying_command(kill, *arguments):
    rename, count = os.replace, itertools.count(1)

    def dying(source, target):
        release = "released" in Path(target).parts
        if kill == next(count) or (release and kill == "before"):
            os.kill(os.getpid(), signal.SIGKILL)
        rename(source, target)
        if release and kill == "after":
            os.kill(os.getpid(), signal.SIGKILL)

    # The tables' own checks take most of a small night's time, and write no file.
    with patch("os.replace", dying), patch("benchwright.tasks.runner.checks._check_structure"):
        _command(*arguments)


def run_until(kill, bench, words, log):
    """The exit code of a command that dies at its `kill`th rename, or "before" or "after" that of a release file."""
    process = _PROCESSES.Process(target=_dying_command, args=(kill, bench.folder, dict(os.environ), log, words))
    process.start()
    process.join(300)
    process.kill()
    return process.exitcode


def _quick_command(*arguments):
    with patch("benchwright.tasks.runner.checks._check_structure"):
        _command(*arguments)


def start_command(folder, log, words, *, quick=False, **environment):
    """The process of `benchwright WORDS`, once it has begun. A `quick` one skips the tables' own checks."""
    ours, theirs = _PROCESSES.Pipe()
    process = _PROCESSES.Process(
        target=_quick_command if quick else _command, args=(folder, os.environ | environment, log, words, theirs)
    )
    process.start()
    if not ours.poll(120):
        process.kill()
        raise AssertionError("the command did not start")
    return process


@dataclass
class Outcome:
    """What became of one run."""

    release: bytes
    scores: list
    purchases: list
    requests: int
    seconds: float
    """How long its last command took."""
    broken: list[str] = field(default_factory=list)
    """The command that each fault met."""


class Trial:
    """One run, in a folder of its own. A `disk` trial fills the file system of `warehouse`, so use a small one."""

    def __init__(self, folder, provider, warehouse=None):
        self.bench = Bench(folder, provider, SEEDS, entry={"concurrency": CONCURRENCY}, evolution={"rounds": 2})
        self.bench.warehouse = str(warehouse or self.bench.warehouse)
        self.root, self.log = Path(self.bench.warehouse), self.bench.folder / "log"
        self.ballast = self.root.with_name("ballast")

    def finish(self, fault=None, moments=()):
        """Run to the end. Each command meets `fault` after the next of `moments`, in seconds, if it lasts so long."""
        before, broken, moments = self.bench.provider.requests, [], iter(moments)
        while True:
            begun = (self.root / FORMAT_FILE).exists() and Warehouse(self.root).run_ids()
            words = ["rerun", "latest"] if begun else ["evolve"]
            code = self._attempt(words, fault, next(moments, None))
            assert "Traceback" not in self.log.read_text(), self.log.read_text()
            if code == 0:
                break
            assert code == EXITS.get(fault), (code, self.log.read_text())
            assert fault != "disk" or "No space left" in self.log.read_text(), self.log.read_text()
            broken.append(words[0])
        (path,) = [row["path"] for row in self.bench.sql("SELECT path FROM releases")]
        return Outcome(
            (self.root / path).read_bytes(),
            self.bench.sql("SELECT * EXCLUDE (run_id) FROM scores ORDER BY ALL"),
            self.bench.sql("SELECT key, reply FROM calls ORDER BY ALL"),
            self.bench.provider.requests - before,
            time.monotonic() - self._started,
            broken,
        )

    def _attempt(self, words, fault, moment):
        process = start_command(self.bench.folder, self.log, [*words, "--warehouse", str(self.root)])
        try:
            self._started = time.monotonic()
            process.join(moment or 240)
            if moment and process.is_alive():
                self._inflict(fault, process.pid)
                process.join(120)
            assert not process.is_alive(), f"the command hangs:\n{self.log.read_text()}"
            return process.exitcode
        finally:
            process.kill()
            self.ballast.unlink(missing_ok=True)

    def _inflict(self, fault, pid):
        if fault != "disk":
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL if fault == "kill" else signal.SIGINT)
            return
        assert shutil.disk_usage(self.ballast.parent).total < 1 << 30, "fill only a small file system"
        with self.ballast.open("wb", buffering=0) as file, suppress(OSError):
            while True:
                file.write(bytes(1 << 20))


def break_runs(folder, provider, fault, count, unbroken, *, seed=0, disk=None):
    """Finish run after run until `count` faults have struck, checking each against the `unbroken` one."""
    rng, outcomes = random.Random(seed), []
    while (left := count - sum(len(outcome.broken) for outcome in outcomes)) > 0:
        trial = Trial(Path(folder) / f"{fault}-{len(outcomes)}", provider, disk and Path(disk) / "warehouse")
        outcome = trial.finish(fault, [rng.uniform(0.01, 0.5) * unbroken.seconds for _ in range(left)])
        assert (outcome.release, outcome.scores) == (unbroken.release, unbroken.scores)
        assert outcome.purchases == unbroken.purchases
        in_flight = CONCURRENCY * len(trial.bench.settings["models"]) if fault == "kill" else 0
        assert outcome.requests - unbroken.requests <= in_flight * len(outcome.broken)
        shutil.rmtree(trial.root)
        outcomes.append(outcome)
    return outcomes
