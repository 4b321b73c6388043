"""Whether a ranking survives changes that should not matter."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..intervals import Estimate
from .agreement import rank_correlation
from .scale import Flags, Ints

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
