"""Read the number that a sentence gives as its answer."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from .. import symbolic
from . import phrases
from .quantities import compound, equal, is_quantity, quantities_in, rounds_to
from .reader import VOID, Mention, Reader, Reading, Verdict, claim_in, precedes

_BACKGROUND = re.compile(
    r"\b(?:the|all|those|these|each|every|per|her|his|their|its|for|in|after|over|within|during|across|among|from|on"
    r"|at|into|by|out of|than|first|last|next|other|remaining|to (?!be|get|give|make)[a-z]+|(?:if|when) [a-z ]+"
    r"|(?:in|into|from) \d+ [a-z]+ of|with|without|against|[a-z]+ing|(?-i:after|before|once|until|despite) [a-z ]+"
    r"|along|through|under|behind|beside|towards?)(?: an?| just| only| another)? $",
    re.IGNORECASE,
)
_OPENING_PHRASE = re.compile(
    r"(?:\w+, )?(?:so )?(?:in|after|over|with|for|at|on|from|if|when|before|during|out of|\w+ing)\b.*?(?:, |$)", re.I
)
_RATE = re.compile(
    r"(?: \w+)? (?:each|apiece|per|more|less|fewer|of (?:them|which|whom)|(?:to|in|at|for) (?:an?|each))\b"
)
_PREDICATE = re.compile(
    r"(?:\b(?:is|are|was|were|be|gets?|gives?|yields?|results in|obtains?|leaves?|makes?"
    r"|(?<!after )(?<!before )(?<!while )(?<!by )(?<!without )(?:making|giving|leaving)"
    r"|totall?ing|equals?|totals?|costs?"
    r"|total of|comes to|(?:left|up|away|off|(?:leaves?|leaving|left)(?: \w+){1,2}|(?:end|finish)\w*) with)|'s|:)"
    r"(?: (?:us|about|exactly|only|just|approximately|now|still))? $",
    re.IGNORECASE,
)
_PARENTHESIS = re.compile(r"(?<=[^\s=+×*/-]) \([^()]*\)(?! ?[=+×*/-])")
_AND_ANOTHER = re.compile(r"(?: [^\W\d]+){0,2},? (?:and|&|to) ")
_NO_NUMBER = re.compile(r"(?:unknown|undefined|none|n/a|impossible|indeterminate|no (?:solution|answer))\b", re.I)
_SEVERAL_SOLUTIONS = re.compile(
    r"(?:^\W*[a-z] ?= ?[-\d./]+(?:,| and)|= ?[-\d./]+,? or) [a-z] ?= ?[-\d./]+(?: ?[^\s=+×*/-]|$)"
)
_DENIED = re.compile(r"(?:\b(?:not|none|never|unable|without)\b|n't)(?:(?! but )[^,;:])*$", re.IGNORECASE)
_AS_A_SHARE = re.compile(
    r"[^%]* (?:of|from|in) [^%]*, (?:or|which is|that is|i\.e\.|an? \w+ of),? ([\d.]+ ?(?:%|percent))\W*"
)
_DETERMINED = re.compile(r"\b(?:the|these|those|your) $", re.IGNORECASE)
_FORMULA = re.compile(r"(?:\\[a-zA-Z]+|sqrt|pi\b|log|ln|[a-zA-Zπ](?![a-zA-Z])|[^\w,;]|[\d_])+")
_EXACT_VALUE = re.compile(r"\\[a-z]|[π√]|sqrt|pi\b|\^")


class NumberReader(Reader):
    """Reads a number, with its unit if that is a known one: `35 %`, `5 km`."""

    last_wins = True

    def __init__(self, keys: Sequence[str], tolerance: float | None) -> None:
        self.keys = keys
        self.tolerance = Fraction(str(tolerance or 0))

    def mentions(self, sentence: str) -> list[Mention]:
        return quantities_in(sentence)

    def agree(self, one: str, other: str) -> bool:
        if not one or not other or not is_quantity(one) or not is_quantity(other):
            return one == other
        return equal(one, other) or rounds_to(one, other) or rounds_to(other, one)

    def stated(self, sentence: str) -> Reading:
        if sentence.isascii() and sentence.isdigit() and len(sentence) < 100:
            return (str(int(sentence)),)
        found = quantities_in(sentence)
        lead = phrases.after_filler(sentence)
        clause = _blank_parentheses(phrases.main_clause(sentence))
        if _NO_NUMBER.match(sentence, lead) or _SEVERAL_SOLUTIONS.search(clause):
            return VOID
        if re.search("[=≈]", clause[lead:]):
            chosen = _result(clause, found)
            lead = clause.replace("≈", "=").rindex("=") + 1
            lead += phrases.after_filler(clause[lead:])
        else:
            chosen = found[0] if found and found[0].start <= lead else None
        if chosen and chosen.value:
            return self._forms(sentence, chosen, found)
        formula = _FORMULA.match(clause, lead)
        if formula and _EXACT_VALUE.search(formula[0]) and not re.search(r"\bor\b", sentence):
            return (formula[0].strip(" .").replace(" ", "") if "\\" not in formula[0] else formula[0].strip(" ."),)
        return VOID if chosen else None

    def concluded(self, sentence: str) -> Reading:
        if share := _AS_A_SHARE.fullmatch(sentence):
            return self.stated(share[1])
        everything = quantities_in(sentence)
        found = self.asserted(sentence, everything)
        if not found:
            return VOID if everything else None
        start, end = claim_in(sentence)
        if _SEVERAL_SOLUTIONS.search(sentence[start:]):
            return VOID
        # A sum after "because" backs the claim; after any other link, it carries the working on.
        backs = sentence.startswith(("because", "since", "as ", ", as "), end) and not sentence.endswith("and ", 0, end)
        backs = backs and found[0].start < end
        if not backs and re.search(r"=|(?:^, after .*, is|rounds? \w* ?to) ", sentence[end:]):
            end = len(sentence)
        blanked = _blank_parentheses(sentence)
        outside = [m for m in found if blanked[m.start] != " " and m.start < end]
        claimed = [m for m in outside if start <= m.start] or outside
        if not claimed:
            return None
        if "=" in blanked[claimed[0].start : claimed[-1].end] or blanked[: claimed[0].start].rstrip().endswith("="):
            chosen = _result(blanked[: max(end, claimed[-1].end)], claimed)
            return self._forms(sentence, chosen, found) if chosen else VOID
        put_forward = [m for m in outside if _is_predicate(sentence, m)] or outside
        if any(m.value and self.hedged(sentence, m, found) for m in put_forward[:8]):
            return VOID
        claimed = [m for m in claimed if _is_predicate(sentence, m) or not _is_incidental(sentence, m)]
        figures = [m for m in claimed if re.search(r"\d", sentence[m.start : m.end])]
        foreground = [m for m in claimed if _is_predicate(sentence, m) or not _is_background(sentence, m)]
        if not figures and not foreground:
            return None
        kept = [m for m in figures if m in foreground] or foreground or [_nearest_the_verb(sentence, figures)]
        predicates = [m for m in kept if _is_predicate(sentence, m)]
        chosen = (predicates or kept)[-1]
        for one, other in pairwise(kept):
            if other == chosen and not predicates and self._forms(sentence, one, found) != (one.value,):
                chosen = one
        return self._forms(sentence, chosen, found)

    def bare(self, sentence: str) -> Reading:
        found = quantities_in(sentence)
        if len(found) != 1 or any(map(str.isalnum, sentence[: found[0].start])):
            return None
        rest = sentence[found[0].end :]
        return self.stated(sentence) if len(rest.split()) <= 1 and not rest.endswith(":") else None

    def hedged(self, sentence: str, chosen: Mention, found: list[Mention]) -> bool:
        return super().hedged(sentence, chosen, [m for m in found if not compound(chosen.value, m.value)])

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        if not is_quantity(forms[0]):
            for key in self.keys:
                if symbolic.equal(key.split()[0], forms[0], float(self.tolerance)):
                    return Verdict(key.split()[0], True)
            return Verdict(forms[0].replace(" ", ""), False)
        if any(equal(form, key) for form in forms for key in self.keys):
            return Verdict(self.keys[0].split()[0], True)
        close = bool(self.tolerance) and any(equal(form, key, self.tolerance) for form in forms for key in self.keys)
        return Verdict(forms[0].split()[0], close)

    def _forms(self, sentence: str, chosen: Mention, found: list[Mention]) -> Reading:
        """`chosen` with its restatements, or VOID if it is not put forward alone."""
        if not chosen.value or phrases.WRONG_AFTER.match(sentence, chosen.end):
            return VOID
        following = next((m for m in found if m.start > chosen.start), None)
        if following and sentence[chosen.end : following.start] in (" ", ", ", " and "):
            if total := compound(chosen.value, following.value):
                return total
            if sentence[chosen.end : following.start] == " " and sentence[following.start].isdigit():
                return VOID
        if self.hedged(sentence, chosen, found):
            return VOID
        if following and _AND_ANOTHER.fullmatch(sentence, chosen.end, following.start):
            return VOID
        return (chosen.value, *(m.value for m in found if m != chosen and self.agree(chosen.value, m.value)))


def _is_predicate(sentence: str, mention: Mention) -> bool:
    return precedes(_PREDICATE, sentence, mention) or sentence.startswith(" is the ", mention.end)


def _is_background(sentence: str, mention: Mention) -> bool:
    return precedes(_BACKGROUND, sentence, mention) or bool(
        sentence.endswith(", ", 0, mention.start) and _RATE.match(sentence, mention.end)
    )


def _nearest_the_verb(sentence: str, figures: list[Mention]) -> Mention:
    """Of numbers that all follow a preposition, the first past any opening phrase: "sold for 80 after 2 years"."""
    opening = _OPENING_PHRASE.match(sentence)
    return next((m for m in figures if not opening or m.start >= opening.end()), figures[-1])


def _is_incidental(sentence: str, mention: Mention) -> bool:
    """Whether a number is only referred to: "the 3 pens", "it does not say how 20 were sold"."""
    return precedes(_DETERMINED, sentence, mention) or precedes(_DENIED, sentence, mention)


def _blank_parentheses(sentence: str) -> str:
    return _PARENTHESIS.sub(lambda aside: " " * len(aside[0]), sentence)


def _result(clause: str, found: list[Mention]) -> Mention | None:
    """The number that an equation arrives at: after its last equals sign, or alone on the left as in 96 = 8 x 12."""
    found = [m for m in found if m.start < len(clause) and clause[m.start] != " "]
    sign = clause.replace("≈", "=").rfind("=")
    right = next((m for m in found if m.start > sign), None)
    if right and not right.value and found[0].value and re.match(r"(?: \w+)? ?=", clause[found[0].end :]):
        return found[0]
    return right
