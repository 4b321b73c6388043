"""The one scale that every method reports on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.intp]
Flags = NDArray[np.bool_]

CENTRE = 1000.0
ELO_PER_LOGIT = 400 / log(10)


@dataclass(frozen=True, slots=True)
class Rating:
    """A rating on the Elo scale, with its 95% interval. Ratings compare only within one `pool`."""

    model: str
    rating: float
    low: float
    high: float
    n: int
    rank: int | None = None
    pool: int = 1
    note: str | None = None


def numbered(names: Sequence[str]) -> tuple[list[str], Ints]:
    """The distinct names in sorted order, and each entry's place among them."""
    distinct = sorted(set(names))
    place = {name: i for i, name in enumerate(distinct)}
    return distinct, np.fromiter(map(place.__getitem__, names), np.intp, len(names))


def ranked(ratings: Sequence[Rating]) -> list[Rating]:
    """Best first. As in Chatbot Arena, a rank is 1 + the number of models whose whole interval lies higher."""
    lows = {pool: np.array([r.low for r in ratings if r.pool == pool]) for pool in {r.pool for r in ratings}}
    placed = (replace(r, rank=1 + int(np.sum(lows[r.pool] > r.high))) for r in ratings)
    return sorted(placed, key=lambda r: (r.pool, -round(r.rating, 6), r.model))


def rank_without(ratings: Sequence[Rating], set_aside: Collection[str]) -> list[Rating]:
    """The set-aside models come last, and neither take a rank nor lower another's."""
    aside = [replace(rating, rank=None) for rating in ratings if rating.model in set_aside]
    return ranked([rating for rating in ratings if rating.model not in set_aside]) + aside


def on_elo_scale(
    models: Sequence[str],
    logits: Floats,
    bounds: tuple[Floats, Floats],
    counts: Ints,
    pools: Ints | None = None,
    notes: Sequence[str | None] | None = None,
) -> list[Rating]:
    """Ranked ratings from centred logits. Pools are renumbered from 1, largest first."""
    pools = np.zeros(len(models), np.intp) if pools is None else pools
    labels, first, sizes = np.unique(pools, return_index=True, return_counts=True)
    number = {label: i + 1 for i, label in enumerate(labels[np.lexsort((first, -sizes))].tolist())}
    apart = "nothing links the pools, so compare within a pool only" if len(number) > 1 else None
    alone = dict.fromkeys(labels[sizes == 1].tolist(), "compared with no other model, so its rating says nothing")
    rating, low, high = ((CENTRE + ELO_PER_LOGIT * values).tolist() for values in (logits, *bounds))
    return ranked(
        [
            Rating(
                model,
                rating[i],
                low[i],
                high[i],
                int(counts[i]),
                pool=number[pools[i]],
                note=alone.get(pools[i]) or "; ".join(filter(None, [notes[i] if notes else None, apart])) or None,
            )
            for i, model in enumerate(models)
        ]
    )


def centred(values: Floats, pools: Ints, firm: Flags) -> Floats:
    """Shifts the last axis so that each pool's firm members average zero.

    A member that is not firm, such as an unbeaten one, is so uncertain that it would widen everyone's interval.
    """
    result = values.copy()
    for pool in np.unique(pools):
        members = pools == pool
        anchors = members & firm if np.sum(members & firm) > 1 else members
        result[..., members] -= values[..., anchors].mean(axis=-1, keepdims=True)
    return result


def centred_errors(covariance: Floats, pools: Ints, firm: Flags) -> Floats:
    """The standard errors of `centred` values."""
    return np.sqrt(np.maximum(np.diag(centred(centred(covariance, pools, firm).T, pools, firm)), 0))
