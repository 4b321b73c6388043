"""Read which option was chosen, from its letter or its text."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from ..cleaning import plain
from ..notation import parse_number
from . import phrases
from .quantities import equal, quantities_in, quantity
from .reader import VOID, Mention, Reader, Reading, Verdict, precedes

_LETTER = re.compile(
    r"(?P<named>\b(?i:option|choice|letter|alternative|answer) [(\[]?)?"
    r"(?<![A-Za-z\d°/_^\\])(?<![A-Za-z]['.-])(?P<letter>[A-Za-z])(?![A-Za-zß-ÿ\d+#]|['.-][A-Za-z\d])"
    r"|(?<=\b[A-Z]/)(?P<slashed>[A-Z])\b"
)
# What follows A or I when it is a letter, and never when it is the article or the pronoun.
_AFTER_LETTER = re.compile(
    r"\s*(?:$|[^\w\s\"'$]|[\"'](?!\w)|[^\x00-\u024f])| (?:is|isn't|because|since|as|and|or|nor|but|seems|looks|fits"
    r"|matches|works|with"
    r"|for|being|given|due|which|best(?= \w+s\b)|correctly|here|then|if|[B-Z])\b"
)
_ALSO_AFTER_A = re.compile(r" (?:was|would|must|should|could|might|can|cannot|can't|does|doesn't|has|fails)\b")
_MID_SENTENCE_A = re.compile(r"(?<=[a-z] )(?<! is )A [a-z]|A (?:rather|instead|not|over)\b")
_AFTER_SMALL_LETTER = re.compile(r"\s*(?:$|[).,:\]]|- |\(|(?:or|and|because|since)\b)")
_NAMES_A_THING = re.compile(
    r"\b(?:vitamin|type|plan|point|group|figure|table|part|class|grade|hepatitis|section|appendix|degrees?|\d) $",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[ )\]]*(?:all |both )?(?:(?:is|are|does|do|would|will|can|could)(?: ?not|n't|'t)|won't|fails?|is false)\b",
    re.IGNORECASE,
)
_PUNCTUATION = re.compile(r"[\s.:)(\[\],\"'=–—-]*(?:(?:which is|that is|i\.e\.,?|namely|the|an?) )?")
_LABEL_END = re.compile(r"\s*(?:$|[^\w\s]|(?:because|since|as)\b|is (?:the )?(?:correct|right|best|answer))")
_NOUN_AFTER = re.compile(
    r" (?!(?:because|since|given|due|and|but|not|for|with|which|that|from|here|then|though|can|will|would|must"
    r"|rather|instead)\b)[a-z]{3,}\b(?<!s)(?<!ed)(?<!ing)(?<!ly)"
)
_ARTICLE = re.compile(r"^(?:the|an?) (?=..)(?!and |or |only)")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_ORDINAL = re.compile(rf"\b(?:the )?({'|'.join(_ORDINALS)}|last) (?:option|choice)\b")


class ChoiceReader(Reader):
    """Reads an option's letter."""

    lettered = True

    def __init__(self, key: str, choices: Sequence[str]) -> None:
        self.key = key
        self.letters = ascii_uppercase[: len(choices)]
        self.texts = {
            letter: plain(text).strip().rstrip(".") for letter, text in zip(self.letters, choices, strict=False)
        }
        self.amounts = {letter: amount for letter, text in self.texts.items() if (amount := quantity(text))}
        self.wordings = {
            letter: self._wording(text) for letter, text in self.texts.items() if parse_number(text) is None
        }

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
        reading = self._valid(super().stated(sentence))
        if reading and reading[0] not in self.amounts:
            lead = self.mentions(sentence)[0]
            # "carbon monoxide" is not the option "carbon".
            if _NOUN_AFTER.match(sentence, lead.end) and not self._letters_in(sentence[: lead.end], []):
                return VOID
        return reading

    def concluded(self, sentence: str) -> Reading:
        return self._valid(super().concluded(sentence))

    def verbatim(self, line: str) -> Reading:
        label = re.match(r"\(?([A-Z])[.):] ", line)
        said = line.rstrip(".")
        if label and len(text := said[label.end() :]) > 1 and text in self.texts.values():
            return (label[1],) if self.texts.get(label[1]) == text else VOID
        quoted = [letter for letter, text in self.texts.items() if text == said and len(said) > 1]
        return tuple(quoted) if len(quoted) == 1 else None

    def opening(self, sentence: str) -> Reading:
        labelled = re.match(r"\(?[A-Z](?:[.):]| [–—-]) ", sentence) and not self.denies(
            sentence, sentence.lstrip("(")[0]
        )
        return self.stated(sentence) if labelled else self.bare(phrases.main_clause(sentence)) and self.stated(sentence)

    def negated(self, sentence: str, mention: Mention) -> bool:
        return bool(_DENIED_AFTER.match(sentence, mention.end)) or super().negated(sentence, mention)

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        return Verdict(forms[0], forms[0] == self.key)

    def _valid(self, reading: Reading) -> Reading:
        return VOID if reading and not (reading[0] and reading[0] in self.letters) else reading

    def _wording(self, text: str) -> tuple[str, bool]:
        """What to look for, and whether its case counts, as it does between the genotypes Bb and bb."""
        others = [_lower(other) for other in self.texts.values()]
        cased = others.count(_lower(text)) > 1
        wanted = text if cased else _lower(text)
        shorter = _ARTICLE.sub("", wanted)
        return wanted if shorter in others else shorter, cased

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
                    or _MID_SENTENCE_A.match(sentence, match.start())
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
        for letter, (wanted, cased) in self.wordings.items():
            places = _occurrences(sentence if cased else lowered, wanted) if wanted else []
            found += [Mention(_with_article(lowered, start), end, letter) for start, end in places]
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
        if not self.amounts:
            return []
        found: list[Mention] = []
        result = phrases.main_clause(sentence).rfind("=")
        for mention in quantities_in(sentence):
            if not mention.value or mention.start < result:
                continue
            same = [letter for letter, amount in self.amounts.items() if amount == mention.value]
            same = same or [letter for letter, amount in self.amounts.items() if equal(mention.value, amount)]
            # "5 red" is not the option "5 blue".
            if " " not in mention.value and re.match(r" ?[A-Za-z]", sentence[mention.end : mention.end + 2]):
                same = [letter for letter in same if parse_number(self.texts[letter]) is not None]
            if len(same) > 1:
                same = [letter for letter in same if self.texts[letter] == sentence[mention.start : mention.end]]
            found += [mention._replace(value=letter) for letter in same[:1]]
        return found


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
            r"-?\w|[+#^]|[.,/]\d|'[st]", text[end : end + 2]
        )
        if unspaced or not joined:
            found.append((start, end))
        start = text.find(wanted, end)
    return found
