"""The `nightly` flow."""

from prefect.runtime import flow_run

from ..formats.config import item_source, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.notifications import on_crashed, on_failure
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, own_suffix, publish_task, run_task
from ..schemas.config import Config
from ..schemas.errors import BudgetSpent, InputError
from ..schemas.flows import NIGHTLY
from ..schemas.tables.nightly import NightRow, QueueRow
from ..schemas.tables.releases import ReleaseRow
from ..tasks.evolution.roles import require_roles
from ..tasks.evolution.seeds import INGEST_SEEDS
from ..tasks.ingest import connect
from ..tasks.nightly.assembly import REPLACE
from ..tasks.nightly.carry import CARRY
from ..tasks.nightly.drift import DRIFT
from ..tasks.nightly.link import LINK
from ..tasks.nightly.preflight import draws_for, only_night, require_latest
from ..tasks.nightly.probe import ASK_AGAIN, ASK_ANCHORS, ASK_CARRIED, ASK_NEW, ASK_POOL
from ..tasks.nightly.publish import PUBLISH
from ..tasks.nightly.retire import RETIRE
from ..tasks.nightly.score import SCORE
from ..tasks.releases.privacy import without_barred
from ..tasks.runner.lifecycle import open_warehouse
from ..tasks.runner.run import Run, RunResult
from .evolve import evolve_seeds


@benchwright_flow("benchwright-nightly", on_failure=[on_failure], on_crashed=[on_crashed])
def nightly(
    *, config: str | Config = "benchwright.yaml", settings: list[str] | None = None, warehouse: str = DEFAULT_WAREHOUSE
) -> RunResult:
    """Carry the benchmark on from its last release: retire items, evolve their replacements, and publish."""
    given = load_config(config, settings or [])
    setup, name = without_barred(given), given.config.name
    require_roles(setup.config)
    if "auto-scheduled" in flow_run.tags:  # The config may have lost its budget since it was scheduled.
        require_budget(setup.config)
    arguments = {"source": item_source(None, setup), "models": given.config.scored}
    store = open_warehouse(warehouse, setup)
    with only_night(store, name):
        return launch(NIGHTLY, setup, warehouse, arguments | draws_for(store, name, own_suffix()))


def stages(run: Run) -> None:
    """The caller holds `only_night`."""
    roles = run.config.roles
    if not run.read(ReleaseRow):
        require_latest(run)
    run_task(run, INGEST_SEEDS)
    run_task(run, connect(roles.generator, *roles.judges, *run.arguments["models"]))
    run_task(run, CARRY)
    (night,) = run.read(NightRow)
    if night.anchors:
        run_task(run, ASK_ANCHORS)
        run_task(run, ASK_AGAIN)
    run_task(run, DRIFT)
    if night.base_run:
        run_task(run, ASK_POOL)
        run_task(run, ASK_CARRIED)
    run_task(run, RETIRE)
    _evolve_queue(run, night)
    for stage in (REPLACE, ASK_NEW, SCORE, LINK, PUBLISH):
        run_task(run, stage)
    publish_task(run)


def _evolve_queue(run: Run, night: NightRow) -> None:
    try:
        if run.read(QueueRow):
            evolve_seeds(run)
    except BudgetSpent:
        if not night.base_run:  # With a release to carry on, the seeds simply wait.
            raise


def require_budget(config: Config) -> None:
    if not config.budget.model_dump(exclude_none=True):
        raise InputError(
            "A scheduled night spends money while nobody watches, so it needs a budget. Set budget.usd, budget.calls "
            "or budget.tokens in the config; `benchwright evolve --estimate` shows what a first night would take."
        )
