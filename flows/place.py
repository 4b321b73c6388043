"""The `place` flow."""

from ..formats.config import load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.flows import PLACEMENT
from ..tasks.ingest import connect
from ..tasks.nightly.placing import PLACE, release_to_place_on
from ..tasks.runner.run import Run, RunResult
from ..warehouse.linking import locate
from ..warehouse.store import Warehouse


@benchwright_flow("benchwright-place")
def place(
    model: str,
    *,
    questions: int = 100,
    config: str | Config = "benchwright.yaml",
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Put a model of the config on the linked scale, asking it only `questions` items of the current release."""
    setup = load_config(config, settings or [])
    if model not in setup.config.models:
        raise InputError(
            f"No model is named {model!r}. Add it to the config, which has: {', '.join(setup.config.models)}."
        )
    if questions < 1:
        raise InputError("questions must be at least 1.")
    locate(warehouse, config)
    release = release_to_place_on(Warehouse(warehouse), setup.config.name)
    arguments = {"model": model, "questions": questions, "night": release.run_id, "version": release.version}
    return launch(PLACEMENT, setup, warehouse, arguments)


def stages(run: Run) -> None:
    run_task(run, connect(run.arguments["model"]))
    run_task(run, PLACE)
