"""Running a command line in this process, which saves the seconds that a new one spends on imports."""

import io
import re
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import pytest

from benchwright.cli.main import build_app
from benchwright.schemas.errors import BenchwrightError

from .providers import ROUTES

EACH_ROUTE = [pytest.param(route, marks=() if route == "direct" else pytest.mark.slow) for route in ROUTES]
"""For whole flows. The client's own tests take every route by default."""


@dataclass
class Printed:
    out: str
    err: str

    def rows(self, first):
        """The cells of the lines that start with this word, in the tables below a summary's figures."""
        lines = self.out[max(self.out.find("───"), 0) :].splitlines()
        return [line.split() for line in lines if line.startswith(" ") and line.split()[:1] == [first]]

    def row(self, first):
        return self.rows(first)[0]

    @property
    def next_command(self):
        """The words of the last `rerun` that was suggested."""
        return "rerun" + (self.out + self.err).rpartition("benchwright rerun")[2].splitlines()[0]


def command(bench, line, exits=0):
    out, err = io.StringIO(), io.StringIO()
    caught = pytest.raises((SystemExit, BenchwrightError))
    with chdir(bench.folder), redirect_stdout(out), redirect_stderr(err), caught as end:
        build_app()(shlex.split(line), prog_name="benchwright")
    message = str(end.value) if isinstance(end.value, BenchwrightError) else ""
    printed = Printed(out.getvalue(), err.getvalue() + message)
    assert (end.value.exit_code if message else end.value.code) == exits, printed.out + printed.err
    return printed


@dataclass
class Estimate:
    calls: float
    usd: float
    low: float
    high: float
    out: str


def estimate(bench, line):
    """What `--estimate` prints, for priced models."""
    out = command(bench, f"{line} --estimate").out
    found = re.search(r"Estimate: (\S+) calls.*\$(\S+)\.\n(?:Range: .*\$(\S+) to \$(\S+)\.\n)?", out)
    return Estimate(*(float((figure or found[2]).replace(",", "")) for figure in found.groups()), out)


def latest(bench, view, columns="* EXCLUDE (run_id)"):
    """The latest run's rows of a view, in a fixed order."""
    return bench.sql(f"SELECT {columns} FROM {view} WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY ALL")


def pool_only(*names):
    return {"generator": None, "judges": [], "pool": list(names)}
