"""The `import traces` flow."""

from ..formats.config import absolute_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.flows import IMPORT_TRACES
from ..tasks.runner.run import Run, RunResult
from ..tasks.traces.stages import INGEST, RATES, SEEDS


@benchwright_flow("benchwright-import-traces")
def import_traces(
    file: str,
    *,
    config: str | Config | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Rate production traces, set them beside benchmark scores, and turn the failed ones into seeds to review."""
    # The config's own `read` section describes the seeds' file, not this one.
    setup = load_config(config, ["read=null", *(settings or [])])
    return launch(IMPORT_TRACES, setup, warehouse, {"source": absolute_source(file)})


def stages(run: Run) -> None:
    run_task(run, INGEST)
    run_task(run, RATES)
    run_task(run, SEEDS)
