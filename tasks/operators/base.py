"""An operator turns a seed into a candidate. Built-in operators and a plug-in's are declared alike."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from random import Random
from typing import Literal, TypeVar

from ...schemas.items import Item
from ...schemas.registry import Registry


@dataclass(frozen=True)
class OperatorTools:
    rng: Random
    """Use it for every random choice, so that a rerun makes the same candidate."""
    ability: str | None
    """What the seed tests, in the generator's words."""
    ask: Callable[[str], Awaitable[str]]
    """Sends a prompt to the generator and gives its reply. The call is budgeted, stored and paid for once."""


class Operator:
    """Subclass it, give it a `name` and write `apply`. Its candidates are verified, probed and judged as all are."""

    name: str
    key: Literal["free", "same", "different"] = "free"
    """What must hold of a candidate's answer, beside its seed's."""
    max_similarity: float | None = None
    """The share of its seed's words that a candidate may keep. With None it need only differ."""
    needs_generator: bool = False
    prefilter: bool = False
    """Whether it is only for seeds that the generator answers rightly itself."""
    places_key: bool = False
    """Whether it decides where a choice item's key stands. Otherwise keys are spread over the letters."""
    key_note: str | None = None
    """A sentence for the evidence, on where a candidate's key comes from."""

    def applies_to(self, seed: Item) -> bool:
        return True

    async def apply(self, seed: Item, tools: OperatorTools) -> Item | None:
        """The new item with its key, or None to pass the turn to the next operator."""
        raise NotImplementedError


class Dialled(Operator):
    """An operator with levels, which the climb searches. It draws many candidates, so it has no `apply`."""


OPERATORS = Registry(Operator, "operator")

Sort = TypeVar("Sort", bound=Operator)


def operators_of(sort: type[Sort]) -> dict[str, Sort]:
    return {name: operator for name, operator in OPERATORS.items() if isinstance(operator, sort)}
