"""The `import votes` flow."""

from ..formats.config import item_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.flows import IMPORT_VOTES
from ..tasks.rating.stage import RateOptions, rate_stage
from ..tasks.rating.votes import INGEST_VOTES
from ..tasks.runner.run import Run, RunResult


@benchwright_flow("benchwright-import-votes")
def import_votes(
    source: str,
    *,
    consensus: bool = False,
    config: str | Config | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Make a run of pairwise votes, and rate it. `consensus` adds a rating with the judges weighted."""
    setup = load_config(config, settings or [])
    return launch(IMPORT_VOTES, setup, warehouse, {"source": item_source(source, setup), "consensus": consensus})


def stages(run: Run) -> None:
    run_task(run, INGEST_VOTES)
    run_task(run, rate_stage(RateOptions(consensus=run.arguments["consensus"])))
