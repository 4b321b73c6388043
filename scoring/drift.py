"""Whether a model still answers the anchors as it used to.

If it has not changed, it is chance which of its answers to an anchor fell on which night. Given each anchor's total,
the right answers after any night are then hypergeometric, and their sum has an exact test (Birch 1964). That holds
for a model that always repeats itself and for one that samples.
"""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import comb

import numpy as np
from numpy.typing import NDArray

from .intervals import Floats

Counts = NDArray[np.int64]

CHANGED = 1e-4
"""A smaller p-value is a change. Every night tests every earlier night as the point of change, so it is strict."""
SUSPECT = 0.05
"""With a smaller p-value the anchors are worth asking again, `SECOND_LOOKS` more times."""
SECOND_LOOKS = 2
NIGHTS_KEPT_APART = 14
"""Older nights are merged, not dropped, so that a slow change shows in the end."""


@dataclass(frozen=True, slots=True)
class Shift:
    start: int
    """The place of the first night after the likeliest point of change."""
    n: int
    """The anchors that were graded on both sides of it."""
    size: float
    """Their accuracy after it, less their accuracy before."""
    p_value: float


def likeliest_shift(right: Counts, graded: Counts) -> Shift | None:
    """Both have a row a night, oldest first, and a column an anchor. None if there is nothing to compare."""
    shifts = [_shift_at(right, graded, start) for start in range(len(right) - 1, 0, -1)]
    return min(filter(None, shifts), key=lambda shift: shift.p_value, default=None)


def _shift_at(right: Counts, graded: Counts, start: int) -> Shift | None:
    both = graded[:start].any(axis=0) & graded[start:].any(axis=0)
    if not both.any():
        return None
    right, graded = right[:, both], graded[:, both]
    total, tries, hits, recent = right.sum(0), graded.sum(0), right[start:].sum(0), graded[start:].sum(0)
    size = float(np.mean(hits / recent - (total - hits) / (tries - recent)))
    chances = _sum_of_draws(tries, total, recent)
    p_value = 2 * min(chances[: hits.sum() + 1].sum(), chances[hits.sum() :].sum())
    # Another model of the same accuracy gets other items right: the recent answers are too often the odd ones out.
    usual, telling = 2 * total > tries, (2 * total != tries) & (2 * recent < tries)
    odd, odd_recent = np.where(usual, tries - total, total)[telling], np.where(usual, recent - hits, hits)[telling]
    swapped = _sum_of_draws(tries[telling], odd, recent[telling])[odd_recent.sum() :].sum()
    return Shift(start, int(both.sum()), size, float(min(1.0, p_value, 2 * swapped)))


def _sum_of_draws(tries: Counts, marked: Counts, drawn: Counts) -> Floats:
    """The distribution of a sum of hypergeometric counts."""
    chances = np.ones(1)
    for urn, times in Counter(zip(tries.tolist(), marked.tolist(), drawn.tolist(), strict=True)).items():
        chances = np.convolve(chances, _draws_from(*urn, times))
    return chances


@lru_cache(maxsize=1 << 15)
def _draws_from(tries: int, marked: int, drawn: int, times: int) -> Floats:
    """The same, for `times` anchors with equal counts."""
    if times > 1:
        first, second = (_draws_from(tries, marked, drawn, half) for half in (times // 2, times - times // 2))
        return np.convolve(first, second)
    ways = [comb(marked, k) * comb(tries - marked, drawn - k) for k in range(min(marked, drawn) + 1)]
    return np.array([count / comb(tries, drawn) for count in ways])
