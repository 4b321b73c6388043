"""The second tier: whether an answer has the key's value, as a literal, a date, a quantity or a formula.

Each comparison gives True, False, or None where it does not apply or cannot tell.
"""

import ast
import json
import math
import re
import unicodedata
import warnings
from datetime import date, datetime
from functools import cache, lru_cache
from typing import Any

from . import symbolic

NO_LITERAL = object()
_LONGEST = 20_000
_TOKEN = re.compile(r"""'[^'\n]*'|"[^"\n]*"|\w+|\S""")
_TYPOGRAPHY = str.maketrans({"−": "-", "‘": "'", "’": "'", "“": '"', "”": '"', "\u200b": ""})
_SYMBOLS = re.compile(r"[\[\]{}<>=|\\^~*_@`]|\w\((?!s\))|^\.|^--?[a-zA-Z]|^!|^[\W_]+$")
_VERSION = re.compile(
    r"\bversions?\b|\b(?:which|what) (?:\w+ )?(?:release|section|clause|chapter|verse)\b", re.IGNORECASE
)
_CASE_ASKED = re.compile(
    r"upper.?case|lower.?case|capitali[sz]|capital letters|\.(?:upper|lower|title|swapcase)\(", re.I
)
_CASED_WORD = re.compile(r"[A-Z][A-Za-z]|\S*(?:[a-z][A-Z]|[A-Z][a-z]?\d)\S*")
_MONTH = re.compile(r"\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b", re.IGNORECASE)
_FIGURE_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}")
_UNIT = r"[A-Za-zµμΩ°]{1,20}(?:\^-?\d|[²³])?"
_QUANTITY = re.compile(
    rf"(-?\d[\d,]{{0,30}}(?:\.\d{{1,30}})?(?:e-?\d\d?)?) ?({_UNIT}(?:(?: per |[ /·*]){_UNIT}){{0,3}})"
)


