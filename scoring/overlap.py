"""How much of a seed's own wording turns up in another text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

Phrases = NDArray[np.uint64]

# Scripts that are written without spaces count a character as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963\u0966-\u0dff])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")

CORPUS_PHRASE = 8
RECITED_PHRASE = 3
LEAST_PHRASES = 5
MOST_HIDDEN = 40
# A phrase that this many seeds hold is their template or their language, and proves nothing about any one of them.
COMMON = 3


def phrases(text: str, length: int) -> Phrases:
    """A hash of each run of `length` words, ignoring case and punctuation. Hashes hold within one process only."""
    text = unicodedata.normalize("NFKC", text).casefold()
    words = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    codes = np.fromiter(map(hash, words), np.int64, len(words)).view(np.uint64)
    hashes = np.zeros(max(len(codes) - length + 1, 0), np.uint64)
    for offset in range(length):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + codes[offset : offset + len(hashes)]
    return hashes


def own_phrases(texts: Sequence[str], length: int) -> list[Phrases]:
    """Each text's distinct phrases, less those that are common among the distinct texts."""
    each = {text: np.unique(phrases(text, length)) for text in texts}
    if not each:
        return []
    every, counts = np.unique(np.concatenate(list(each.values())), return_counts=True)
    return [each[text][counts[np.searchsorted(every, each[text])] < COMMON] for text in texts]


def corpus_overlap(texts: Sequence[str], corpus: Iterable[tuple[str, str]]) -> list[tuple[float | None, str | None]]:
    """For each text, the share of its own eight-word phrases in the corpus, and the source that held the most.

    `corpus` yields a source's name with a piece of its text. A text without such a phrase has no share.
    """
    own = own_phrases(texts, CORPUS_PHRASE)
    wanted = np.unique(np.concatenate([np.zeros(1, np.uint64), *own]))
    found_in = np.full(len(wanted), -1)
    sources: dict[str, int] = {}
    for source, piece in corpus:
        hashes = np.sort(phrases(piece, CORPUS_PHRASE))
        places = np.minimum(np.searchsorted(wanted, hashes), len(wanted) - 1)
        places = places[(wanted[places] == hashes) & (found_in[places] < 0)]
        found_in[places] = sources.setdefault(source, len(sources))
    names = list(sources)
    overlaps: list[tuple[float | None, str | None]] = []
    for hashes in own:
        hits = found_in[np.searchsorted(wanted, hashes)]
        hits = hits[hits >= 0]
        source = names[np.bincount(hits).argmax()] if len(hits) else None
        overlaps.append((len(hits) / len(hashes) if len(hashes) else None, source))
    return overlaps


def openings(texts: Sequence[str]) -> list[tuple[str, Phrases] | None]:
    """Each text's first half, with the phrases of the rest that neither it nor a shared template gives away.

    None stands for a text with too few of those to tell recall from a good guess.
    """
    found: list[tuple[str, Phrases] | None] = []
    for text, own in zip(texts, own_phrases(texts, RECITED_PHRASE), strict=True):
        starts = [word.start() for word in _WORD.finditer(text)]
        half = len(starts) // 2
        cut, end = (starts[place] if place < len(starts) else len(text) for place in (half, half + MOST_HIDDEN))
        opening, rest = text[:cut].rstrip(), phrases(text[cut:end], RECITED_PHRASE)
        hidden = np.setdiff1d(np.intersect1d(own, rest), phrases(opening, RECITED_PHRASE))
        found.append((opening, hidden) if len(hidden) >= LEAST_PHRASES else None)
    return found


def recited(hidden: Phrases, reply: str) -> float:
    """The share of the hidden phrases that a reply holds."""
    return float(np.isin(hidden, phrases(reply, RECITED_PHRASE)).mean())
