"""What the report's own words mean."""

import re
from collections.abc import Iterator
from dataclasses import is_dataclass

from ...report.document import Note, Quote, Report

_TERMS = {
    "Seed": ("seeds?", "An item of your own benchmark, from which a harder one is made."),
    "Key": ("keys?", "The right answer to an item."),
    "Release": ("release", "A numbered set of new items. It never changes once it is made."),
    "Candidate": ("candidates?", "An attempt at a new item. Only the best verified ones are released."),
    "Operator": ("operators?", "A way to turn a seed into a candidate, such as a rewrite."),
    "Family": ("family|families", "A program that draws questions like a seed, and computes their keys."),
    "Level": ("levels?", "How much work a family's question takes, or how many seeds were joined in one item."),
    "Climb": ("climbs?", "The rounds in which a seed is made harder, until the best model fails or nothing is left."),
    "Pool": ("pool|probed", "The models that answer (probe) the candidates, and so decide which are kept."),
    "Held out": ("held.out", "Of a model: it took no part in choosing the items, so its score is a fair test."),
    "In sample": ("in sample", "Measured on the models that chose the items, which can make them look harder."),
    "Rotated": ("rotated", "Each model is scored only on the items that it did not help to choose."),
    "Solved blind": ("blind", "Answered without seeing the key."),
    "Difficulty": ("difficulty, %", "100 less the best model's accuracy."),
    "Separability": ("separability", "How far a model's accuracy lies from the mean, on average. Higher is better."),
    "Anchor": ("anchors?", "An item that is asked every night, so that nights can be compared."),
    "Rating": ("ratings?", "Skill on the Elo scale, where a gap of 400 points means odds of ten to one."),
    "Private split": ("private", "Released items that stay in the warehouse, so that no model is trained on them."),
    "Invalid": ("invalid", "Of an item: it cannot be answered as it is asked, or its key is wrong."),
    "Commitment": ("commitments?", "The key that an author stated before anyone checked it."),
    "Journal": ("journal|replayed", "The stored calls. A reply that is replayed from it is not paid for again."),
}


def terms_in(report: Report) -> list[Note]:
    text = " ".join(_own_words(report))
    return [
        Note(meaning, term) for term, (form, meaning) in _TERMS.items() if re.search(rf"\b(?:{form})(?!\w)", text, re.I)
    ]


def _own_words(part: object) -> Iterator[str]:
    """Every string but those that are quoted from items and models."""
    if isinstance(part, str):
        yield part
    elif isinstance(part, list | tuple):
        for one in part:
            yield from _own_words(one)
    elif is_dataclass(part) and not isinstance(part, Quote):
        yield from _own_words(list(vars(part).values()))
