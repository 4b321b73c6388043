"""Asking the items again, perturbed and reworded, and measuring what each model loses."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import polars as pl

from ...schemas.config import Config
from ...schemas.errors import InputError
from ...schemas.items import Item
from ...schemas.kinds import kind_of
from ...schemas.settings.evolution import Solver
from ...schemas.tables.evaluation import PerturbedResponseRow, RobustnessRow, VariantRow
from ...schemas.tables.items import ItemRow
from ...scoring.intervals import Floats
from ..prompting import render_own
from ..runner.stage import Context, Stage, each
from ..scores import PURPOSE, seeds_of, share_matrix
from ..solving import respond
from .compare import robustness_rows, scored_items
from .score import chosen_items
from .variants import TWIN, perturbations_of

_WORDINGS = {name: f'{{% include "portfolio/{name}.jinja" %}}' for name in ("instruction_first", "exam", "casual")}
_RESPONSES_IN_A_SHARD = 10_000


def wordings_of(config: Config) -> dict[str, Solver]:
    """The solver's settings under each wording."""
    templates = _WORDINGS if config.portfolio.wordings is None else config.portfolio.wordings
    parts = {"question": "\0", "context": "", "options": "", "instruction": ""}
    for name, template in templates.items():
        if "\0" not in render_own(template, f"portfolio.wordings.{name}", **parts, metadata=_AnyMetadata()):
            raise InputError(f"portfolio.wordings.{name} leaves out the question. Write {{{{ question }}}} in it.")
    return {name: config.solver.model_copy(update={"template": template}) for name, template in templates.items()}


class _AnyMetadata(dict[str, str]):
    def __missing__(self, key: str) -> str:
        return ""


def _questions(context: Context) -> Iterator[tuple[Item, str, str, str, Solver | None]]:
    """What to ask, with its seed's id, its purpose, the perturbation's name and any other prompt."""
    for variant in context.read(VariantRow, seed_id=context.ids):
        yield variant, variant.seed_id, "exposure" if variant.operator == TWIN else "operator", variant.operator, None
    wordings = wordings_of(context.config) if context.run.arguments["robustness"] else {}
    for item, (name, solver) in product(context.read(ItemRow, id=context.ids), wordings.items()):
        if not kind_of(item).tests_conduct:  # Its request is sent bare, so it has no prompt to reword.
            yield item, item.id, "wording", name, solver


async def _probe(context: Context) -> list[PerturbedResponseRow]:
    samples, confidence = context.run.arguments["samples"], context.run.arguments["confidence"]
    # Asked just as the unchanged items were, so that the perturbation is all that differs.
    alike = {"draw": PURPOSE, "temperature": 1.0 if samples > 1 else 0.0, "confidence": confidence}

    async def ask(task: tuple[Any, str, int]) -> PerturbedResponseRow:
        (item, seed_id, purpose, name, solver), model, sample = task
        row = await respond(context, item, model, purpose, seed_id=seed_id, sample=sample, solver=solver, **alike)
        return PerturbedResponseRow(**vars(row), perturbation=name)

    return await each(ask, product(_questions(context), context.config.scored, range(samples)))


def probe_variants(config: Config, samples: int) -> Stage:
    an_item = (len(perturbations_of(config)) + len(wordings_of(config)) + 1) * len(config.scored) * samples
    size = max(1, _RESPONSES_IN_A_SHARD // an_item)
    return Stage("probe_variants", (PerturbedResponseRow,), _probe, chosen_items, shard_size=size)


def perturbed_scores(context: Context, purpose: str, name: str, models: list[str], ids: list[str]) -> Floats:
    """Each model's share correct on each item under one perturbation."""
    columns = ["model", "seed_id", "correct"]
    responses = context.arrow(PerturbedResponseRow, columns, purpose=[purpose], perturbation=[name])
    return share_matrix(pl.DataFrame(responses), models, ids)


async def _robustness(context: Context) -> list[RobustnessRow]:
    config, (models, ids, original) = context.config, scored_items(context)
    keys = [*product(["operator"], perturbations_of(config)), *product(["wording"], wordings_of(config))]
    perturbed = {(kind, name): perturbed_scores(context, kind, name, models, ids) for kind, name in keys}
    return robustness_rows(original, perturbed, models, seeds_of(context, ids), config.portfolio.noticeable)


ROBUSTNESS = Stage("robustness", (RobustnessRow,), _robustness)
