"""The `import responses` flow."""

from ..formats.config import absolute_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.flows import IMPORT_RESPONSES
from ..tasks.evaluation.compare import COMPARE
from ..tasks.evaluation.score import SCORE, grading_judges
from ..tasks.importing import GRADE, INGEST
from ..tasks.ingest import connect
from ..tasks.runner.run import Run, RunResult


@benchwright_flow("benchwright-import-responses")
def import_responses(
    file: str,
    *,
    model: str | None = None,
    config: str | Config | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Grade and score replies that were made elsewhere."""
    arguments = {"source": absolute_source(file), "model": model}
    return launch(IMPORT_RESPONSES, load_config(config, settings or []), warehouse, arguments)


def stages(run: Run) -> None:
    run_task(run, INGEST)
    run_task(run, connect(*grading_judges(run)))
    run_task(run, GRADE)
    run_task(run, SCORE)
    run_task(run, COMPARE)
