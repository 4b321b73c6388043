"""What reading one sentence has in common for numbers, choices and yes or no."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from . import phrases

# The forms in which one answer was given, such as ("1/3", "0.33"). None: the text holds no answer; look elsewhere.
Reading = tuple[str, ...] | None
# The text holds something in an answer's place that is not one answer. Looking elsewhere would grade the working.
VOID: tuple[str, ...] = ()

_LISTED = re.compile(r"[ )\]\"']*(?:,? ?(?:and|or|nor|to|through)(?: also)?|[,/&+–-]|and/or)[ (\[\"']*", re.IGNORECASE)
_DEFINITION = re.compile(r"The [^,;]+ (?:is|was) (?:the )?(?:[A-Z]|\w+\W*$)")
# An opening that only lists the candidates: "Between C and D, ...".
_FRAME = re.compile(r"(?i:between|among|of|out of|from) [^.;]*? (?:and|or) [^,;]+, |[^:]*, [A-Z],? or [A-Z]\)?: ")
# A clause that says this keeps its claim, whatever is conceded after it.
_STANDS = re.compile(
    r"(?<!not)(?<!n't) (?:is (?:the )?(?:correct|right|best|answer)|(?:fits|works|matches)(?: best)?$)"
)
_NEAR = 60


class Mention(NamedTuple):
    """A possible answer and where it stands in a sentence."""

    start: int
    end: int
    value: str


class Verdict(NamedTuple):
    """A reading held against the key."""

    answer: str
    correct: bool
    needs_judge: bool = False


class Reader(ABC):
    """Reads the answers of one item out of sentences."""

    # Working passes through many numbers on its way to the last; prose that names two options has chosen neither.
    last_wins = False
    # `A: 18` gives an answer, unless A can name an option.
    lettered = False
    # Two answers that are each followed by this are a hedge.
    condition = re.compile(r"(?: \w+)?[ ,()]+(?:if|when|otherwise|under)\b", re.IGNORECASE)

    @abstractmethod
    def mentions(self, sentence: str) -> list[Mention]:
        """Everything in `sentence` that could be an answer, in order."""

    @abstractmethod
    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        """Hold a reading against the key."""

    def agree(self, one: str, other: str) -> bool:
        """Whether two mentions give the same answer."""
        return one == other

    def stated(self, sentence: str) -> Reading:
        """The answer with which `sentence` opens, as it would after `Answer:`."""
        found = self.mentions(sentence)
        if not found or found[0].start > phrases.after_filler(sentence):
            return None
        if phrases.WRONG_AFTER.match(sentence, found[0].end) or self.hedged(sentence, found[0], found):
            return VOID
        return (found[0].value,)

    def concluded(self, sentence: str) -> Reading:
        """The one answer that a sentence of prose puts forward."""
        sentence = sentence[frame.end() :] if (frame := _FRAME.match(sentence)) else sentence
        found = self.asserted(sentence, self.mentions(sentence))
        if not found:
            return None
        start, end = claim_in(sentence)
        claimed = [mention for mention in found if start <= mention.start < end]
        # What comes before "so" or "only" is working, and may list the options that lose.
        settles = claimed and (phrases.CONCLUSION.search(sentence, 0, start) or sentence.startswith("only", start))
        if any(self.hedged(sentence, mention, found) for mention in (claimed if settles else found)[:8]):
            return VOID
        values = {mention.value for mention in claimed or found}
        return tuple(values) if len(values) == 1 else VOID

    def bare(self, sentence: str) -> Reading:
        """The answer, if `sentence` holds nothing else."""
        found = self.mentions(sentence)
        if found and not any(map(str.isalnum, sentence[: found[0].start] + sentence[found[0].end :])):
            return self.stated(sentence)
        return None

    def verbatim(self, line: str) -> Reading:
        """The answer, if `line` quotes a key or an option whole; its stops and question marks then mean nothing."""
        return None

    def opening(self, sentence: str) -> Reading:
        """The answer of a reply that gives it first and explains afterwards."""
        return self.bare(sentence)

    def defines(self, sentence: str) -> bool:
        """Whether `sentence` is worded as the answer to a question, which sets it above other remarks."""
        return bool(_DEFINITION.match(sentence))

    def is_rejection(self, value: str) -> bool:
        """Whether "that is wrong" after this answer repeats it and does not take it back."""
        return False

    def elaborates(self, sentence: str) -> bool:
        """Whether `sentence` only says more about an answer that came before it."""
        return False

    def unsettled(self, text: str) -> Reading:
        """What is left to say of prose in which no one answer was found."""
        return VOID

    def gives_up(self, sentence: str) -> bool:
        """Whether `sentence` declines to answer; "cannot be determined" may be an option, and then it does not."""
        cue = phrases.GIVING_UP.search(sentence)
        return bool(cue) and not any(m.start <= cue.start() < m.end for m in self.mentions(sentence))

    def denies(self, sentence: str, value: str) -> bool:
        """Whether `sentence` names `value` only to reject it."""
        return any(self.agree(m.value, value) and self.negated(sentence, m) for m in self.mentions(sentence))

    def negated(self, sentence: str, mention: Mention) -> bool:
        """Whether the words round a mention reject it."""
        before = any(precedes(cue, sentence, mention) for cue in (phrases.NEGATION_BEFORE, phrases.DOUBT_BEFORE))
        return before or bool(phrases.WRONG_AFTER.match(sentence, mention.end))

    def asserted(self, sentence: str, found: list[Mention]) -> list[Mention]:
        """The mentions that are not rejected, singly or as a list: "not A or B", "A and B are wrong"."""
        lists: list[list[Mention]] = []
        for mention in found:
            gap = sentence[lists[-1][-1].end : mention.start] if lists else ""
            # A lone comma may part two clauses: "not A, B".
            if lists and _LISTED.fullmatch(gap) and (gap != ", " or _LISTED.match(sentence, mention.end)):
                lists[-1].append(mention)
            else:
                lists.append([mention])
        return [m for listed in lists if not any(self.negated(sentence, one) for one in listed) for m in listed]

    def hedged(self, sentence: str, chosen: Mention, found: list[Mention]) -> bool:
        """Whether a different answer is offered beside `chosen`."""
        if len(found) == 1:
            return False
        explained = chosen.end + len(phrases.main_clause(sentence[chosen.end - 1 :]))
        last = chosen
        for other in self.asserted(sentence, [mention for mention in found if mention.start > chosen.start]):
            if self.agree(chosen.value, other.value):
                last = other
                continue
            gap = sentence[last.end : other.start]
            listed = other.start < explained and _LISTED.fullmatch(gap)
            listed = listed or (gap in (" ", "; ") and not sentence[other.end :].strip(" ."))
            if listed or phrases.ALTERNATIVE_AFTER.match(sentence, other.end):
                return True
            if self.condition.match(sentence, chosen.end) and self.condition.match(sentence, other.end):
                return True
            offer = phrases.ALTERNATIVE_BEFORE.search(gap[-_NEAR:])
            # A plain "or" inside the explanation belongs to the explanation.
            if offer and (other.start < explained or offer[0].strip().lower() != "or"):
                return True
        return False


def precedes(cue: re.Pattern[str], sentence: str, mention: Mention) -> bool:
    """Whether `cue`, which ends in `$`, comes right before a mention."""
    return bool(cue.search(sentence, max(0, mention.start - _NEAR), mention.start))


def claim_in(sentence: str) -> tuple[int, int]:
    """The bounds of what a sentence claims: after its last "so", and before its reasons."""
    start = max((cue.end() for cue in phrases.CONCLUSION.finditer(sentence)), default=0)
    if lead := re.match(r"(?:since|because|as|although|though|while|given)\b.*?, ", sentence[start:].lower()):
        start += lead.end()
    if contrast := re.match(r"(?i)[^,;]*(?:\bnot|n't) [^,;]+(?: but (?!also)|, (?=it(?:'s| is) ))", sentence[start:]):
        start += contrast.end()
    end = start + len(phrases.main_clause(sentence[start:]))
    if (turn := re.match(r", but\b|; ", sentence[end:])) and not _STANDS.search(sentence, start, end):
        return end + turn.end(), end + turn.end() + len(phrases.main_clause(sentence[end + turn.end() :]))
    return start, end
