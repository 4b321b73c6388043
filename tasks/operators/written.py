"""The operators that are one instruction to the generator, in `prompts/operators/` under the operator's name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ...schemas.items import Item
from ...schemas.kinds import Kind, kind_of
from ...schemas.registry import register
from .base import Operator


@dataclass
class Written(Operator):
    """The `generate` stage asks for the item, its key and its solution, and shows the generator its earlier tries."""

    name: str
    max_similarity: float | None = None
    key: Literal["free", "same", "different"] = "free"
    instruction: str | None = None
    """What the generator is to do with the original, for an operator with no template of its own."""
    suits: Callable[[Kind], bool] = lambda kind: not kind.tests_conduct
    prefilter: bool = False
    two_options: bool = False
    takes_theme: bool = False
    needs_generator: bool = True

    def applies_to(self, seed: Item) -> bool:
        return not kind_of(seed).executed and self.suits(kind_of(seed))


register(Written("rewrite", 0.7, suits=lambda kind: True, takes_theme=True))
register(Written("harder_distractors", key="same", suits=lambda kind: kind.has_options))
# From Benchmark Self-Evolving (arXiv 2402.11443), with its pre-filter.
register(Written("complex_question", 0.8, key="different", prefilter=True))
register(Written("alternative_question", key="different", prefilter=True))
register(Written("reverse_polarity", key="different", prefilter=True))
register(Written("paraphrase", 0.8, key="same", suits=lambda kind: True, prefilter=True))
register(Written("add_noise", key="same", suits=lambda kind: True, prefilter=True))
register(Written("sub_ability", two_options=True, prefilter=True))
