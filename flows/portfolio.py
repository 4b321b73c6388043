"""The part of the `evaluate` flow that tests robustness and exposure."""

from pathlib import Path

from ..formats.corpus import corpus_files
from ..runtime.tasks import run_task
from ..schemas.config import Config
from ..tasks.portfolio.exposure import EXPOSURE, RECITE, SEARCH_CORPUS
from ..tasks.portfolio.robustness import ROBUSTNESS, probe_variants, wordings_of
from ..tasks.portfolio.variants import PERTURB, writers
from ..tasks.runner.run import Run


def check(config: Config, corpus: str | None) -> list[str]:
    """Raises InputError for a mistake in the settings. Returns the further models that the stages need."""
    wordings_of(config)
    if corpus:
        corpus_files(Path(corpus))
    return writers(config)


def stages(run: Run) -> None:
    asked = run.arguments
    if asked["corpus"]:
        run_task(run, SEARCH_CORPUS)
    run_task(run, PERTURB)
    run_task(run, probe_variants(run.config, asked["samples"]))
    if asked["robustness"]:
        run_task(run, ROBUSTNESS)
    if asked["exposure"]:
        run_task(run, RECITE)
        run_task(run, EXPOSURE)
