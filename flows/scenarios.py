"""The `scenarios` flow."""

from pathlib import Path

from ..formats.config import absolute_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.flows import SCENARIOS
from ..tasks.ingest import connect
from ..tasks.runner.run import Run, RunResult
from ..tasks.scenarios.stages import INGEST, PLAY, SCORE

EXAMPLES = Path(__file__).parents[1] / "examples" / "scenarios"


@benchwright_flow("benchwright-scenarios")
def scenarios(
    path: str | None = None,
    *,
    config: str | Config = "benchwright.yaml",
    samples: int = 1,
    robustness: bool = False,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Have every pool and holdout system play every scenario, by default the bundled ones, `samples` times."""
    setup = load_config(config, settings or [])
    if not setup.config.scored:
        raise InputError("There is no system to test. Add one under `models` in the config.")
    if samples < 1:
        raise InputError("samples must be at least 1.")
    arguments = {"source": absolute_source(path or str(EXAMPLES)), "samples": samples, "robustness": robustness}
    return launch(SCENARIOS, setup, warehouse, arguments)


def stages(run: Run) -> None:
    run_task(run, INGEST)
    run_task(run, connect(*run.config.scored))
    run_task(run, PLAY)
    run_task(run, SCORE)
