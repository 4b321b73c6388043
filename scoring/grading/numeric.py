"""Read the number that a sentence gives as its answer."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from . import phrases, symbolic
from .notation import NUMBER, format_number, value_of
from .reader import VOID, Mention, Reader, Reading, Verdict, claim_in, precedes
from .units import UNITS, unit_at

# A number with one of these beside it is part of something larger: a sum, a range, a time, a root, a bound.
_PART_BEFORE = re.compile(
    r"(?:[\d)] ?[+×*÷/·] ?\(?|[\d)] [x-] \(?|\d[:,–-]|[√±{]\(?|(?:\\[a-z]+|sqrt|log|ln|sin|cos|tan|exp) ?\(?|[<>≤≥]=? ?"
    r"|\b(?:(?:more|less|fewer|greater|larger|smaller|higher|lower) than(?: or equal to)?|at (?:least|most)|up to"
    r"|(?:is|be|just|well|somewhere) (?:over|under|above|below)|between|root of|(?:multiple|factor) of|twice|half of"
    r"|plus|times|(?:divided|multiplied) by) )$",
    re.IGNORECASE,
)
_PART_AFTER = re.compile(
    r" ?[+×*÷·] ?[($\d\\a-z.-]| [x-] [($]*\d|[/:,.–x-]\$?\d|\^| ?(?:\\[a-z]|[π√±]|pi\b|sqrt)|(?-i:[abeinxyz])\b|\(\d|\+"
    r"|/[(a-z]\b| (?:squared|cubed|factorial|to the power|or (?:more|less|fewer|higher|lower|so many))\b"
    r"| (?:plus|minus|times|divided by|multiplied by) \$?\d",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"(?:[\^_][{(]?-?|[A-Za-z]-|\b(?:step|part|case|question|problem|page|equation) #?)$", re.I)
_BACKGROUND = re.compile(
    r"\b(?:the|all|those|these|each|every|per|her|his|their|its|for|in|after|over|within|during|across|among|from|on"
    r"|at|into|by|out of|than|first|last|next|other|remaining) $",
    re.IGNORECASE,
)
_PREDICATE = re.compile(
    r"(?:\b(?:is|are|was|were|be|gets?|gives?|leaves?|makes?|equals?|totals?|costs?|total of|comes to|left with)|'s|:)"
    r"(?: (?:us|about|exactly|only|just|approximately|now|still))? $",
    re.IGNORECASE,
)
_COUNTS_ONE = re.compile(r"(?:^\W*|\b(?:is|has|have|be|only|just|exactly|leaves|needs|takes|gets|or|not) )$", re.I)
_PARENTHESIS = re.compile(r"(?<=[^\s=+×*/-]) \([^()]*\)(?! ?[=+×*/-])")
_AND_ANOTHER = re.compile(r"(?: [^\W\d]+){0,2},? (?:and|&|to) ")
_FORMULA = re.compile(r"(?:\\[a-zA-Z]+|sqrt|pi\b|log|ln|[a-zA-Zπ](?![a-zA-Z])|[^\w,;]|[\d_])+")
_EXACT_VALUE = re.compile(r"\\[a-z]|[π√]|sqrt|pi\b|\^")


def quantity(text: str) -> str | None:
    """The value and unit of a key such as `12`, `35%` or `88 km/h`; None if it is not one quantity."""
    text = text.strip().removesuffix(".")
    found = _mentions(text)
    if len(found) != 1 or found[0].start or not re.fullmatch(r"[^\d\\=]*(?:\^\{?\d\}?)?", text[found[0].end :]):
        return None
    return found[0].value or None


class NumberReader(Reader):
    """Reads a number, with its unit if that is a known one: `35 %`, `5 km`."""

    last_wins = True

    def __init__(self, keys: Sequence[str], tolerance: float | None) -> None:
        self.keys = keys
        self.tolerance = Fraction(str(tolerance or 0))

    def mentions(self, sentence: str) -> list[Mention]:
        return _mentions(sentence)

    def agree(self, one: str, other: str) -> bool:
        if not one or not other or not _is_quantity(one) or not _is_quantity(other):
            return one == other
        return _equal(one, other, Fraction(0)) or _rounds_to(one, other) or _rounds_to(other, one)

    def stated(self, sentence: str) -> Reading:
        if sentence.isascii() and sentence.isdigit() and len(sentence) < 100:
            return (str(int(sentence)),)
        found = _mentions(sentence)
        lead = phrases.after_filler(sentence)
        clause = _blank_parentheses(phrases.main_clause(sentence))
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
        everything = _mentions(sentence)
        found = self.asserted(sentence, everything)
        if not found:
            return VOID if everything else None
        start, end = claim_in(sentence)
        if sentence[end : end + 7].lower().startswith((", which", ", with", ", after")) and "=" in sentence[end:]:
            end = len(sentence)
        blanked = _blank_parentheses(sentence)
        outside = [m for m in found if blanked[m.start] != " "] or found
        claimed = [m for m in outside if start <= m.start < end] or outside
        if "=" in blanked[claimed[0].start : claimed[-1].end] or blanked[: claimed[0].start].rstrip().endswith("="):
            chosen = _result(blanked[: max(end, claimed[-1].end)], claimed)
            return self._forms(sentence, chosen, found) if chosen else VOID
        if any(m.value and self.hedged(sentence, m, found) for m in claimed[:8]):
            return VOID
        figures = [m for m in claimed if re.search(r"\d", sentence[m.start : m.end])]
        foreground = [m for m in claimed if not precedes(_BACKGROUND, sentence, m)]
        if not figures and not foreground:
            return None
        kept = [m for m in figures if m in foreground] or foreground or figures
        predicates = [m for m in kept if precedes(_PREDICATE, sentence, m)]
        chosen = (predicates or kept)[-1]
        for one, other in pairwise(kept):
            if other == chosen and not predicates and self._forms(sentence, one, found) != (one.value,):
                chosen = one
        return self._forms(sentence, chosen, found)

    def bare(self, sentence: str) -> Reading:
        found = _mentions(sentence)
        if len(found) != 1 or any(map(str.isalnum, sentence[: found[0].start])):
            return None
        rest = sentence[found[0].end :]
        return self.stated(sentence) if len(rest.split()) <= 1 and not rest.endswith(":") else None

    def verdict(self, forms: tuple[str, ...]) -> Verdict:
        if not _is_quantity(forms[0]):
            for key in self.keys:
                if symbolic.equal(key.split()[0], forms[0], float(self.tolerance)):
                    return Verdict(key.split()[0], True)
            return Verdict(forms[0].replace(" ", ""), False)
        if any(_equal(form, key, Fraction(0)) for form in forms for key in self.keys):
            return Verdict(self.keys[0].split()[0], True)
        close = bool(self.tolerance) and any(_equal(form, key, self.tolerance) for form in forms for key in self.keys)
        return Verdict(forms[0].split()[0], close)

    def _forms(self, sentence: str, chosen: Mention, found: list[Mention]) -> Reading:
        """`chosen` with its restatements, or VOID if it is not put forward alone."""
        if not chosen.value or phrases.WRONG_AFTER.match(sentence, chosen.end):
            return VOID
        following = next((m for m in found if m.start > chosen.start), None)
        if following and sentence[chosen.end : following.start] in (" ", ", ", " and "):
            if total := _compound(chosen.value, following.value):
                return total
            if sentence[chosen.end : following.start] == " ":
                return VOID
        if self.hedged(sentence, chosen, found):
            return VOID
        if following and _AND_ANOTHER.fullmatch(sentence, chosen.end, following.start):
            return VOID
        return (chosen.value, *(m.value for m in found if m != chosen and self.agree(chosen.value, m.value)))


def _mentions(sentence: str) -> list[Mention]:
    """Each number in a sentence. One that is only part of a larger whole has an empty value."""
    found: list[Mention] = []
    for match in NUMBER.finditer(sentence):
        unit, end = ("%", match.end()) if match["percent"] else unit_at(sentence, match.end())
        mention = Mention(match.start(), end, "")
        if precedes(_SCRIPT, sentence, mention):
            continue
        if match[0].lower() == "one" and (
            not precedes(_COUNTS_ONE, sentence, mention) or re.match(r" (?:of|can|might|could|way)\b", sentence[end:])
        ):
            continue
        value = value_of(match)
        if value is None or _PART_AFTER.match(sentence, match.end()) or precedes(_PART_BEFORE, sentence, mention):
            found.append(mention)
            continue
        unit = unit or ("dollar" if "$" in (match["currency"] or "") else "")
        found.append(Mention(match.start(), end, f"{format_number(value)} {unit}".rstrip()))
    return found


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


def _is_quantity(form: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(?:[./]\d+)?(?: [a-z%¢]+)?", form)) and form.partition(" ")[2] in ("", *UNITS)


def _split(form: str) -> tuple[Fraction, str]:
    number, _, unit = form.partition(" ")
    return Fraction(number), unit


def _equal(one: str, other: str, tolerance: Fraction) -> bool:
    if one == other:
        return True
    (value, unit), (target, target_unit) = _split(one), _split(other)
    if unit and target_unit:
        mine, theirs = UNITS[unit], UNITS[target_unit]
        return mine.dimension == theirs.dimension and abs(value * mine.size / theirs.size - target) <= tolerance
    # The percent sign is a unit, so 35% is 35; but it is also the share 0.35.
    if unit == "%" and 0 < target < 1 <= value:
        value /= 100
    elif target_unit == "%" and 0 < value < 1 <= target:
        value *= 100
    return abs(value - target) <= tolerance


def _rounds_to(exact: str, rounded: str) -> bool:
    """Whether `rounded` is a fraction's decimal, cut to the places that it shows."""
    places = len(rounded.split()[0].partition(".")[2])
    return "/" in exact and places > 0 and _equal(exact, rounded, Fraction(1, 2 * 10**places))


def _compound(large: str, small: str) -> tuple[str, ...]:
    """2 hours 30 minutes as 2.5 hours and as 150 minutes; nothing if the two are not parts of one amount."""
    if " " not in large or " " not in small:
        return ()
    (many, unit), (few, small_unit) = _split(large), _split(small)
    ratio = UNITS[unit].size / UNITS[small_unit].size
    if UNITS[unit].dimension != UNITS[small_unit].dimension or few >= ratio:
        return ()
    return f"{format_number(many + few / ratio)} {unit}", f"{format_number(many * ratio + few)} {small_unit}"
