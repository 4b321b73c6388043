"""The stages of a review's run. A person decides, so there is no flow to start: `rerun` alone comes here."""

from ..runtime.tasks import run_task
from ..tasks.audit.review_log import RECORD
from ..tasks.runner.run import Run


def stages(run: Run) -> None:
    run_task(run, RECORD)
