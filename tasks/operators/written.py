"""The operators that a generator carries out. Each has its prompt in `prompts/operators/`, under its name."""

from dataclasses import dataclass
from typing import Literal

from ...schemas.items import Item, Kind

_ANSWERED: tuple[Kind, ...] = ("numeric", "choice", "boolean", "text")


@dataclass(frozen=True)
class Written:
    max_similarity: float | None
    """How like its seed a candidate may be. None for an edit, which keeps the text by design and need only differ."""
    key: Literal["free", "same", "different"] = "free"
    kinds: tuple[Kind, ...] = _ANSWERED
    prefilter: bool = True
    """Only for seeds that the generator answers rightly itself (Benchmark Self-Evolving, arXiv 2402.11443)."""
    two_options: bool = False

    def applies_to(self, seed: Item) -> bool:
        return seed.kind in self.kinds


WRITTEN = {
    "rewrite": Written(0.7, kinds=(*_ANSWERED, "behaviour"), prefilter=False),
    "complex_question": Written(0.8, key="different"),
    "alternative_question": Written(None, key="different"),
    "reverse_polarity": Written(None, key="different"),
    "paraphrase": Written(0.8, key="same", kinds=(*_ANSWERED, "behaviour")),
    "add_noise": Written(None, key="same", kinds=(*_ANSWERED, "behaviour")),
    "sub_ability": Written(None, two_options=True),
    "harder_distractors": Written(None, key="same", kinds=("choice",), prefilter=False),
}
