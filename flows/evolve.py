"""The `evolve` flow."""

from contextlib import suppress
from itertools import count

from ..formats.config import item_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, publish_task, run_task
from ..schemas.config import Config
from ..schemas.errors import BudgetSpent, InputError
from ..schemas.flows import EVOLVE
from ..tasks.evolution.ability import ABILITY
from ..tasks.evolution.generate import GENERATE
from ..tasks.evolution.judge import JUDGE
from ..tasks.evolution.lookups import still_climbing
from ..tasks.evolution.measure import BASELINE, MEASURE
from ..tasks.evolution.plan import PLAN, is_last_batch
from ..tasks.evolution.probe import PROBE
from ..tasks.evolution.publish import ASK_BARRED, PUBLISH
from ..tasks.evolution.published import PUBLISHED_ROUND
from ..tasks.evolution.roles import require_roles, warn_if_no_sandbox
from ..tasks.evolution.score import SCORE
from ..tasks.evolution.seeds import HOLD_BACK, INGEST_SEEDS
from ..tasks.evolution.select import CHOOSE, SELECT, is_chosen
from ..tasks.evolution.verify import VERIFY
from ..tasks.ingest import connect
from ..tasks.releases.privacy import share_for_evolve, without_barred
from ..tasks.runner.lifecycle import open_warehouse
from ..tasks.runner.run import Run, RunResult


@benchwright_flow("benchwright-evolve")
def evolve(
    seeds: str | None = None,
    *,
    config: str | Config = "benchwright.yaml",
    limit: int | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Evolve the seeds into a scored release.

    Args:
        seeds: A file of seeds. By default the config's.
    """
    given = load_config(config, settings or [])
    setup = without_barred(given)
    require_roles(setup.config)
    if limit is not None and limit < 1:
        raise InputError("limit must be at least 1.")
    arguments = {"source": item_source(seeds, setup), "limit": limit, "models": given.config.scored}
    private = share_for_evolve(open_warehouse(warehouse, setup), setup.config)
    return launch(EVOLVE, setup, warehouse, arguments | {"private": private})


def stages(run: Run) -> None:
    roles, models = run.config.roles, run.arguments.get("models") or run.config.scored
    run_task(run, INGEST_SEEDS)
    run_task(run, connect(roles.generator, *roles.judges, *models))
    evolve_seeds(run)
    if models != run.config.scored:
        with suppress(BudgetSpent):
            run_task(run, ASK_BARRED)
    run_task(run, SCORE)
    run_task(run, PUBLISH)
    publish_task(run)


def evolve_seeds(run: Run) -> None:
    """Finish batch after batch, until the seeds or the budget run out, or nothing gets harder."""
    warn_if_no_sandbox(run.config)
    run_task(run, HOLD_BACK)
    for batch in count(1):
        try:
            _evolve_batch(run, batch)
        except BudgetSpent:
            if batch == 1:
                raise
            return
        if is_last_batch(run, batch):
            return


def _evolve_batch(run: Run, batch: int) -> None:
    for stage in (PLAN, ABILITY, BASELINE):
        run_task(run, stage.at(batch=batch))
    method = PUBLISHED_ROUND if run.config.evolution.published_method else (GENERATE, VERIFY, PROBE, JUDGE, SELECT)
    for round_ in count(1):
        if is_chosen(run, batch) or not still_climbing(run, batch, round_):
            break
        for stage in method:
            run_task(run, stage.at(round=round_, batch=batch))
    for stage in (CHOOSE, MEASURE):
        run_task(run, stage.at(batch=batch))
