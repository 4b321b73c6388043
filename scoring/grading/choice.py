"""Read which option was chosen, from its letter or its text."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from . import phrases
from .cleaning import plain
from .notation import NUMBER, parse_number, value_of
from .reader import VOID, Mention, Reader, Reading, Verdict, precedes

_LETTER = re.compile(
    r"(?P<named>\b(?i:option|choice|letter|alternative|answer) [(\[]?)?"
    r"(?<![A-Za-z\d°/_^\\])(?<![A-Za-z]['.-])(?P<letter>[A-Za-z])(?![A-Za-zß-ÿ\d+#]|['.-][A-Za-z\d])"
    r"|(?<=\b[A-Z]/)(?P<slashed>[A-Z])\b"
)
# What follows A or I when it is a letter, and never when it is the article or the pronoun.
_AFTER_LETTER = re.compile(
    r"\s*(?:$|[^\w\s\"'$]|[^\x00-\u024f])| (?:is|isn't|because|since|as|and|or|nor|but|seems|looks|fits|matches|works|with"
    r"|for|being|given|due|which|best(?= \w+s\b)|correctly|here|then)\b"
)
_ALSO_AFTER_A = re.compile(r" (?:was|would|must|should|could|might|can|cannot|can't|does|doesn't|has|fails)\b")
_AFTER_SMALL_LETTER = re.compile(r"\s*(?:$|[).,:\]]|- |\(|(?:or|and|because|since)\b)")
_NAMES_A_THING = re.compile(
    r"\b(?:vitamin|type|plan|point|group|figure|table|part|class|grade|hepatitis|section|appendix|degrees?|\d) $",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[ )\]]*(?:(?:is|are|does|do|would|will|can|could)(?: ?not|n't|'t)|won't|fails?|is false)\b", re.IGNORECASE
)
_PUNCTUATION = re.compile(r"[\s.:)(\[\],\"'=–—-]*(?:(?:which is|that is|i\.e\.,?|namely|the|an?) )?")
_LABEL_END = re.compile(r"\s*(?:$|[^\w\s]|(?:because|since|as)\b|is (?:the )?(?:correct|right|best|answer))")
_ARTICLE = re.compile(r"(?:the|an?) (?=..)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ORDINAL = re.compile(rf"\b(?:the )?({'|'.join(_ORDINALS)}|last) (?:option|choice)\b")


class ChoiceReader(Reader):
    """Reads an option's letter."""

    lettered = True

    def __init__(self, key: str, choices: Sequence[str]) -> None:
        self.key = key
        self.letters = ascii_uppercase[: len(choices)]
        self.texts = [plain(choice).strip().rstrip(".") for choice in choices]

    def mentions(self, sentence: str) -> list[Mention]:
        """A letter with its option's text is one mention; with another option's text, its value is empty."""
        texts = self._texts_in(sentence)
        letters = self._letters_in(sentence, texts)
        # An option that is itself a letter ("B" as option A) gives way to the letter, unless it follows one.
        texts = [t for t in texts if not any(t[:2] == m[:2] for m in letters[:1])]
        letters = [m for m in letters if not any(t.start < m.end and m.start < t.end for t in texts)]
        found: list[Mention] = []
        for mention in sorted(texts + letters):
            last = found[-1] if found else None
            if last and _PUNCTUATION.fullmatch(sentence, last.end, mention.start):
                if last.value == mention.value:
                    found[-1] = last._replace(end=mention.end)
                    continue
                paired = (last in letters and mention in texts) or (last in texts and mention in letters)
                if paired and _LABEL_END.match(sentence, mention.end):
                    found[-1] = Mention(last.start, mention.end, "")
                    continue
            found.append(mention)
        return found

    def stated(self, sentence: str) -> Reading:
        if len(sentence) == 1 and sentence in self.letters:
            return (sentence,)
        return self._valid(super().stated(sentence))

    def concluded(self, sentence: str) -> Reading:
        return self._valid(super().concluded(sentence))

    def opening(self, sentence: str) -> Reading:
        return self.bare(phrases.main_clause(sentence)) and self.stated(sentence)

    def negated(self, sentence: str, mention: Mention) -> bool:
        return bool(_DENIED_AFTER.match(sentence, mention.end)) or super().negated(sentence, mention)

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        return Verdict(forms[0], forms[0] == self.key)

    def _valid(self, reading: Reading) -> Reading:
        return VOID if reading and not (reading[0] and reading[0] in self.letters) else reading

    def _letters_in(self, sentence: str, texts: list[Mention]) -> list[Mention]:
        found: list[Mention] = []
        lead = phrases.after_filler(sentence)
        for match in _LETTER.finditer(sentence):
            letter, end = match["letter"] or match["slashed"], match.end()
            mention = Mention(match.start(), end, letter.upper())
            first = match.start() <= lead
            if letter.islower():
                offered = found and sentence[found[-1].end : match.start()] in (" or ", " and ", ", ")
                placed = first or offered or match["named"] or sentence[end - 2 : end + 1] == f"({letter})"
                is_letter = placed and (_AFTER_SMALL_LETTER.match(sentence, end) or (match["named"] and letter != "a"))
            elif letter in "AI" and not match["named"]:
                is_letter = (
                    _AFTER_LETTER.match(sentence, end)
                    or (letter == "A" and _ALSO_AFTER_A.match(sentence, end))
                    or any(text.start == end + 1 and text.value == letter for text in texts)
                )
            else:
                is_letter = True
            known = mention.value in self.letters or (first and _LABEL_END.match(sentence, end))
            if is_letter and known and not precedes(_NAMES_A_THING, sentence, mention):
                found.append(mention)
        return found

    def _texts_in(self, sentence: str) -> list[Mention]:
        lowered = _lower(sentence)
        found: list[Mention] = []
        for letter, text in zip(self.letters, self.texts, strict=False):
            # Options such as "Co" and "CO", or the genotypes Bb and bb, differ by case alone.
            cased = sum(text.lower() == other.lower() for other in self.texts) > 1
            where, wanted = (sentence, text) if cased else (lowered, _lower(text))
            if article := _ARTICLE.match(wanted):
                wanted = (
                    wanted if any(wanted[article.end() :] == o.lower() for o in self.texts) else wanted[article.end() :]
                )
            if wanted and parse_number(text) is None:
                found += [Mention(_with_article(lowered, s), e, letter) for s, e in _occurrences(where, wanted)]
        found += self._numbers_in(sentence)
        for match in _ORDINAL.finditer(lowered):
            letter = self.letters[-1] if match[1] == "last" else ascii_uppercase[_ORDINALS.index(match[1])]
            found.append(Mention(match.start(), match.end(), letter))
        longest: list[Mention] = []
        for mention in sorted(found, key=lambda m: (m.start, -m.end, m.value != self.key)):
            if not longest or mention.start >= longest[-1].end:
                longest.append(mention)
        return longest

    def _numbers_in(self, sentence: str) -> list[Mention]:
        amounts = [(letter, text, _amount(text)) for letter, text in zip(self.letters, self.texts, strict=False)]
        if all(amount is None for _, _, amount in amounts):
            return []
        found: list[Mention] = []
        for match in NUMBER.finditer(sentence):
            value = value_of(match)
            if value is None or re.match(r"[/:^\\π√]\S|π|[a-z]\b| ?[+×*] ?\d", sentence[match.end() :][:5]):
                continue
            same = [(letter, text) for letter, text, amount in amounts if amount == value]
            # With a unit of its own, "5 m" is not the option "5 km".
            if re.match(r" ?[A-Za-z]", sentence[match.end() :][:2]) or len(same) > 1:
                same = [(letter, text) for letter, text in same if parse_number(text) is not None]
            same = [(letter, text) for letter, text in same if len(same) == 1 or text == match[0]]
            found += [Mention(match.start(), match.end(), letter) for letter, _ in same[:1]]
        return found


def _amount(text: str) -> object:
    match = NUMBER.match(text)
    if match and re.fullmatch(r"°?(?: ?[A-Za-z/]+)?", text[match.end() :]):
        return value_of(match)
    return parse_number(text)


def _lower(text: str) -> str:
    # The dotted capital is the one character whose small form is longer, which would shift every position.
    return text.replace("İ", "I").lower()


def _with_article(lowered: str, start: int) -> int:
    article = re.search(r"\b(?:the|an?) $", lowered[max(0, start - 5) : start])
    return start - len(article[0]) if article else start


def _occurrences(text: str, wanted: str) -> list[tuple[int, int]]:
    found: list[tuple[int, int]] = []
    start = text.find(wanted)
    while start >= 0:
        end = start + len(wanted)
        # Scripts from Thai onwards put no spaces round a word.
        unspaced = wanted[0] >= "\u0e00" and wanted[0].isalpha()
        joined = re.search(r"(?:\w-?|\d[.,/])$|-$", text[max(0, start - 2) : start]) or re.match(
            r"-?\w|[+#^]|[.,/]\d|'t", text[end : end + 2]
        )
        if unspaced or not joined:
            found.append((start, end))
        start = text.find(wanted, end)
    return found
