"""Changing the order of a choice item's options, where that order carries no meaning."""

import re

from ..schemas.items import LETTERS, Item
from ..schemas.kinds import kind_of
from .drafts import digest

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


def shuffle_options(item: Item) -> Item:
    """In an order that depends on the texts alone, so that it is repeatable and does not give the key away."""
    if not may_reorder(item):
        return item
    texts = item.choices or []
    return in_order(item, sorted(range(len(texts)), key=lambda index: digest(item.question, texts[index])))


def in_order(item: Item, order: list[int]) -> Item:
    choices = item.choices or []
    answer = LETTERS[order.index(LETTERS.index(item.answer))]
    return item.model_copy(update={"choices": [choices[index] for index in order], "answer": answer})


def may_reorder(item: Item) -> bool:
    """False if an option, the question or the solution names an option by its letter or its place."""
    if not item.choices or item.answer not in kind_of(item).possible_keys(item):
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
