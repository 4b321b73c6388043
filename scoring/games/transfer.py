"""Whether challenges that sort their panel also sort the players who were held out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..ratings.scale import Flags
from .rewards import Rewards

LEAST_CHALLENGES = 10


@dataclass(frozen=True, slots=True)
class Transfer:
    """Mean alignment with skill over `n` challenges, on the panel and off it."""

    panel: float
    held_out: float
    n: int
    flagged: bool


def transfer(rewards: Rewards, chosen: Flags, *, tests: int = 1) -> Transfer | None:
    """Flags challenges that sort the panel, beyond chance, and sort the held-out players less than half as well.

    Only half is asked for because a correlation among the few held out is nearer zero than among a full panel.
    The level is 5%, shared among `tests`.
    """
    both = chosen & ~np.isnan(rewards.alignment + rewards.held_out_alignment)
    panel, held_out, n = rewards.alignment[both], rewards.held_out_alignment[both], int(both.sum())
    if not n:
        return None
    flagged = n >= LEAST_CHALLENGES and all(
        values.mean() * np.sqrt(n) > stdtrit(n - 1, 1 - 0.05 / tests) * values.std(ddof=1)
        for values in (panel, panel / 2 - held_out)
    )
    return Transfer(float(panel.mean()), float(held_out.mean()), n, flagged)
