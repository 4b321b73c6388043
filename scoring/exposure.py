"""Grading the evidence that a model has seen a benchmark. The scale and its thresholds are this project's own."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import median

import numpy as np
from numpy.typing import ArrayLike

from ..schemas.tables.evaluation import Strength
from .intervals import ALPHA, Estimate, Floats, mean_interval

RECITED = 0.8
"""A reply with this share of a seed's hidden phrases has completed it verbatim."""
IN_CORPUS = 0.7
"""A seed with this share of its eight-word phrases in the corpus is in it, as in PaLM (arXiv 2204.02311)."""
# Variants are meant to be as hard as their seeds, but new numbers can cost an honest model several points.
HARDER_AT_MOST = 0.10

_SCALE: tuple[Strength, ...] = ("untested", "none", "weak", "moderate", "strong")


@dataclass(frozen=True, slots=True)
class Evidence:
    estimate: Estimate
    strength: Strength


def variant_gaps(gaps: Mapping[str, Floats], seeds: ArrayLike | None = None) -> dict[str, Evidence]:
    """From each model's score on each seed minus its mean score on that seed's variants.

    A brittle model shows a gap too, so this is never strong, and is moderate only well past the other models' gaps.
    """
    estimates = {model: mean_interval(values, seeds, bounds=(-1, 1)) for model, values in gaps.items()}
    evidence = {}
    for model, estimate in estimates.items():
        peers = [other.value for name, other in estimates.items() if name != model and other.value is not None]
        harder = min(max(median(peers), 0), HARDER_AT_MOST) if peers else HARDER_AT_MOST
        low = mean_interval(gaps[model], seeds, bounds=(-1, 1), alpha=ALPHA / len(gaps)).low
        evidence[model] = Evidence(estimate, _grade(low, 0, harder + 0.05))
    return evidence


def recitals(shares: Mapping[str, Floats], seeds: ArrayLike | None = None) -> dict[str, Evidence]:
    """From the share of each seed's hidden phrases that each model gave back."""
    evidence = {}
    for model, values in shares.items():
        verbatim = _at_least(values, RECITED)
        low = mean_interval(verbatim, seeds, alpha=ALPHA / len(shares)).low
        evidence[model] = Evidence(mean_interval(verbatim, seeds), _grade(low, 0.01, 0.05, 0.2))
    return evidence


def corpus_share(overlaps: Floats, seeds: ArrayLike | None = None) -> Estimate:
    """The share of the seeds that are in the corpus."""
    return mean_interval(_at_least(overlaps, IN_CORPUS), seeds)


def corpus_advantages(
    scores: Mapping[str, Floats], overlaps: Floats, seeds: ArrayLike | None = None
) -> dict[str, Evidence]:
    """Each model's score on the seeds in the corpus minus its score on the rest.

    The seeds that get copied may simply be the easier ones, so this is at most weak.
    """
    evidence = {}
    for model, values in scores.items():
        inside, outside = (np.where(group, values, np.nan) for group in (overlaps >= IN_CORPUS, overlaps < IN_CORPUS))
        low = _difference(inside, outside, seeds, ALPHA / len(scores)).low
        evidence[model] = Evidence(_difference(inside, outside, seeds, ALPHA), _grade(low, 0))
    return evidence


def overall(strengths: Iterable[Strength]) -> Strength:
    """The strongest signal; two moderate ones, which fail in different ways, make a strong one."""
    strengths = list(strengths)
    if strengths.count("moderate") >= 2:
        return "strong"
    return _SCALE[max(map(_SCALE.index, strengths), default=0)]


def _at_least(shares: Floats, bar: float) -> Floats:
    return np.where(np.isnan(shares), np.nan, shares >= bar)


def _grade(low: float | None, *steps: float) -> Strength:
    """A step up the scale for each threshold that the lower limit passes."""
    return "untested" if low is None else _SCALE[1 + sum(low > step for step in steps)]


def _difference(first: Floats, second: Floats, seeds: ArrayLike | None, alpha: float) -> Estimate:
    """The gap between two independent means, from their own intervals (Newcombe, 1998)."""
    a, b = mean_interval(first, seeds, alpha=alpha), mean_interval(second, seeds, alpha=alpha)
    if a.value is None or a.low is None or a.high is None or b.value is None or b.low is None or b.high is None:
        return Estimate(None, None, None, 0)
    gap = a.value - b.value
    below, above = math.hypot(a.value - a.low, b.high - b.value), math.hypot(a.high - a.value, b.value - b.low)
    return Estimate(gap, gap - below, gap + above, a.n + b.n)
