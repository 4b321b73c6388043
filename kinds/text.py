"""Items whose key is a short text or a formula, or that a judge grades by a rubric."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading.grader import read_prose, text_reader

if TYPE_CHECKING:
    from ..schemas.items import Item


@register
class Text(Kind):
    name = "text"
    uses_judge = True

    def match(self, item: Item, text: str) -> Grade:
        return read_prose(text_reader(item), item, text)

    def check(self, item: Item) -> None:
        if not item.rubric:
            super().check(item)
