"""Stories that cannot be true. New numbers would only copy such a seed's fault."""

import re
from fractions import Fraction

from .mentions import Mention

_HOLDS = re.compile(
    r"(?:^\W*|\b(?:had|has|have|got|were|are|made|bought|picked|received|baked)(?: a \w+ of)? )(?:\$ ?)?$"
)
_ALSO = re.compile(r"\b(?:and|,) $")
_TAKES = re.compile(
    r"\b(?:lost|gave(?: away)?|ate|sold|spent|use[sd]|threw away|deleted|read|watched|put in|bought \w+ [a-z ]+ for) (?:\$ ?)?$"
)
_LEAVES = re.compile(r"(?: [a-z]+){1,3} (?:got off|flew away|left the|were eaten|died)\b")
_REMAINS = re.compile(r"\b(?:now ha(?:s|ve)|still ha[sd]|are now|Now \w+ has) (?:\$ ?)?$")
_GAINS = re.compile(r"\b(?:more|new|another|found|received|got(?! off)|gets|earn\w*|made|each|every|per|add\w*|grew)\b")
_BELOW = re.compile(r"(?: [\w-]+)? (?:less|lesser|fewer)\b")


def is_impossible(story: str, mentions: list[Mention], givens: list[Fraction]) -> bool:
    """Whether the story takes more from a stock than it holds."""
    counts = [(mention, value) for mention, value in zip(mentions, givens, strict=True) if mention.share is None]
    holds = False
    for place, (stock, held) in enumerate(counts[:2]):
        holds = bool(_HOLDS.search(story[: stock.start]) or (holds and _ALSO.search(story[: stock.start])))
        if holds and _most_taken(story, stock, counts[place + 1 :]) > held:
            return True
    return False


def goes_below_zero(
    story: str, mentions: list[Mention], givens: list[Fraction], unused: list[int], key: Fraction
) -> bool:
    """Whether a "so many fewer" that the solution passes over exceeds everything that it could be taken from."""
    for index in unused:
        if _BELOW.match(story, mentions[index].end) and mentions[index].share is None:
            noun = _noun(story, mentions[index])
            alike = [value for at, value in enumerate(givens) if at != index and _noun(story, mentions[at]) == noun]
            if givens[index] > max([*alike, key]):
                return True
    return False


def _most_taken(story: str, stock: Mention, later: list[tuple[Mention, Fraction]]) -> Fraction:
    """What the story takes from a stock or says is left of it, up to the first word that may add to it."""
    noun, taken, taking = _noun(story, stock), Fraction(0), False
    for mention, value in later:
        if _GAINS.search(story, stock.end, mention.end + 6):
            break
        before = story[: mention.start]
        continues = taking and (_ALSO.search(before) is not None)
        taking = bool(
            _TAKES.search(before) or _LEAVES.match(story, mention.end) or _REMAINS.search(before) or continues
        )
        if taking and _noun(story, mention) in (noun, "them"):
            taken += value
    return taken


def _noun(story: str, mention: Mention) -> str:
    if re.search(r"\$ ?$", story[: mention.start]):
        return "$"
    found = re.match(r" (?:of (?:the |his |her )?|different |less |fewer )?([\w-]+)", story[mention.end :])
    return found[1] if found else ""
