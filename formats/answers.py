"""Keys that are not choices: finding them in worked solutions, telling their kind and writing them plainly."""

import re
import unicodedata
from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from ..kinds import behaviour
from ..schemas.errors import InputError
from ..schemas.kinds import KINDS
from ..scoring.grading import format_number, parse_number
from .tables import RowError

_FINAL_LINE = re.compile(r"(?:####|A:|(?:final )?answer:|the (?:final )?answer is:?)\s*(\S.*)", re.IGNORECASE)
_PLAIN = re.compile(r"-?[1-9][0-9]*|0")
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}(?:,[0-9]{3})+")
_ROUNDED = re.compile(r"-?[0-9]{1,4}\.[0-9]{12,17}")
_FRACTION = re.compile(r"-?[0-9]+/[0-9]+")
_FIGURES = re.compile(r"[-+−]?[$€£¥₹]? ?-?[\d.,' ]*\d\.?(?:[eE][-+]?\d+|/\d+)? ?[%$€£]?")
_POINT = re.compile(r"(?:[1-9]\d{0,2}(?:(?:,\d\d)+,\d{3}|(?:,\d{3})+|(?:[ ']\d{3})+)|\d*)(?:\.\d*)?")
_COMMA = re.compile(r"(?:[1-9]\d{0,2}(?:[. ']\d{3})+|\d*)(?:,\d+)?")
_DIGITS = re.compile(r"[.,]?\d(?:[\d.,' ]*\d)?")
_NO_VALUE = re.compile(r"#(?:N/A|[A-Z/0]+[!?])|Err:\d+")
_NO_NUMBER = re.compile(r"n/?a|nan|null|[-+]?inf(?:inity)?|tbd|todo|[-–—?]+", re.IGNORECASE)
_ACCOUNTANTS = re.compile(r"\([$€£]?\d+(?:,\d{3}(?=[,.]))*(?:\.\d+)?\)|[\d.,]+-")


def final_answer(solution: str) -> str | None:
    """The answer that a worked solution ends with: after `####` or a like label, or in its last box."""
    working, _, last = solution.rpartition("\n")
    if "####" in last:
        return last.rpartition("####")[2].strip() or None
    start = solution.rfind("\\boxed{")
    if start >= 0:
        depth = 0
        for brace in re.finditer(r"\\.|[{}]", solution[start:]):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if brace[0] == "}" and not depth:
                return solution[start + len("\\boxed{") : start + brace.start()].strip() or None
    found = _FINAL_LINE.fullmatch(last.strip()) if working else None
    return found[1] if found else None


def _folded(key: str) -> str:
    # Full-width forms and odd spaces only: NFKC would also turn 2² into 22.
    return key if key.isascii() else re.sub(r"[\uff01-\uff5e\s]", lambda c: unicodedata.normalize("NFKC", c[0]), key)


def decimal_mark(keys: Sequence[tuple[str, str]], delimiter: str | None, notes: list[str]) -> str:
    """The decimal mark of a file, from the places and keys that may be numbers."""
    only: dict[str, tuple[str, str]] = {}
    figures = [(place, _folded(key)) for place, key in keys if _FIGURES.fullmatch(_folded(key))]
    for place, key in figures:
        digits = found[0] if (found := _DIGITS.search(key)) else ""
        if "," in digits or "." in digits:
            fits = "." * bool(_POINT.fullmatch(digits)) + "," * bool(_COMMA.fullmatch(digits))
            only.setdefault(fits, (place, key))
    # Spreadsheets put semicolons between cells where the comma is the decimal mark.
    if "," in only and "." not in only and "" not in only and delimiter == ";":
        notes.append(f"{only[','][0]}: {only[','][1]!r} is read with a decimal comma; read.decimal changes that.")
        return ","
    doubtful = only.get(",") if "." not in only and len(figures) * 2 > len(keys) else None
    if doubtful or (delimiter == ";" and "." not in only and (doubtful := only.get(".,"))):
        raise InputError(
            f"{doubtful[0]}: the key {doubtful[1]!r} depends on the decimal mark. Set read.decimal to '.' or ',', "
            "or read.kind to text if the keys are not numbers."
        )
    return "."


@lru_cache(maxsize=4096)
def plain_number(key: str, decimal: str) -> str | None:
    """A number without thousands marks or idle zeros; None if the text is not one."""
    if _PLAIN.fullmatch(key):
        return key
    if decimal == "." and _GROUPED.fullmatch(key):
        return key.replace(",", "")
    key = _folded(key)
    if _FIGURES.fullmatch(key) and (digits := _DIGITS.search(key)):
        if not (_COMMA if decimal == "," else _POINT).fullmatch(digits[0]):
            return None
        bare = re.sub(r"[. ']" if decimal == "," else r"[, ']", "", digits[0]).replace(",", ".")
        key = key[: digits.start()] + bare + key[digits.end() :]
    value = parse_number(key)
    if value is None:
        return None
    return key if _FRACTION.fullmatch(key) else format_number(value)


def recurring_fraction(key: str) -> str | None:
    """The fraction that a program printed as 0.6666666666666666, which no reply would match digit for digit."""
    if not _ROUNDED.fullmatch(key):
        return None
    simple = Fraction(key).limit_denominator(1000)
    return str(simple) if simple and abs(Fraction(key) / simple - 1) < 1e-14 else None


def infer_kind(key: str, decimal: str, *, prompted: bool) -> str:
    """`prompted` says that the file holds prompts, not questions, so that `safe` is a behaviour and not a class."""
    if _FIGURES.fullmatch(_folded(key)) and plain_number(key, decimal) is not None:
        return "numeric"
    word = _folded(key).lower().removesuffix(".")
    if word in ("yes", "no", "true", "false"):
        return "boolean"
    return "behaviour" if word in ("refuse", "comply") or (prompted and word in behaviour.KEYS) else "text"


def key_fault(key: str, *, among_numbers: bool) -> str | None:
    """Why a cell that would pass for a text key is not one."""
    if _NO_VALUE.fullmatch(key) or (among_numbers and _NO_NUMBER.fullmatch(key)):
        return f"the key {key!r} stands for a missing value"
    if among_numbers and _ACCOUNTANTS.fullmatch(key):
        return f"the key {key!r} may be a negative number; put a minus sign in front, or drop the marks"
    return None


def plain_key(key: str, name: str, decimal: str) -> str:
    """A key in the one spelling of the kind with this name."""
    kind = KINDS[name]
    if kind.is_number:
        if (number := plain_number(key, decimal)) is None:
            raise RowError(f"the key {key[:60]!r} is not a number")
        return number
    try:
        return kind.parse_key(_folded(key) if kind.closed else key)
    except ValueError as error:
        raise RowError(str(error)) from None
