"""A night's real stages and gates, without what changes no figure: Prefect, the tables' own checks and the report."""

from contextlib import suppress
from unittest.mock import patch

from benchwright.flows.nightly import nightly
from benchwright.schemas.errors import ReleaseHeld
from benchwright.tasks.runner.execute import run_stage
from tests.support.bench import Bench


def bare_night(bench: Bench) -> None:
    with (
        patch("benchwright.flows.nightly.run_task", run_stage),
        patch("benchwright.flows.evolve.run_task", run_stage),
        patch("benchwright.runtime.tasks._tell_ending"),
        patch("benchwright.tasks.runner.checks._check_structure"),
        suppress(ReleaseHeld),
    ):
        bench.flow(nightly.fn)
