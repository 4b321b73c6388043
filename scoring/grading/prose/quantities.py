"""Find the quantities in a sentence, and compare them. A quantity is spelled `12`, `35 %` or `2.5 km`."""

import re
from fractions import Fraction

from ..notation import NUMBER, format_number, value_of
from .reader import Mention, precedes
from .units import UNITS, unit_at

# A number with one of these beside it is part of something larger: a sum, a range, a time, a root, a bound.
_PART_BEFORE = re.compile(
    r"(?:^\W*(?:over|under|above|below) |\d'|-\(|\||\d ?~ ?|mod |[\d)] ?[+×*÷/·] ?\(?|[\d)] [x-] \(?|\d[:,–-]"
    r"|[√±{] ?\(?"
    r"|(?:\\[a-z]+|sqrt|log|ln|sin|cos|tan|exp) ?\(?|[<>≤≥]=? ?"
    r"|\b(?:(?:more|less|fewer|greater|larger|smaller|higher|lower) than(?: or equal to)?"
    r"|(?:is|be|just|well|somewhere) (?:over|under|above|below)|between(?: \S+(?: \w+)? and)?|root of|(?:multiple"
    r"|factor) of|twice|half of"
    r"|plus|times|(?:divided|multiplied) by) "
    r"|(?:^\W*|(?:\b(?:is|are|was|were|be)|'s|:) )(?:at (?:least|most)|up to) )$",
    re.IGNORECASE,
)
_PART_AFTER = re.compile(
    r" ?[+×*÷·] ?[($\d\\a-z.-]| [x-] [($]*\d| - [a-z]\W*$|[/:,.–x'_-]\$?\d|\)*\^|\|| ?~ ?\d| times (?:as|the|that)\b"
    r"| ?(?:\\[a-z]|[π√±]|pi\b|sqrt)|(?-i:[abeinxyz])\b|\(\d|\+"
    r"|/[(a-z]\b| (?:squared|cubed|factorial|to the power|or (?:more|less|fewer|higher|lower|so many))\b"
    r"| (?:plus|minus|mod|(?:more|less|fewer) than|times|divided by|multiplied by) \$?\d",
    re.IGNORECASE,
)
_SCRIPT = re.compile(r"(?:[\^_][{(]?-?|[A-Za-z][/-]|\b(?:step|part|case|question|problem|page|equation) #?)$", re.I)
_COUNTS_ONE = re.compile(r"(?:^\W*|\b(?:is|has|have|be|only|just|exactly|leaves|needs|takes|gets|or|not) )$", re.I)


def quantities_in(sentence: str) -> list[Mention]:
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
        value = (
            None if match["percent"] and re.match(r" of \$?\d[\d,.]*(?:,|\.?$)", sentence[end:]) else value_of(match)
        )
        if value is None or _PART_AFTER.match(sentence, match.end()) or precedes(_PART_BEFORE, sentence, mention):
            found.append(mention)
            continue
        unit = unit or ("dollar" if "$" in (match["currency"] or "") else "")
        found.append(Mention(match.start(), end, f"{format_number(value)} {unit}".rstrip()))
    return found


def quantity(text: str) -> str | None:
    """The value and unit of a key such as `12`, `35%` or `88 km/h`; None if it is not one quantity."""
    text = text.strip().removesuffix(".")
    if text.isascii() and text.isdigit() and len(text) < 100:
        return str(int(text))
    found = quantities_in(text)
    if len(found) != 1 or found[0].start or not re.fullmatch(r"[^\d\\=]*(?:\^\{?\d\}?)?", text[found[0].end :]):
        return None
    return found[0].value or None


def is_quantity(form: str) -> bool:
    """Whether a form is a quantity and not a formula."""
    return bool(re.fullmatch(r"-?\d+(?:[./]\d+)?(?: [a-z%¢]+)?", form)) and form.partition(" ")[2] in ("", *UNITS)


def _split(form: str) -> tuple[Fraction, str]:
    number, _, unit = form.partition(" ")
    return Fraction(number), unit


def equal(one: str, other: str, tolerance: Fraction = Fraction(0)) -> bool:
    """Whether two quantities are the same. A unit counts only if both have one."""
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


def rounds_to(exact: str, rounded: str) -> bool:
    """Whether `rounded` is a fraction's decimal, cut to the places that it shows."""
    places = len(rounded.split()[0].partition(".")[2])
    return "/" in exact and places > 0 and equal(exact, rounded, Fraction(1, 2 * 10**places))


def compound(large: str, small: str) -> tuple[str, ...]:
    """2 hours 30 minutes as 2.5 hours and as 150 minutes; nothing if the two are not parts of one amount."""
    if " " not in large or " " not in small:
        return ()
    (many, unit), (few, small_unit) = _split(large), _split(small)
    ratio = UNITS[unit].size / UNITS[small_unit].size
    if UNITS[unit].dimension != UNITS[small_unit].dimension or few >= ratio:
        return ()
    return f"{format_number(many + few / ratio)} {unit}", f"{format_number(many * ratio + few)} {small_unit}"
