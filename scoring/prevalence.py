"""The share of a set that is invalid, when some items were picked for inspection and others drawn at random."""

from collections.abc import Sequence
from math import ceil, floor

from .intervals import Estimate, wilson


def prevalence(size: int, picked: Sequence[bool], drawn: Sequence[bool | None]) -> Estimate:
    """The picked items count for themselves alone; those drawn, from the rest, stand for all of the rest.

    True is invalid. None is an item that was drawn but left undecided: it widens the interval as if it could be either.
    The interval is Wilson's, with the finite-population correction, widened to whole items.
    """
    decided = [invalid for invalid in drawn if invalid is not None]
    rest, seen, found = size - len(picked), len(picked) + len(decided), sum(decided)
    if not size or (rest and not decided):
        return Estimate(None, None, None, seen)
    guess = rest * found / len(decided) if rest else 0
    least, most = _limits(rest, found, len(drawn))[0], _limits(rest, found + drawn.count(None), len(drawn))[1]
    value, low, high = ((sum(picked) + count) / size for count in (guess, least, most))
    return Estimate(value, min(low, value), max(high, value), seen)


def _limits(size: int, found: int, drawn: int) -> tuple[int, int]:
    """How few and how many of `size` may be invalid, when `found` of the `drawn` are."""
    if drawn == size:
        return found, found
    worth = int(drawn * (size - 1) / (size - drawn))
    share = wilson(found / drawn * worth, worth)
    return max(found, floor(size * (share.low or 0))), min(found + size - drawn, ceil(size * (share.high or 1)))
