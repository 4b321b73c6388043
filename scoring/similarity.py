"""How nearly one question copies another."""

import re
import unicodedata
from collections import defaultdict
from zlib import crc32

from rapidfuzz.distance import Indel

from ..schemas.items import Item

NEAR_COPY = 0.9
"""Two items at least this alike are one item. A seed's own candidates may be held to less."""

# Chinese, Japanese and Thai put no spaces between words, so each of their characters counts as one.
_TOKEN = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_]+|[-+*/^=<>]")
_WORDY = 8
_SKETCH = 4
_MOST_SUSPECTS = 20


def wording(item: Item, *, with_context: bool = True) -> list[str]:
    """The item's words. New numbers alone do not make a new word problem, so they are masked; in a sum they stay."""
    context = item.context if with_context else None
    text = " ".join([context or "", item.question, *sorted(item.choices or ())])
    tokens = _TOKEN.findall(unicodedata.normalize("NFKC", text).casefold())
    if sum(token.isalpha() for token in tokens) < _WORDY:
        return tokens
    return ["#" if token[0].isdigit() else token for token in tokens]


def similarity(first: Item, second: Item) -> float:
    """The share of words that two items have in the same order. A passage that they share is left out."""
    differ = first.context != second.context
    return Indel.normalized_similarity(wording(first, with_context=differ), wording(second, with_context=differ))


def identical(first: Item, second: Item) -> bool:
    return _text(first) == _text(second)


def _text(item: Item) -> tuple[str, ...]:
    return tuple(part.strip().casefold() for part in (item.context or "", item.question, *(item.choices or ())))


class CopyIndex:
    """Finds near-copies among many items without comparing every pair, by a bottom-k sketch of word triples."""

    def __init__(self) -> None:
        self._holders: dict[int, list[Item]] = defaultdict(list)
        self._texts: set[tuple[str, ...]] = set()

    def has_text(self, item: Item) -> bool:
        """Whether an item is `identical` to this one. Unlike `find`, it never misses among many that are alike."""
        return _text(item) in self._texts

    def add(self, item: Item) -> None:
        self._texts.add(_text(item))
        for mark in _sketch(item):
            if len(self._holders[mark]) < _MOST_SUSPECTS:
                self._holders[mark].append(item)

    def find(self, item: Item) -> list[Item]:
        suspects = {other.id: other for mark in _sketch(item) for other in self._holders.get(mark, ())}
        return [other for other in suspects.values() if similarity(item, other) >= NEAR_COPY]


def _sketch(item: Item) -> list[int]:
    words = wording(item, with_context=False)
    triples = {crc32(" ".join(words[at : at + 3]).encode()) for at in range(max(1, len(words) - 2))}
    return [*sorted(triples)[:_SKETCH], crc32(" ".join(wording(item)).encode())]
