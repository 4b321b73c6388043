"""Read yes or no."""

import re

from ..cleaning import plain
from . import phrases
from .reader import Mention, Reader, Reading, Verdict, precedes

_YES = "yes true yep yeah affirmative sí oui ja sim да верно 是 是的 对 正确 はい 네 예 نعم हाँ"
_NO = "no false nope untrue non nein não нет неверно 否 不是 不 不对 错 错误 いいえ 아니요 아니오 لا नहीं"
_WORDS: dict[str, bool] = {word: words is _YES for words in (_YES, _NO) for word in words.split()}
# These are answers only when said of the claim or alone: "the correct sum" is no answer.
_JUDGEMENTS = {"correct": True, "valid": True, "plausible": True, "accurate": True}
_JUDGEMENTS |= {"incorrect": False, "invalid": False, "implausible": False, "inaccurate": False, "wrong": False}
_SHORT = {"y": True, "t": True, "1": True, "n": False, "f": False, "0": False}
_WORD = re.compile(rf"(?<![\w-])(?:{'|'.join(_WORDS | _JUDGEMENTS)})(?!\w|-\w)", re.IGNORECASE)
_STANDS_ALONE = re.compile(
    r"\s*(?:$|[^\w\s]|(?:because|since|as|and|or|but|if|it|it's|they|he|she|I|we|there|that|this|the|is|at|for|in"
    r"|though|rather|instead|given|indeed|statement|claim|according|based|now|here)\b)",
    re.IGNORECASE,
)
_OF_THE_CLAIM = re.compile(
    r"(?:^\W*(?:not )?|\b(?:statement|claim|sentence|argument|assertion|that|this|it)(?:'s| is| was)(?:n't"
    r"| not)?(?: \w+ly)? )$",
    re.IGNORECASE,
)
_SUPPOSED = re.compile(
    r"\b(?:if|whether|unless|suppose|assume|assuming|would be|were|necessarily|(?:not|isn't) always|partly|partially"
    r"|sometimes|half"
    r"|might be|may be|could be|neither|nor)\b[^,;:]*$",
    re.IGNORECASE,
)
_ECHO = re.compile(r".*?\b(?:yes|true)[\"']?(?: or |/)[\"']?(?:no|false)[\"']?(?:\)?:|[)\]])", re.IGNORECASE)
_CURT = re.compile(
    r"(?:I (?P<doubt>don't |do not )?(?:think|believe) so"
    r"|(?:absolutely|certainly|definitely|probably|of course|I think) (?P<denial>not)"
    r"|(?:absolutely|definitely)(?=\W*$))\s*(?:[.,!;]|$)",
    re.IGNORECASE,
)
_FIRST_IMPRESSION = re.compile(r"\b(?:at first|initially|in some|sometimes|on the surface)\b", re.IGNORECASE)


def parse_boolean(text: str) -> bool | None:
    """The value of a text that is one word for yes or no, and nothing else."""
    word = plain(text[:100]).strip(" \n.!\"'()[]⟦⟧").lower()
    return _WORDS.get(word, _SHORT.get(word))


class BooleanReader(Reader):
    """Reads `yes` or `no`."""

    condition = re.compile(r"[ ,()]+(?:if|when|otherwise|in|for|on|under)\b", re.IGNORECASE)

    def __init__(self, key: str) -> None:
        self.key = parse_boolean(key)

    def mentions(self, sentence: str) -> list[Mention]:
        found: list[Mention] = []
        echo = _ECHO.match(sentence)
        for match in _WORD.finditer(sentence, echo.end() if echo else 0):
            word = match[0].lower()
            mention = Mention(match.start(), match.end(), "")
            alone = _STANDS_ALONE.match(sentence, match.end()) or sentence.endswith(" or ", 0, match.start())
            if not alone or precedes(_SUPPOSED, sentence, mention):
                continue
            if word in _JUDGEMENTS and not precedes(_OF_THE_CLAIM, sentence, mention):
                continue
            value, start = _WORDS.get(word, _JUDGEMENTS.get(word)), match.start()
            denial = phrases.NEGATION_BEFORE.search(sentence, max(0, start - 40), start)
            if denial and word not in ("yes", "no") and not (found and denial[0].lower().startswith("rather")):
                value, start = not value, denial.start()
            found.append(Mention(start, match.end(), "yes" if value else "no"))
        return found

    def stated(self, sentence: str) -> Reading:
        if (value := parse_boolean(sentence)) is not None:
            return ("yes" if value else "no",)
        if curt := _CURT.match(sentence):
            return ("no" if curt.lastgroup else "yes",)
        return super().stated(sentence)

    def bare(self, sentence: str) -> Reading:
        return self.stated(sentence) if parse_boolean(sentence) is not None else super().bare(sentence)

    def opening(self, sentence: str) -> Reading:
        if _FIRST_IMPRESSION.search(sentence) or self.gives_up(sentence):
            return None
        turns = phrases.CONCLUSION.search(sentence) or re.search(r"(?i)\b(?:true|false) that\b", sentence)
        reading = self.stated(sentence)
        return self.concluded(sentence) if reading and turns else reading

    def is_rejection(self, value: str) -> bool:
        return value == "no"

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        return Verdict(forms[0], self.key is (forms[0] == "yes"))
