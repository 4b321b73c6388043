"""Reordering a choice item's options."""

import re
from random import Random

from ....schemas.items import LETTERS, Item

_POINTS_AT_OTHERS = re.compile(
    r"\b(?:above|below|preceding|foregoing|aforementioned|previous|former|latter)\W*$"
    r"|\b(?:of|the) (?:the )?(?:above|below|following)\b"
    r"|\b(?:all|none|both|neither|any|either|each|one|two|three|some) of (?:these|those|them|the others?|the rest)\b"
    r"|^\W*(?:the |only the |both the )?(?:first|last) (?:two|three|and (?:the )?\w+)\W*$"
    r"|\b(?:options?|answers?|choices?|alternatives?)\b"
    r"|^\W*(?:all|none|both|neither|either|others?)(?: (?:is|are) \w+)?\W*$"
    r"|^\W*(?:both|neither)? ?\(?[1-9]\)? (?:and|nor|&) \(?[1-9]\)?\W*$"
    r"|以上|上述|上記|\b(?:anteriores|ci-dessus|précédentes|genannten|obigen|acima|precedenti)\b|перечисленн|위의",
    re.IGNORECASE,
)
_POSITION = re.compile(
    r"\b(?:first|second|third|fourth|fifth|last|final|top|bottom)(?: \w+)? (?:options?|choices?|answers?|listed)\b"
    r"|\b(?:option|choice)s? (?:number )?\d|\blisted (?:first|last)\b",
    re.IGNORECASE,
)


def reorder_options(item: Item, rng: Random) -> Item | None:
    """Shuffle the options so that the key gets another letter."""
    if not _may_reorder(item):
        return None
    key = LETTERS.index(item.answer)
    order = [index for index in range(len(item.choices or ())) if index != key]
    rng.shuffle(order)
    order.insert(rng.choice([place for place in range(len(order) + 1) if place != key]), key)
    return _in_order(item, order)


def move_key(item: Item, position: int) -> Item:
    """Put the right option at index `position`, the others keeping their order.

    The item comes back unchanged if it is no choice item or if its order carries meaning.
    """
    if not _may_reorder(item):
        return item
    count, key = len(item.choices or ()), LETTERS.index(item.answer)
    if not 0 <= position < count:
        raise ValueError(f"item {item.id} has {count} options, so its key cannot move to index {position}")
    order = [index for index in range(count) if index != key]
    order.insert(position, key)
    return _in_order(item, order)


def _in_order(item: Item, order: list[int]) -> Item:
    choices = item.choices or []
    answer = LETTERS[order.index(LETTERS.index(item.answer))]
    return item.model_copy(update={"choices": [choices[index] for index in order], "answer": answer})


def _may_reorder(item: Item) -> bool:
    if item.kind != "choice" or not item.choices:
        return False
    letters = LETTERS[: len(item.choices)]
    capital, either = f"[{letters}]", f"[{letters}{letters.lower()}]"
    label = rf"(?<![\w)])\({either}\)|(?<![^\s]){either}\)|^\s*{either}[.:]\s"
    pair = rf"\b{either}\s*(?:,|&|\+|/|\b(?:and|or|nor|y|et|und|e)\b|[和与、])\s*{either}\b"
    named = rf"\b(?i:options?|choices?|answers?|letters?)(?: is|:)? \W?{capital}\b"
    # A lone capital is a label, except for the article before a word and the pronoun.
    lone = rf"(?<![\w°'’-])(?!A (?!(?:is|and|or|was|because)\b)\w|I\b){capital}(?![\w'’-])"
    in_option = re.compile(rf"{label}|{pair}|^\W*(?:(?i:only|not|same as) )?{either}(?: only| is \w+)?\W*$")
    if any(_POINTS_AT_OTHERS.search(option) or in_option.search(option) for option in item.choices):
        return False
    asked = f"{item.context or ''}\n{item.question}"
    explained = "\n".join([item.solution or "", item.rubric or "", *(item.aliases or ())])
    return not (
        re.search(f"{label}|{named}", asked, re.MULTILINE)
        or re.search(f"{label}|{named}|{lone}", explained)
        or _POSITION.search(f"{asked}\n{explained}")
    )
