"""Reordering a choice item's options."""

from random import Random

from ....formats.option_order import in_order, may_reorder
from ....schemas.items import LETTERS, Item


def reorder_options(item: Item, rng: Random) -> Item | None:
    """Shuffle the options so that the key gets another letter."""
    if not may_reorder(item):
        return None
    key = LETTERS.index(item.answer)
    order = [index for index in range(len(item.choices or ())) if index != key]
    rng.shuffle(order)
    order.insert(rng.choice([place for place in range(len(order) + 1) if place != key]), key)
    return in_order(item, order)


def move_key(item: Item, position: int) -> Item:
    """Put the right option at index `position`, the others keeping their order.

    The item comes back unchanged if it is no choice item or if its order carries meaning.
    """
    if not may_reorder(item):
        return item
    count, key = len(item.choices or ()), LETTERS.index(item.answer)
    if not 0 <= position < count:
        raise ValueError(f"item {item.id} has {count} options, so its key cannot move to index {position}")
    order = [index for index in range(count) if index != key]
    order.insert(position, key)
    return in_order(item, order)
