"""Read a short text or a formula, and say when matching cannot settle it."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import SequenceMatcher

from .. import symbolic
from ..notation import format_number, parse_number
from . import phrases
from .reader import VOID, Mention, Reader, Reading, Verdict, claim_in

_SHORT = 4
_LONGEST_KEY = 2000
_ACCENT = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
# Only the marks of a sentence go. Symbols stay: C++ and C#, -5, 3.14, 3:30, A-, B♭, x/y, <=.
_PUNCTUATION = re.compile(
    r"(?<=[^\W\d])[.:]|[.:](?![\w./])(?<!\.\.)|!(?![\w=])|(?<=\w)-(?=[^\W\d])|(?<=[^\W\d])-(?=\d)|(?<!\S)-(?!\S)"
    r"|[,;?\"()–—¿¡•·✓✔✅✨\U0001f300-\U0001faff]"
)
_COPULA = re.compile(
    r"\b(?:(?:is|are|was|were|(?:would|must|should|will) be)(?: (?:called|named|known as))?|it's(?: called)?|that's"
    r"|(?:falls|lies|happened|occurred|took place)(?= [oi]n | at )|это|est|es|ist)"
    r"(?![\w'])(?<!^es)|: |是| — |=",
    re.IGNORECASE,
)
_PREPOSITION = re.compile(
    r"(?:\w+ )?\w+(?:ed|en|t|de|rn|nd|ng) (?:by|in|on|at|with|of|from) |(?:in|on|at|by) "
    r"|the (?:planet|element|river|colou?r|word|novel|play|(?:city|town|state|country|island) of) ",
    re.IGNORECASE,
)
_CIRCUMSTANCE = re.compile(r" (?:in \d{4}\W*$|(?:during|when|while|from) .*)")
_AGENT = re.compile(
    r"(.{1,60}?) (?:\w+ed|wrote|won|built|made|sang|led|drew|took|has|had) (?:the |it\b|first\W*$|[A-Z\"])"
    r"|(.{1,60}?) [a-z]+(?:s|ed) (?:the )?(?:[a-z]+est|most|first)\b"
    r"|((?:[A-Z]\w+ ){1,4})[a-z]+(?:s|ed) (?:the|an?|in|on|at|into|through) "
)
# What may stand before the words that end a sentence without being part of the name: a verb or a preposition.
_LEADS_IN = re.compile(
    r"\b(?:in|on|at|by|to|for|into|as|through|via|[a-z]+[^su\W]s|[a-z]+(?:ed|ate|ain)(?= (?:the |an? |[A-Z]))|produce"
    r"|release|absorb|emit|contain|[Uu]se|need|eat|speak|form|become|make|get|call (?:it|this|them)|wrote|won|built"
    r"|made|choose|say|thinking of) (?:the |an? )?"
)
# These set the last words against the answer: "Sydney is close to Canberra".
_RELATION = re.compile(
    r"\b(?:than|unlike|except|instead|rather|rul\w+ out|eliminat\w+|exclud\w+|reject\w*|consider\w*|includ\w+|besides"
    r"|(?:close|next|similar|compared|opposed|contrast|second) to|borders|beats?|defeat\w*|such as|between"
    r"|and (?:in|on|at|by|to))\b",
    re.IGNORECASE,
)
_GLOSS = re.compile(
    r" \(|(?<![а-я]) [–—-] |(?<! )—|, (?:the|an?|who|whose|(?:\w+ly )?not|it|its|located|known|ahead|followed|also"
    r"|of course|given|so|and (?:I|that|this|it)"
    r"|I (?:think|believe|guess)|in|on|at|near|\w+'s)\b|(?: and)? not | rather than | instead of |(?<=\") by "
)
_CHOICE_OFFERED = re.compile(r"\b(?:or|either|maybe|perhaps|possibly|could (?:also )?be|might be|или)\b|或", re.I)
_CONCEDED = re.compile(r"\b(?:though|although|but),? (?:possibly|maybe|perhaps|it (?:could|might|may) (?:\w+ )?be)\b")
_DENIAL = re.compile(
    r"\b(?:not|never|neither|nor|cannot|wrong|incorrect|mistake\w*|не)\b|^no \w|n't|不是", re.IGNORECASE
)
_HEARSAY = re.compile(
    r"\b(?:if|whether|doubt|(?:many|some|people|might|often) (?:\w+ )?(?:think|say|believe|assume|guess))", re.I
)
_MAY_OPEN_A_NAME = re.compile(r"\b(?:about|around|still|just|only|now|again) $", re.IGNORECASE)
# What comes before the bracket or the semicolon is not the whole answer: "iron (III) oxide", "Oslo; Bergen".
_TWO_PARTS = re.compile(r"^\w+ ?\(\w{1,4}\) ?[a-z]+\W*$|^[^;]+; \w+(?: \w+)?\W*$")
_FOLLOWS_ON = re.compile(r"(?:it|its|it's(?: called)?|he|his|she|her|they|their|this|that|these)\b", re.IGNORECASE)


def normalise(text: str) -> str:
    """One spelling for a text: no case, Latin accents, punctuation or leading article, and a number by its value."""
    if (number := parse_number(text)) is not None and not re.match(r"\s*0\d|\d+\.\d+\.|\d+[a-zA-Z]", text):
        return format_number(number)
    folded = _ACCENT.sub("", unicodedata.normalize("NFD", text.casefold()))
    folded = re.sub(r"(?<=\b[a-z])\. ?(?=[a-z]\b)|'|(?<=\d),(?=\d{3}\b)", "", folded).replace("&", " and ")
    folded = re.sub(r"^[\[<{]([^\[\]<>{}]*[^\W\d][^\[\]<>{}]*)[\]>}]\.?$", r"\1", folded.strip())
    folded = re.sub(" ?/ ?", "/", folded)
    words = _PUNCTUATION.sub(" ", unicodedata.normalize("NFC", folded)).split()
    if len(words) > 1 and words[0] in ("the", "a", "an") and len(words[1]) > 1:
        del words[0]
    if "," in text and words[-2:-1] == ["and"]:
        del words[-2]
    return " ".join(words) or text.strip()


class TextReader(Reader):
    """Reads words or a formula. A reading's first form is the answer proper, and any others are ways to take it."""

    def __init__(self, keys: Sequence[str], tolerance: float | None, offered: bool = False) -> None:
        self.offered = offered
        """The question names the key, so a sentence that merely ends with it has not chosen it."""
        self.formulas = [key.strip() for key in keys if symbolic.is_maths(key.strip())]
        self.keys = [normalise(key) for key in keys if key.strip() and key.strip() not in self.formulas]
        self.tolerance = tolerance or 0

    def mentions(self, sentence: str) -> list[Mention]:
        found: list[Mention] = []
        for key in self.keys:
            for match in re.finditer(rf"(?<!\w){re.escape(key)}(?!\w)", sentence, re.IGNORECASE):
                found.append(Mention(match.start(), match.end(), key))
        return sorted(found)

    def agree(self, one: str, other: str) -> bool:
        return normalise(one) == normalise(other)

    def gives_up(self, sentence: str) -> bool:
        return not self._is_key(sentence) and super().gives_up(sentence)

    def stated(self, sentence: str) -> Reading:
        if self._is_key(sentence):
            return (sentence,)
        if self.gives_up(sentence) or _CONCEDED.search(sentence):
            return VOID
        if self.formulas:
            return self._formula(sentence)
        # The key itself may open with a filler word or hold a comma or "or", so each cut is tried before the next.
        lead = phrases.after_filler(sentence)
        said = sentence[0 if _MAY_OPEN_A_NAME.search(sentence, 0, lead) else lead :]
        if _TWO_PARTS.search(said) and not self._is_key(said):
            return (said,)
        for cut in re.finditer(r"(?=[,;(—–]| (?:- |because|since|as ))|$", said):
            rest = said[cut.start() :]
            explains = not rest or phrases.EXPLANATION.match(rest.lstrip()) or _GLOSS.match(rest.replace("(", " (", 1))
            if explains and self._is_key(said[: cut.start()]):
                return VOID if _CHOICE_OFFERED.search(phrases.main_clause(rest)[:25]) else (said[: cut.start()],)
        clause = phrases.main_clause(said)
        if _CHOICE_OFFERED.search(clause):
            return VOID
        clause = _GLOSS.split(clause)[0]
        if re.match(r"(?i)not\b", clause):
            return self.stated(said.partition(" but ")[2]) if " but " in said else None
        if not any(map(str.isalnum, clause)):
            return None
        if _COPULA.search(clause) or _AGENT.match(clause) or self._ending(clause):
            return self.concluded(sentence) or (clause,)
        lead = _PREPOSITION.match(clause)
        return (clause, clause[lead.end() :], _CIRCUMSTANCE.sub("", clause[lead.end() :])) if lead else (clause,)

    def concluded(self, sentence: str) -> Reading:
        start, end = claim_in(sentence)
        claim = sentence[start:end].strip(" ,")
        if self.formulas:
            links = list(_COPULA.finditer(claim))
            return self._formula(claim[links[0].end() :]) if links and not _DENIAL.search(claim) else None
        link = _COPULA.search(_GLOSS.split(claim)[0]) or _COPULA.search(claim)
        if link is None:
            if ending := self._ending(claim):
                return ending
            agent = _AGENT.match(claim)
            if agent and not _is_doubted(claim):
                name = agent[agent.lastindex or 0]
                return VOID if _CHOICE_OFFERED.search(name) else (claim, name)
            return self.bare(claim) if start else None
        subject, predicate = claim[: link.start()], claim[link.end() :]
        if _HEARSAY.search(subject) or _DENIAL.search(subject + re.split("[,(]| and (?=not )", predicate)[0][:20]):
            return None
        if phrases.WRONG_AFTER.match(claim, link.start()):
            return None
        reasons = sentence[len(sentence[:end].rstrip(" ,")) :]
        reading = self.stated(predicate + reasons) if predicate.strip() else None
        # "Canberra is the capital" names its answer first; "Sydney is near Canberra" does not.
        if (
            " but not " not in sentence
            and reading
            and re.match(r" ?(?:the|what|who|where|correct|right|my)\b", predicate)
            and self._is_key(subject)
        ):
            return (subject,)
        return reading

    def bare(self, sentence: str) -> Reading:
        if self._is_key(sentence):
            return (sentence,)
        if self.formulas:
            return self._formula(sentence) if symbolic.is_maths(sentence) else None
        head = _GLOSS.split(phrases.main_clause(sentence))[0]
        short = len(head.split()) < _SHORT or self._is_key(head)
        if not short or sentence.endswith(":") or _COPULA.search(head) or _FOLLOWS_ON.match(head):
            return None
        if re.search(r"\b(?:do|does|did|could|would|will|has|have|had)$", head):
            return None
        return None if _DENIAL.search(head) or phrases.EXPLANATION.match(head) else self.stated(sentence)

    def verbatim(self, line: str) -> Reading:
        return (line,) if len(line) < _LONGEST_KEY and self._is_key(line) else None

    def elaborates(self, sentence: str) -> bool:
        return bool(_FOLLOWS_ON.match(sentence))

    def unsettled(self, text: str) -> Reading:
        return (text[-300:],)

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        forms = tuple(form.strip().removesuffix(".") or form for form in forms)
        for formula in self.formulas:
            if any(symbolic.equal(formula, form, self.tolerance) for form in forms) or self._is_key(forms[0]):
                return Verdict(formula.replace(" ", ""), True)
        if any(normalise(form) in self.keys for form in forms):
            return Verdict(self.keys[0], True)
        if self.formulas and (symbolic.is_maths(forms[0]) or parse_number(forms[0]) is not None):
            number = parse_number(forms[0])
            return Verdict(forms[0].replace(" ", "") if number is None else format_number(number), False)
        answer = normalise(forms[0])
        return Verdict(answer, False, not self.keys or not all(_plainly_differs(answer, key) for key in self.keys))

    def _ending(self, claim: str) -> Reading:
        """The key, if a plain statement ends with it: "Plants release oxygen"."""
        if self.offered or _is_doubted(claim) or _RELATION.search(claim) or _CHOICE_OFFERED.search(claim):
            return None
        tails = [claim[link.end() :] for link in _LEADS_IN.finditer(claim)]
        endings = (*tails, *(_CIRCUMSTANCE.sub("", tail) for tail in tails))
        return next(((ending,) for ending in endings if self._is_key(ending)), None)

    def _is_key(self, text: str) -> bool:
        bare = text.strip().removesuffix(".").replace(" ", "")
        return normalise(text) in self.keys or any(bare == formula.replace(" ", "") for formula in self.formulas)

    def _formula(self, sentence: str) -> Reading:
        # A bracket or a minus sign that opens a formula is part of it, so only words are skipped.
        lead = len(sentence[: phrases.after_filler(sentence)].rstrip("([{- "))
        clause = phrases.main_clause(sentence[lead:]).strip(" .,")
        if _CHOICE_OFFERED.search(clause):
            return VOID
        clause = re.sub(r"(?<=[\d})π])(?: [a-z]{4,})+$|, not .*| \([a-z]{4}[^()]*\)$", "", clause)
        if _DENIAL.search(clause) or not clause:
            return None
        if re.search(r"[a-zA-Z] (?:is|are|be) ", clause):
            return self.concluded(clause)
        sides = [side.strip() for side in re.split(r"(?<![<>])=", clause.partition("≈")[0])]
        equation = any("=" in formula for formula in self.formulas)
        return (clause,) if equation or not sides[-1] or "," in sides[len(sides) // 2 - 1] else (sides[-1],)


def _is_doubted(claim: str) -> bool:
    return bool(_DENIAL.search(claim) or _HEARSAY.search(claim))


def _plainly_differs(answer: str, key: str) -> bool:
    """Whether both are short, and share no word, initials or spelling that a judge might see as one answer."""
    given, wanted = answer.split(), key.split()
    if parse_number(answer) is not None and parse_number(key) is not None:
        return True
    if max(len(given), len(wanted)) > _SHORT or set(given) & set(wanted) or answer.isascii() != key.isascii():
        return False
    if answer == "".join(word[0] for word in wanted) or key == "".join(word[0] for word in given):
        return False
    return key not in answer and SequenceMatcher(None, answer, key).ratio() < 0.7
