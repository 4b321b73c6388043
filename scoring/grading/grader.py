"""Grade a reply against an item's key. The item's kind does the comparing, by the first of these tiers that can.

`marked.py` finds a marked answer; `values.py` compares it by a library; `prose/` reads the rest; a judge comes last.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ...schemas.kinds import Grade, Grader, Judge, kind_of
from .cleaning import plain
from .confidence import take_confidence
from .reasoning import Split, split_reasoning

if TYPE_CHECKING:
    from ...schemas.items import Item


def grade(item: Item, reply: str, *, cut_off: bool = False) -> Grade:
    """Grade the last answer that `reply` commits to. It calls no model.

    `cut_off` says that the provider stopped the reply at the token limit.
    """
    split = split_reasoning(reply)
    try:
        return _whole(_nothing_to_grade(split, cut_off) or kind_of(item).match(item, split.text), split)
    except ImportError as error:  # A harness that runs an export's copy may lack a library.
        return _whole(Grade(None, status="error", detail=str(error)), split)


async def grade_in_run(
    item: Item, reply: str, judge: Judge | None, grader: Grader | None = None, *, cut_off: bool = False
) -> Grade:
    """Like `grade`, with a judge to turn to and the config's own grader."""
    split = split_reasoning(reply)
    if nothing := _nothing_to_grade(split, cut_off):
        return _whole(nothing, split)
    found = await grader.grade(item, split.text, judge) if grader else None
    return _whole(await kind_of(item).grade(item, split.text, judge) if found is None else found, split)


def _nothing_to_grade(split: Split, cut_off: bool) -> Grade | None:
    if cut_off or split.unclosed:
        return Grade(None, status="truncated")
    # Decoration alone, such as a lone star, is a reply; invisible characters are not.
    visible = split.text and (split.text.isascii() or plain(split.text).strip())
    return None if visible else Grade(None, status="empty")


def _whole(found: Grade, split: Split) -> Grade:
    if not isinstance(found, Grade) or not isinstance(found.answer, str | None) or found.correct not in (1, 0, None):
        raise TypeError(f"grading must give a Grade with a bool and a text, not {found!r:.200}")
    confidence = found.confidence
    if confidence is None and found.status not in ("truncated", "empty"):
        confidence = take_confidence(plain(split.text[-300:]))[1]
    tier = "undecided" if found.needs_judge else found.tier or (None if found.correct is None else "plugin")
    return replace(found, tier=tier, confidence=confidence, text=split.text, reasoning=split.reasoning)


def same_answer(item: Item, text: str) -> bool:
    """Whether a bare answer, such as a judge's or a program's, equals the item's key."""
    return kind_of(item).is_key(item, text)


def has_formula(item: Item) -> bool:
    """Whether the item's key is a formula, which only Math-Verify can compare."""
    return "math-verify" in kind_of(item).libraries(item)
