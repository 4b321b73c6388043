"""What a proposer earns in the separation game, and whether its challenges also sort the held-out players."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from ..ratings.scale import Flags, Floats
from .record import GameRecord
from .solvers import recalibrated, skill


@dataclass(frozen=True, slots=True)
class Rewards:
    """One entry a challenge."""

    variance: Floats
    """The weighted variance of the panel's probabilities; NaN with fewer than two answers."""
    alignment: Floats
    """The panel's correlation between doing well here and doing well on other proposers' challenges."""
    held_out_alignment: Floats
    """The same among the solvers who were not on the panel."""
    counted: Flags
    """False where a failed call, and no fault of the proposer's, left nothing to pay."""
    signed: Floats
    """Variance times alignment, or 0 if the challenge is invalid or the commitment false."""
    paid: Floats
    """The positive `signed` values, cut in proportion until they sum to the proposer's total."""


def rewards(record: GameRecord) -> Rewards:
    """Pays variance only as far as it follows skill.

    On an unguessable challenge the alignment is as often negative as positive. Flooring each challenge at zero would
    pay for that noise, so a proposer's total is its signed sum less one standard error, and only that is floored.
    """
    elsewhere = skill_elsewhere(recalibrated(record))[record.proposer]
    on_truth = record.on_truth
    answered = ~np.isnan(on_truth)
    variance, alignment = _spread(on_truth, elsewhere, np.nan_to_num(record.weight) * answered)
    held_out = _spread(on_truth, elsewhere, (answered & (record.weight == 0)).astype(float))[1]
    true = record.committed == record.truth
    signed = np.where(true, np.nan_to_num(variance * alignment), 0)
    gains = np.maximum(signed, 0)
    counted = record.invalid | (record.valid & (~true | ~np.isnan(variance)))
    n, net, squares, gross = (
        np.bincount(record.proposer, values, len(record.players)) for values in (counted, signed, signed**2, gains)
    )
    error = np.sqrt(np.maximum(squares - net**2 / np.maximum(n, 1), 0))
    kept = np.maximum(net - error, 0) / np.where(gross > 0, gross, 1)
    return Rewards(variance, alignment, held_out, counted, signed, gains * kept[record.proposer])


def skill_elsewhere(record: GameRecord) -> Floats:
    """One row a proposer: every player's skill on the challenges that others set."""
    return np.array([skill(record.only(record.proposer != i)).players for i in range(len(record.players))])


def _spread(values: Floats, skills: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's weighted variance of the values, and their correlation with skill (0 if either is constant)."""
    enough = np.count_nonzero(weights, axis=1) > 1
    shares = weights / np.where(enough, weights.sum(axis=1), np.nan)[:, None]
    x, y = (table - (shares * table).sum(axis=1, keepdims=True) for table in (np.nan_to_num(values), skills))
    xx, yy, xy = ((shares * product).sum(axis=1) for product in (x * x, y * y, x * y))
    return xx, np.clip(xy / np.sqrt(np.where(xx * yy > 1e-18, xx * yy, np.inf)), -1, 1)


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
