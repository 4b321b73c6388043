"""A rough test of a text's language, enough to notice a translation."""

import re
import unicodedata
from collections import Counter

_COMMON_WORDS = {
    "English": "the of and is are to how what which many if with that for",
    "French": "le la les des et est un une du que dans combien quel pour il",
    "German": "der die das und ist ein eine wie viele mit von zu den nicht hat",
    "Spanish": "el la los las y es un una que de en cuántos cuál por con",
    "Portuguese": "o os as e é um uma que de em quantos qual não com do da",
    "Italian": "il lo gli e è un una che di quanti quale per con del della",
    "Dutch": "de het een en van hoeveel wat met dat zijn op niet heeft",
}
_LEAST_WORDS = 3


def language_of(text: str) -> str | None:
    """A language or, outside the Latin script, the script. None where the text does not show it, as in a bare sum."""
    text = re.sub(r"\$[^$]*\\[^$]*\$|\\[A-Za-z]+", " ", text.casefold())
    scripts = Counter(unicodedata.name(c, "?").split()[0] for c in text if c.isalpha() and not c.isascii())
    for kana in ("HIRAGANA", "KATAKANA", "HANGUL"):
        scripts["CJK"] += scripts.pop(kana, 0)
    script, letters = scripts.most_common(1)[0]
    if script != "LATIN" and letters > max(_LEAST_WORDS, sum(map(str.isalpha, text)) / 3):
        return script
    words = set(re.findall(r"[^\W\d]+", text))
    counts = Counter({name: len(words & set(common.split())) for name, common in _COMMON_WORDS.items()})
    (name, most), (_, next_most) = counts.most_common(2)
    return name if most >= _LEAST_WORDS and most > 1.5 * next_most else None


def is_translated(text: str, original: str) -> bool:
    languages = {language_of(text), language_of(original)}
    if None in languages and languages - {None, *_COMMON_WORDS}:  # Another script, beside Latin of no known language.
        latin = original if language_of(text) else text
        return len(re.findall(r"(?<!\\)\b[a-zA-Z]{4,}\b", latin)) > _LEAST_WORDS
    return None not in languages and len(languages) == 2
