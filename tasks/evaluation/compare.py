"""Comparing models with each other, and each with itself under a perturbation."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...schemas.tables.evaluation import ComparisonRow, RobustnessRow
from ...schemas.tables.items import ResponseRow
from ...scoring.comparisons import Comparison, compare
from ...scoring.intervals import Floats
from ..runner.stage import Context, Stage
from ..scores import PURPOSE, seeds_of


def comparison_rows(
    matrix: Floats, models: Sequence[str], seeds: ArrayLike | None, threshold: float
) -> list[ComparisonRow]:
    """Every pair of the models, which are the rows of `matrix`, with the one that leads on their shared items first."""
    pairs = [
        (a, b) if np.nansum(matrix[a] - matrix[b]) >= 0 else (b, a) for a, b in combinations(range(len(models)), 2)
    ]
    found = compare(((matrix[a], matrix[b]) for a, b in pairs), seeds, noticeable=threshold)
    return [
        ComparisonRow(
            model_a=models[a],
            model_b=models[b],
            score_a=one.first,
            score_b=one.second,
            gap=one.gap.value,
            **_columns(one, threshold),
        )
        for (a, b), one in zip(pairs, found, strict=True)
    ]


def robustness_rows(
    original: Floats,
    perturbed: Mapping[tuple[Any, str], Floats],
    models: Sequence[str],
    seeds: ArrayLike | None,
    threshold: float,
) -> list[RobustnessRow]:
    """`perturbed` has a matrix like `original` for each kind and name of perturbation."""
    cases = [(row, key) for row in range(len(models)) for key in perturbed]
    found = compare(((original[row], perturbed[key][row]) for row, key in cases), seeds, noticeable=threshold)
    return [
        RobustnessRow(
            model=models[row],
            kind=kind,
            perturbation=name,
            original=one.first,
            perturbed=one.second,
            loss=one.gap.value,
            **_columns(one, threshold),
        )
        for (row, (kind, name)), one in zip(cases, found, strict=True)
    ]


def _columns(one: Comparison, threshold: float) -> dict[str, Any]:
    columns = {name: getattr(one, name) for name in ("seeds", "p_value", "p_adjusted", "detectable", "finding")}
    return columns | {"low": one.gap.low, "high": one.gap.high, "n": one.gap.n, "threshold": threshold}


def scored_items(context: Context) -> tuple[list[str], list[str], Floats]:
    """The models, the items that they were asked, and each one's share correct on each."""
    responses = context.arrow(ResponseRow, ["seed_id", "model", "correct"], purpose=[PURPOSE])
    # Counted by code: grouping by the texts takes several times the memory, and this runs in every evaluation.
    models, ids = (responses[name].dictionary_encode().combine_chunks() for name in ("model", "seed_id"))
    shape = len(models.dictionary), len(ids.dictionary)
    cells = models.indices.to_numpy().astype(np.intp) * shape[1] + ids.indices.to_numpy()
    right, graded = (
        np.bincount(cells[flags.to_numpy()], minlength=shape[0] * shape[1])
        for flags in (responses["correct"].fill_null(False), responses["correct"].is_valid())
    )
    shares = np.divide(right, graded, out=np.full(len(right), np.nan), where=graded > 0)
    return models.dictionary.to_pylist(), ids.dictionary.to_pylist(), shares.reshape(shape)


async def _compare(context: Context) -> list[ComparisonRow]:
    models, ids, matrix = scored_items(context)
    return comparison_rows(matrix, models, seeds_of(context, ids), context.config.portfolio.noticeable)


COMPARE = Stage("compare", (ComparisonRow,), _compare)
