"""The `evaluate` flow."""

from pathlib import Path

from ..formats.config import absolute_source, item_source, load_config
from ..formats.corpus import corpus_files
from ..runtime.endings import benchwright_flow
from ..runtime.tasks import DEFAULT_WAREHOUSE, launch, run_task
from ..schemas.config import Config
from ..schemas.errors import InputError
from ..schemas.flows import EVALUATE
from ..tasks.evaluation.compare import COMPARE
from ..tasks.evaluation.exposure import EXPOSURE, RECITE, SEARCH_CORPUS
from ..tasks.evaluation.robustness import ROBUSTNESS, probe_variants, wordings_of
from ..tasks.evaluation.score import CALIBRATE, SCORE, grading_judges, probe
from ..tasks.evaluation.variants import PERTURB, writers
from ..tasks.ingest import connect, ingest
from ..tasks.runner.run import Run, RunResult


@benchwright_flow("benchwright-evaluate")
def evaluate(
    items: str | None = None,
    *,
    config: str | Config = "benchwright.yaml",
    samples: int = 1,
    confidence: bool = False,
    robustness: bool = False,
    exposure: bool = False,
    corpus: str | None = None,
    limit: int | None = None,
    settings: list[str] | None = None,
    warehouse: str = DEFAULT_WAREHOUSE,
) -> RunResult:
    """Have every pool and holdout model answer every item.

    Args:
        items: A file of items. By default the config's seeds.
        samples: Ask each item this many times.
        confidence: Have each answer state its confidence.
        robustness: Also ask perturbed items and reworded prompts.
        exposure: Also look for signs that the models have seen the items.
        corpus: Training text to search for the items. It implies `exposure`.
    """
    setup = load_config(config, settings or [])
    if not setup.config.scored:
        raise InputError("There is no model to evaluate. Add one under `models` in the config.")
    if samples < 1 or (limit is not None and limit < 1):
        raise InputError("samples and limit must be at least 1.")
    arguments = {"source": item_source(items, setup), "samples": samples, "confidence": confidence, "limit": limit}
    corpus = absolute_source(corpus) if corpus else None
    arguments |= {"robustness": robustness, "exposure": exposure or bool(corpus), "corpus": corpus, "writers": []}
    if robustness or arguments["exposure"]:
        wordings_of(setup.config)  # Raises for a mistake in the settings, before the run starts.
        if corpus:
            corpus_files(Path(corpus))
        arguments["writers"] = writers(setup.config)
    return launch(EVALUATE, setup, warehouse, arguments)


def stages(run: Run) -> None:
    asked = run.arguments
    run_task(run, ingest("items"))
    run_task(run, connect(*run.config.scored, *grading_judges(run), *asked["writers"]))
    run_task(run, probe(run.config, asked["samples"]))
    run_task(run, SCORE)
    if len(run.config.scored) > 1:
        run_task(run, COMPARE)
    if asked["confidence"]:
        run_task(run, CALIBRATE)
    if asked["corpus"]:
        run_task(run, SEARCH_CORPUS)
    if asked["robustness"] or asked["exposure"]:
        run_task(run, PERTURB)
        run_task(run, probe_variants(run.config, asked["samples"]))
    if asked["robustness"]:
        run_task(run, ROBUSTNESS)
    if asked["exposure"]:
        run_task(run, RECITE)
        run_task(run, EXPOSURE)
