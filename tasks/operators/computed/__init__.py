"""Operators that change an item by rule, with no model. Each returns the changed item, or None rather than guess."""

from collections.abc import Callable
from random import Random

from ....schemas.items import Item
from .detail import irrelevant_detail
from .layout import reformat
from .names import new_names
from .numbers import new_numbers
from .options import move_key, reorder_options

__all__ = ["COMPUTED", "move_key"]

COMPUTED: dict[str, Callable[[Item, Random], Item | None]] = {
    "new_names": new_names,
    "reorder_options": reorder_options,
    "reformat": reformat,
    "irrelevant_detail": irrelevant_detail,
    "new_numbers": new_numbers,
}
