"""How far two rankings agree, and whether a ranking survives changes that should not matter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import atanh, sqrt, tanh

import numpy as np

from ..intervals import Estimate, critical
from .scale import Flags, Floats, Ints


def rank_correlation(ours: Mapping[str, float], theirs: Mapping[str, float]) -> Estimate | None:
    """Spearman's, over the models in both; None if they are fewer than three or one side ties them all.

    The interval is Fisher's, with Bonett and Wright's (2000) variance, and treats the models as a sample.
    """
    shared = sorted(ours.keys() & theirs.keys())
    n = len(shared)
    ranks = [_midranks(np.array([side[model] for model in shared], dtype=float)) for side in (ours, theirs)]
    if n < 3 or not all(np.ptp(side) for side in ranks):
        return None
    value = round(float(np.corrcoef(ranks[0], ranks[1])[0, 1]), 12)
    if n == 3:
        return Estimate(value, -1.0, 1.0, n)
    # Perfect agreement among a few models is not certainty: it is taken as half a swap of neighbours.
    limit = 1 - 6 / (n**3 - n)
    centre = atanh(min(max(value, -limit), limit))
    reach = critical() * sqrt((1 + value**2 / 2) / (n - 3))
    return Estimate(value, min(tanh(centre - reach), value), max(tanh(centre + reach), value), n)


def _midranks(values: Floats) -> Floats:
    _, level, counts = np.unique(np.round(values, 9), return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[level]


Rerank = Callable[[Flags, str | None], Mapping[str, float]]
"""Rates the players again from the chosen questions, as if the named player had not taken part."""


@dataclass(frozen=True, slots=True)
class Stability:
    change: str
    """`without_player`, `half_the_rounds` or `reworded`."""
    player: str | None
    correlation: Estimate


def stability(rerank: Rerank, players: Sequence[str], rounds: Ints, wordings: Ints) -> list[Stability]:
    """Compares the ranking with itself after each change. `rounds` and `wordings` have one entry a question.

    The two wordings share no question, so their agreement also bears the noise of half the data on each side.
    """
    everything = np.ones(rounds.size, bool)
    full = rerank(everything, None)
    pairs: list[tuple[str, str | None, Mapping[str, float], Mapping[str, float]]]
    pairs = [("without_player", player, full, rerank(everything, player)) for player in players]
    if (played := np.unique(rounds)).size > 1:
        pairs.append(("half_the_rounds", None, full, rerank(rounds < played[played.size // 2], None)))
    if np.unique(wordings).size > 1:
        pairs.append(("reworded", None, rerank(wordings == 0, None), rerank(wordings != 0, None)))
    compared = ((change, player, rank_correlation(before, after)) for change, player, before, after in pairs)
    return [Stability(change, player, correlation) for change, player, correlation in compared if correlation]
