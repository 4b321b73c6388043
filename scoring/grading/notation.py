"""The ways a number is written, each read as an exact fraction."""

import re
from fractions import Fraction

from .cleaning import plain

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {w: 10 * n for n, w in enumerate(_TENS.split(), 2)}
_PARTS = {"half": 2, "halve": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7}
_PARTS |= {"eighth": 8, "ninth": 9, "tenth": 10, "twelfth": 12, "hundredth": 100, "thousandth": 1000}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "lakh": 10**5, "million": 10**6, "crore": 10**7}
_SCALES |= {"billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9, "万": 10**4, "亿": 10**8, "億": 10**8}
_MAX_EXPONENT = 400

CURRENCY = r"(?:(?:US|[ACR])?[$€£¥₹₩₽₺₪]|(?:USD|EUR|GBP|INR|Rs\.?)(?= ?\d))"
_DECIMAL = (
    r"(?:[1-9]\d{0,2}(?:(?:,\d{3}){1,30}|(?:,\d\d){1,9},\d{3}|(?: \d{3}){1,30}(?![/,]\d)|(?:['_]\d{3}){1,30})"
    r"(?!\d)(?:\.\d{1,400})?"
    r"|[1-9]\d{0,2}(?:(?:[. ]\d{3}){1,30},\d{1,2}|(?:\.\d{3}){2,30})(?!\d)"
    r"|(?:0,\d{1,30}|\d{1,30},\d{1,2})(?!\d|,\d)"
    r"|\d{1,400}(?:\.\d{1,400})?|\.\d{1,400})"
)
_WORD = "(?:{})".format("|".join(sorted(_WORDS, key=len, reverse=True)))
_SCALE = "(?:{})".format("|".join(_SCALES))
_PART = "(?:{})s?".format("|".join(_PARTS))
_SPELLED = (
    rf"(?:{_WORD}|(?:half )?an?(?= {_SCALE})|a(?= {_PART}\b(?! [a-z]))|half(?![ -][a-z]))"
    rf"(?:[ -](?:{_WORD}|{_SCALE}|{_PART}|point(?= {_WORD})|and (?:a|{_WORD})[ -]{_PART})\b"
    rf"|(?:(?<=hundred)|(?<=thousand)|(?<=illion))(?: and|,) {_WORD}\b){{0,30}}\b"
)
# A hyphen is a minus sign only where it does not join two things, as it does in 10-12 or COVID-19.
NUMBER = re.compile(
    rf"(?<![A-Za-z\d_.^])(?P<sign>(?<![)%])[-+](?: (?={CURRENCY}))?|(?:minus|negative) )?"
    rf"(?P<currency>{CURRENCY} ?(?P<inner_sign>-)?)?"
    rf"(?:(?:(?P<whole>\d{{1,30}})(?: and | |-)(?=\d{{1,3}}/\d))?(?P<top>{_DECIMAL})"
    rf"(?: ?/ ?(?P<bottom>-?{_DECIMAL})|e(?P<e>[-+]?\d{{1,9}})"
    r"| ?[x×*·] ?10\^[({]?(?P<ten>[-+]?\d{1,9})[)}]?|\^[({]?(?P<power>[-+]?\d{1,9})(?:[)}]|(?![./]\d)))?(?!\d)"
    rf"(?P<more> and (?:a|{_WORD})[ -]{_PART}\b| {_PART}\b(?! [a-z]))?"
    rf"(?P<scale>(?:[ -]?(?!dozens){_SCALE}s?\b){{1,3}}|(?-i:[kKMB]|[mb]n)\b(?!/)|(?(currency)m\b|(?!))| ?[万亿億])?"
    rf"|(?P<words>{_SPELLED}))"
    r"(?P<percent> ?(?:%|per ?cent\b))?",
    re.IGNORECASE | re.ASCII,
)


def parse_number(text: str) -> Fraction | None:
    """The value of a text that is one number and nothing else. A percent sign is a unit: `35%` is 35."""
    if len(text) > 1000:
        return None
    if text.isascii() and text.isdigit():
        return Fraction(int(text))
    found = NUMBER.fullmatch(plain(text).strip().removesuffix(".").rstrip(" °$€£¥"))
    return value_of(found) if found else None


def format_number(value: Fraction) -> str:
    """One spelling for each value: a decimal if it ends, else a fraction in lowest terms."""
    if value.denominator == 1:
        return str(value.numerator)
    places = value.denominator.bit_length()
    scaled, left = divmod(abs(value.numerator) * 10**places, value.denominator)
    if left:
        return str(value)
    whole, part = divmod(scaled, 10**places)
    return f"{'-' * (value < 0)}{whole}.{part:0{places}}".rstrip("0")


def value_of(found: re.Match[str]) -> Fraction | None:
    """The value of a match of NUMBER; None if it is undefined or too large to write out."""
    value = _spelled(found["words"]) if found["words"] else _figures(found)
    if value is None:
        return None
    negative = found["inner_sign"] or (found["sign"] or "+")[0] != "+"
    return -value if negative else value


def _figures(found: re.Match[str]) -> Fraction | None:
    value = _decimal(found["top"])
    if found["bottom"]:
        if not (bottom := _decimal(found["bottom"])):
            return None
        value = value / bottom + int(found["whole"] or 0)
    elif exponent := found["e"] or found["ten"]:
        if abs(int(exponent)) > _MAX_EXPONENT:
            return None
        value *= Fraction(10) ** int(exponent)
    elif found["power"]:
        power = int(found["power"])
        if abs(power) * len(found["top"]) > _MAX_EXPONENT or (not value and power <= 0):
            return None
        value **= power
    if more := found["more"]:
        words = more.lower().replace("-", " ").split()
        share = Fraction(1, _PARTS[words[-1].removesuffix("s")])
        value = value + _WORDS.get(words[1], 1) * share if len(words) > 1 else value * share
    for word in (found["scale"] or "").lower().replace("-", " ").split():
        value *= _SUFFIXES.get(word) or _SCALES.get(word.removesuffix("s"), 1)
    return value


def _decimal(text: str) -> Fraction:
    if text.isdigit():
        return Fraction(int(text))
    if re.search(r",\d\d?$|^-?0,", text) or text.count(".") > 1:
        text = text.replace(".", "").replace(",", ".")
    return Fraction(re.sub("[, '_]", "", text))


def _spelled(text: str) -> Fraction | None:
    words = re.findall("[a-z]+", text.lower())
    total = group = Fraction(0)
    place = None
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        if word == "point":
            place = Fraction(1)
        elif word in _WORDS and place:
            place /= 10 if _WORDS[word] < 10 or _WORDS.get(before, 0) >= 20 else 100
            group += _WORDS[word] * place * (10 if _WORDS.get(before, 0) >= 20 else 1)
        elif word in _WORDS:
            if before in _WORDS and not (_WORDS[before] >= 20 and _WORDS[word] < 10):
                return None  # "two three" is a list, and "nineteen ninety" may be a year or a price.
            group += _WORDS[word]
        elif word in _SCALES:
            group, place = (group or 1) * _SCALES[word], None
            if _SCALES[word] >= 1000:
                total, group = total + group, Fraction(0)
        elif parts := _PARTS.get(word.removesuffix("s")):
            if at >= 2 and words[at - 2] == "and":
                top = _WORDS.get(before, 0)
                group += Fraction(top or 1, parts) - top
            else:
                group = (group or Fraction(1)) / parts
    return Fraction(total + group)
