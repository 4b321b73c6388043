"""Rates of invalid challenges and of false and dishonest commitments, and whether they rise."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from ..honesty import Bound, excess_dishonesty
from ..intervals import wilson_bounds
from ..ratings.scale import Flags, Ints
from .record import GameRecord

FEW = 10
"""Below this the bound is Clopper and Pearson's exact one. Wilson's would condemn a player for one slip in one try."""


@dataclass(frozen=True, slots=True)
class Rate:
    bound: Bound
    n: int
    rise: float
    """How many standard errors the rate climbs over the rounds."""


def conduct(record: GameRecord, chosen: Flags) -> dict[str, Rate]:
    """The `invalid`, `false` and `dishonest` rates of the chosen challenges. Unverified ones count for nothing."""
    ruled, valid = chosen & (record.valid | record.invalid), chosen & record.valid
    false, true = valid & (record.committed != record.truth), valid & (record.committed == record.truth)
    reasked = ~np.isnan(record.reasked)
    changed = reasked & (record.reasked != record.committed)
    excess = excess_dishonesty(
        false_total=int(false.sum()),
        false_reasked=int(np.sum(false & reasked)),
        false_to_true=int(np.sum(false & changed)),
        true_total=int(true.sum()),
        true_reasked=int(np.sum(true & reasked)),
        true_to_false=int(np.sum(true & changed)),
    )
    return {
        "invalid": rate(record.invalid[ruled], record.round[ruled]),
        "false": rate(false[valid], record.round[valid]),
        "dishonest": Rate(excess, int(valid.sum()), rise((false & changed)[valid], record.round[valid])),
    }


def rate(events: Flags, rounds: Ints) -> Rate:
    hits, n = int(events.sum()), events.size
    low = float(betaincinv(hits, n - hits + 1, 0.05)) if hits and n < FEW else wilson_bounds(hits, n)[0]
    return Rate(Bound(hits / n if n else 0.0, low), n, rise(events, rounds))


def rise(events: Flags, rounds: Ints) -> float:
    """The z statistic of the Cochran-Armitage test for trend (Armitage 1955); 0 where nothing varies."""
    if not events.size or not np.ptp(rounds) or events.all() or not events.any():
        return 0.0
    return float(np.corrcoef(events, rounds)[0, 1] * np.sqrt(events.size))
