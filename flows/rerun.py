"""The `rerun` flow."""

from prefect import flow
from prefect.runtime import flow_run

from ..formats.config import parse_settings
from ..tasks.runner.resume import reopen
from ..tasks.runner.run import RunResult
from ..warehouse.store import Warehouse
from .orchestration import DEFAULT_WAREHOUSE, carry_out, own_suffix


@flow(name="benchwright-rerun")
def rerun(
    run: str = "latest",
    *,
    from_stage: str | None = None,
    fresh: bool = False,
    config: str | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Carry a run on from what is stored, or redo it from a stage. Only `fresh` pays for a reply again."""
    run_id = Warehouse(warehouse).find_run(run)
    if (flow_run.run_count or 1) > 1:  # Prefect's Retry resumes: it must not start over, or pay afresh once more.
        from_stage, fresh = None, False
    reopened = reopen(
        Warehouse.create(warehouse),
        run_id,
        from_stage=from_stage,
        fresh=fresh,
        config=config,
        settings=parse_settings(settings or []),
        suffix=own_suffix(),
    )
    return carry_out(reopened)
