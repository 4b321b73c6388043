"""What the solution-first operators have in common."""

import re
from dataclasses import dataclass
from typing import Any

from ....schemas.items import Item
from ....scoring.grading.marked import unwrapped
from ..base import Operator


@dataclass(frozen=True)
class Dispute:
    """One point on which the reference and a second solution differ."""

    about: str
    reference: str
    other: str


class SolutionFirst(Operator):
    """Its prompt is in `prompts/operators/`, under its name. Execution gives every expected result."""

    needs_generator = True
    mends: bool = False
    """Whether a second solution that loses a dispute must be mended until it agrees."""

    def briefing(self, seed: Item) -> dict[str, Any]:
        """What its prompt needs beside the seed."""
        return {}

    def build(self, reply: str, seed: Item) -> Item:
        """The item in the generator's reply. Raises ValueError with what to mend."""
        raise NotImplementedError

    def dispute(self, item: Item, solution: str) -> Dispute | None:
        """Where a solution that failed differs from the reference. None if it did not run."""
        raise NotImplementedError


def part(reply: str, tag: str) -> str:
    found = re.findall(rf"<{tag}>(.*?)</{tag}>", reply, re.DOTALL)
    if not found or not found[-1].strip():
        raise ValueError(f"The reply has no <{tag}> part.")
    text = found[-1].strip()
    return unwrapped(text) if text.startswith("```") else text
