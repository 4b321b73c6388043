"""Operators that change an item by rule, with no model. Each returns the changed item, or None rather than guess."""

from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from ....schemas.items import Item
from ....schemas.kinds import kind_of
from ....schemas.registry import register
from ..base import Operator, OperatorTools
from .detail import irrelevant_detail
from .layout import reformat
from .names import new_names
from .numbers import new_numbers
from .options import reorder_options


@dataclass
class Computed(Operator):
    name: str
    change: Callable[[Item, Random], Item | None]
    disguises: bool = False
    """Whether it changes what a model could recognise, and leaves the work to be done as it was."""
    reads_solution: bool = False
    """Whether it needs a worked solution. A rewrite's program serves where the seed has none."""
    places_key: bool = False
    key_note: str | None = None

    def applies_to(self, seed: Item) -> bool:
        return not kind_of(seed).executed

    async def apply(self, seed: Item, tools: OperatorTools) -> Item | None:
        return self.change(seed, tools.rng)


_RECOMPUTED = "The key was recomputed from a worked solution."

register(Computed("new_names", new_names, disguises=True))
register(Computed("reorder_options", reorder_options, disguises=True, places_key=True))
register(Computed("reformat", reformat))
register(Computed("irrelevant_detail", irrelevant_detail))
register(Computed("new_numbers", new_numbers, disguises=True, reads_solution=True, key_note=_RECOMPUTED))
