"""Splitting prose into sentences, and setting them out in another way."""

import re
from random import Random

from ....schemas.items import Item
from ....schemas.kinds import kind_of

_MAX_LENGTH = 10_000
# Line breaks, code and tables are layout that already means something.
_LAID_OUT = re.compile(r"[\n\t|]|```|\b(?:def|print|return|SELECT)\b.*[(*=]|[;{]\s*}|\);")
# A sentence never ends inside these. "$5 and $6" is money: LaTeX's closing dollar has no space before, no digit after.
_UNBROKEN = re.compile(
    r"`[^`]*`|\$\$.*?\$\$|\$[^$]*[^$\s]\$(?!\d)|\\\(.*?\\\)|\\\[.*?\\\]|\\begin\{.*\\end\{\w+\*?\}"
    r"""|"[^"]*"|“[^”]*”|«[^»]*»|「[^」]*」|(?<!\w)['‘].*?['’](?!\w)|\([^()]*\)|\[[^\]]*\]|\{[^{}]*\}"""
)
_END = re.compile(r"(?<=[.?!।؟])\s+|(?<=[。？！])\s*")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[^\W\d]|[A-Z][a-z]|[IVX]+|Mrs|Prof|Gen|Sen|Rev|Capt|Sgt|Sra|Mme|Fig|Inc|Ltd|vs|approx|cf|al|no)|\.\s?"
    r"|(?:^|[.:?] )\d+)\.$|\d!$"
)


def sentences(text: str) -> list[str]:
    """The text's sentences; the whole text as one where it has a layout of its own or is very long."""
    text = text.strip()
    if len(text) > _MAX_LENGTH or _LAID_OUT.search(text):
        return [text]
    unbroken = [match.span() for match in _UNBROKEN.finditer(text)]
    found, start = [], 0
    for gap in _END.finditer(text):
        following = text[gap.end() : gap.end() + 1]
        inside = any(low < gap.start() < high for low, high in unbroken)
        opens = following.isalnum() and not following.islower()
        if opens and not inside and not _ABBREVIATION.search(text[start : gap.start()]):
            found.append(text[start : gap.start()])
            start = gap.end()
    return [*found, text[start:]]


def reformat(item: Item, rng: Random) -> Item | None:
    """Set the same sentences out as a list, a quotation or lines. No word is added, so any language will do."""
    if kind_of(item).tests_conduct or re.search(r"\b(?:lines?|paragraphs?|characters) (?:in|of) th", item.question):
        return None
    mark, gap = rng.choice([("- ", "\n"), ("* ", "\n"), ("• ", "\n"), ("> ", "\n"), ("", "\n"), ("", "\n\n")])

    def set_out(parts: list[str]) -> str:
        # A dash or an angle before a number would read as its sign.
        safe = "• " if mark and any(part[0].isdigit() or part[0] in "$-(" for part in parts) else mark
        return gap.join(safe + part for part in parts)

    *facts, last = sentences(item.question)
    if facts:
        return item.model_copy(update={"question": f"{set_out(facts)}\n\n{last}"})
    if len(passage := sentences(item.context or "")) > 1:
        return item.model_copy(update={"context": set_out(passage)})
    return None
