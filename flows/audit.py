"""The `audit` flow."""

import json
from dataclasses import replace

from ..formats.config import Setup, absolute_source, benchmark_of, load_config
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.flows import AUDIT
from ..tasks.audit.inputs import answered, holds_responses, named_run
from ..tasks.audit.stages import HEAR, RANK
from ..tasks.evaluation.score import SCORE, grading_judges, probe
from ..tasks.ingest import connect, ingest
from ..tasks.runner.run import Run, RunResult
from ..warehouse.linking import locate
from ..warehouse.store import Warehouse
from . import responses


@benchwright_flow("benchwright-audit")
def audit(
    target: str = "latest",
    *,
    judges: bool = False,
    top: int = 30,
    by: str | None = None,
    model: str | None = None,
    limit: int | None = None,
    config: str | Config | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Rank the items of a run, a file of responses or a file of items by how likely they are to be broken.

    A file of items is first answered by the models. With `judges`, the `top` suspects are put to the config's judges.
    `by` names a metadata field, such as `subject`, whose groups are fitted apart.
    """
    if top < 1 or (limit is not None and limit < 1):
        raise InputError("top and limit must be at least 1.")
    locate(warehouse, config)
    if run_id := named_run(target, warehouse, benchmark_of(config)):
        setup = _setup_for(Warehouse(warehouse), run_id, config, settings or [])
        arguments = {"holds": "run", "subject_run": run_id}
    else:
        setup, source = load_config(config, settings or []), absolute_source(target)
        holds = "responses" if holds_responses(source, setup.config.read, model) else "items"
        arguments = {"holds": holds, "source": source, "model": model, "samples": 1, "confidence": False}
        if holds == "items" and not setup.config.scored:
            raise InputError(
                f"{target} reads as items without responses, and no model is configured to answer them. "
                "`benchwright init` writes a config; for a table with one column a model, add --set read.models=A,B."
            )
    if limit and arguments["holds"] != "items":
        raise InputError("--limit is for a file of items. Stored responses are all audited, at no cost.")
    if judges and not setup.config.roles.judges:
        raise InputError("--judges needs a config that names some in roles.judges.")
    return launch(AUDIT, setup, warehouse, {**arguments, "judges": judges, "top": top, "by": by, "limit": limit})


def _setup_for(store: Warehouse, run_id: str, config: str | Config | None, settings: list[str]) -> Setup:
    """The config that was given, or else the run's own; under the run's name, so that rulings reach its benchmark."""
    row = store.run(run_id)
    if not answered(store, run_id):
        raise InputError(f"Run {run_id} ({row.flow}, {row.status}) holds no scored responses to audit.")
    name = f"name={json.dumps(row.benchmark, ensure_ascii=False)}"
    return load_config(config or Config.model_validate(row.config), [name, *settings])


def stages(run: Run) -> None:
    judges = run.config.roles.judges if run.arguments["judges"] else []
    if run.arguments["holds"] == "responses":
        responses.stages(run)
    elif run.arguments["holds"] == "items":
        run_task(run, ingest("items"))
        run_task(run, connect(*run.config.scored, *grading_judges(run), *judges))
        run_task(run, probe(run.config, 1))
        run_task(run, SCORE)
    if judges:
        run_task(run, replace(connect(*judges), name="connect_judges"))
        run_task(run, HEAR)
    run_task(run, RANK)