def parse_literal(text: str) -> Any:
    """The value of a Python or JSON literal, or NO_LITERAL."""
    for read in (ast.literal_eval, json.loads) if len(text) < _LONGEST else ():
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return read(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return NO_LITERAL


def is_literal(key: str) -> bool:
    """Whether a key is a quoted string, a list, a tuple, a set or a mapping."""
    return key[:1] in ("'", '"', "[", "(", "{") and parse_literal(key) is not NO_LITERAL


def same_literal(key: str, answer: str) -> bool | None:
    wanted, given = parse_literal(key), parse_literal(answer)
    if given is NO_LITERAL:
        given = parse_literal(answer.removesuffix("."))
    return None if NO_LITERAL in (wanted, given) else wanted == given


def is_exact(key: str, question: str = "") -> bool:
    """Whether a key's symbols carry its meaning, as in code, a path or a version number."""
    return bool(_SYMBOLS.search(key)) or is_version(key, question)


def is_version(key: str, question: str) -> bool:
    return bool(re.fullmatch(r"\d+\.\d+", key) and _VERSION.search(question) and "how " not in question.lower())


def same_symbols(key: str, answer: str, *, match_case: bool = True) -> bool:
    """Equal but for spacing, and for a full stop, a semicolon or quotes round the answer."""

    def tokens(text: str) -> list[str]:
        text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
        return _TOKEN.findall(text if match_case else text.casefold())

    forms = {answer}
    if key.strip("."):  # Otherwise the stop may be the answer.
        forms |= {answer.removesuffix("."), answer.removesuffix(";")}
    forms |= {form[1:-1] for form in forms if len(form) > 2 and form[0] == form[-1] and form[0] in "'\""}
    return any(tokens(form) == tokens(key) for form in forms)


def case_counts(key: str, question: str) -> bool:
    """As in `Co` and `CO`, `NaCl` and `getName`, or where the question is about case."""
    return bool(_CASED_WORD.fullmatch(key) or _CASE_ASKED.search(question))


def is_date(text: str) -> bool:
    spelt = _MONTH.search(text) and re.search(r"\b\d{4}\b", text) and re.search(r"(?<!\d)\d\d?(?!\d)", text)
    return len(text) < 40 and bool(spelt or _FIGURE_DATE.fullmatch(text))


def same_date(key: str, answer: str) -> bool | None:
    """None if either could be two days, as 03/04/2020 could."""
    answer = answer.removesuffix(".")
    if not (is_date(key) and is_date(answer)):
        return None
    wanted, given = _days(key), _days(answer)
    return wanted == given if len(wanted) == len(given) == 1 else None


def _days(text: str) -> set[date]:
    from dateutil import parser

    orders = (False,) if re.match(r"\d{4}", text) else (False, True)
    try:
        # Two defaults, so that a part which the text leaves out gives two days.
        defaults = (datetime(2000, 1, 1), datetime(2001, 3, 3))
        return {parser.parse(text, default=day, dayfirst=first).date() for first in orders for day in defaults}
    except (ValueError, OverflowError):
        return set()


def is_quantity(text: str) -> bool:
    """A number and what may be a unit. `2n` and `3x` are formulas."""
    return bool(_QUANTITY.fullmatch(text)) and not re.fullmatch(r"-?\d+[a-z]", text)


@lru_cache(maxsize=4096)
def same_quantity(key: str, answer: str, tolerance: float = 0) -> bool | None:
    """For two numbers with units that Pint knows."""
    answer = answer.removesuffix(".")
    if not (is_quantity(key) and is_quantity(answer)):
        return None
    (target, wanted), (value, unit) = (_QUANTITY.findall(text)[0] for text in (key, answer))
    if wanted == unit or re.search(r",(?!\d{3}(?!\d))", f"{target} {value}"):
        return None
    registry = _units()
    try:
        given, goal = registry.Quantity(float(value.replace(",", "")), unit), registry.Unit(wanted)
        if not given.is_compatible_with(goal):
            return None  # "5 pounds" may be money, and "20 C" a temperature.
        size = given.to(goal).magnitude
    except Exception:  # Pint raises errors of many classes for words that are no unit.
        return None
    return math.isclose(size, float(target.replace(",", "")), rel_tol=1e-9, abs_tol=tolerance)


@cache
def _units() -> Any:
    import pint

    return pint.UnitRegistry()


def _is_without_unit(key: str, answer: str, question: str) -> bool:
    """As `5` is for `5 days` where the question asks for days, and `15` for `15th`."""
    found = re.fullmatch(rf"{re.escape(answer.removesuffix('.'))}(?:st|nd|rd|th|(?:st|nd|rd|th)? ([A-Za-z]+))", key)
    if not (found and re.fullmatch(r"-?\d[\d.,]*", answer)):
        return False
    asked = rf"\b(?:how many|which|what|number of|in) {(found[1] or '').removesuffix('s')}s?\b"
    return not found[1] or bool(re.search(asked, question, re.IGNORECASE))


def same_value(key: str, answer: str, question: str, tolerance: float = 0) -> bool | None:
    """By the first library that applies."""
    for verdict in (same_date(key, answer), same_quantity(key, answer, tolerance)):
        if verdict is not None:
            return verdict
    if _is_without_unit(key, answer, question):
        return True
    if symbolic.is_formula(key, question):
        return symbolic.compare(key, answer, tolerance, question)
    if re.fullmatch(r"-?[\d./]+(?: ?\\?%)?", key) and symbolic.is_exact_value(answer) and symbolic.available():
        return symbolic.compare(key, answer, tolerance, question) or None
    return None


def libraries_for(key: str, question: str) -> set[str]:
    """The packages that comparing with this key needs."""
    needs = {
        "math-verify": symbolic.is_formula(key, question),
        "pint": is_quantity(key),
        "python-dateutil": is_date(key),
    }
    return {name for name, needed in needs.items() if needed}
