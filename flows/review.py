"""The stages of a review's run. A person decides, so there is no flow to start: `rerun` alone comes here."""

from ..tasks.review.minutes import RECORD
from ..tasks.runner.run import Run
from .orchestration import do


def stages(run: Run) -> None:
    do(run, RECORD)
