"""New numbers in a word problem, with the key recomputed from its solution."""

from random import Random

from ....schemas.items import Item


def new_numbers(item: Item, rng: Random) -> Item | None:
    """Declines every item until solutions can be read."""
    return None
