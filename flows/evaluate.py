"""The `evaluate` flow."""

from prefect import flow

from ..formats.config import item_source, load_config
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..tasks.evaluation import SCORE, grading_judges, probe
from ..tasks.ingest import connect, ingest
from ..tasks.runner.run import Run, RunResult
from .orchestration import DEFAULT_WAREHOUSE, do, launch


@flow(name="benchwright-evaluate")
def evaluate(
    items: str | None = None,
    *,
    config: Config | str = "benchwright.yaml",
    samples: int = 1,
    confidence: bool = False,
    limit: int | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Have every pool and holdout model answer every item, `samples` times."""
    setup = load_config(config, settings or [])
    if not setup.config.scored:
        raise InputError("There is no model to evaluate. Add one under `models` in the config.")
    if samples < 1 or (limit is not None and limit < 1):
        raise InputError("samples and limit must be at least 1.")
    arguments = {"source": item_source(items, setup), "samples": samples, "confidence": confidence, "limit": limit}
    return launch("evaluate", setup, warehouse, arguments)


def stages(run: Run) -> None:
    do(run, ingest("items"))
    do(run, connect(*run.config.scored, *grading_judges(run)))
    do(run, probe(run.config, run.arguments["samples"]))
    do(run, SCORE)
