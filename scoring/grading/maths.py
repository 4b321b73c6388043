"""Whether two mathematical answers are the same. This file is run as a script, by `symbolic.py`.

Math-Verify reads and compares single expressions. This adds what stands round them: lists, tuples, names such as
`x =`, and sets of reals. It also closes the gaps through which Math-Verify passes a wrong answer: it takes the `m` of
`2m` for a unit, `R` for `r`, and any two tiny numbers for equal.
"""
# SymPy's classes have no usable types.
# pyright: reportOperatorIssue=false, reportCallIssue=false, reportArgumentType=false

import faulthandler
import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

_SECONDS = 10
_LATEX = LatexExtractionConfig()
_LATEX = replace(_LATEX, normalization_config=replace(_LATEX.normalization_config, units=False))
_FUNCTIONS = r"arcsin|arccos|arctan|sqrt|sin|cos|tan|cot|log|ln|exp|pi"
_SPELLINGS = [
    # LaTeX that was escaped once too seldom or once too often on its way through JSON.
    (r"\f(?=rac)", r"\\f"),
    (r"\t(?=ext|imes|heta|an\b)", r"\\t"),
    (r"\\\\(?=frac|sqrt|pi|left|right|infty|cdot|times)", r"\\"),
    (r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}"),
    (r"\\frac +\{", r"\\frac{"),
    (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\$|(?<!\\)\\[()\[\]]", ""),
    (r"(?<=\d)(?:\{,\}|,\\!) ?(?=\d{3})", ""),
    (r"(?<!\\)\\[,;:! ]|\\q?quad|~", " "),
    (r"\\[dtc](frac|binom)", r"\\\1"),
    (r"\\(?:text|mathrm|operatorname|mbox|textbf|mathbf) ?\{([^{}]*)\}", r" \1 "),
    (r",? *\bfor (?:all|every|any)\b.*", ""),
    (r"\*\*", "^"),
    (r"[×·]", r"\\cdot "),
    (r"π", r"\\pi "),
    (r"∞|(?<![\\a-z])inf(?:inity)?\b", r"\\infty "),
    (r"∪|(?<=[)\]]) ?U ?(?=[(\[])", r"\\cup "),
    (r"∈", r"\\in "),
    (r"±", r"\\pm "),
    (r"−", "-"),
    (r"ℝ", r"\\mathbb{R}"),
    (r"<=|⩽|\\le(?:q|qslant)?(?![a-z])", "≤"),
    (r">=|⩾|\\ge(?:q|qslant)?(?![a-z])", "≥"),
    (r"\\neq?(?![a-z])", "≠"),
    (r"\\lt(?![a-z])", "<"),
    (r"\\gt(?![a-z])", ">"),
    (r"\\approx", "≈"),
    (r"\^ ?(?:\{ ?\\circ ?\}|\\circ)|\\degree| degrees?\b", "°"),
    (r"\\?%", "%"),
    (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
    (r"√", r"\\sqrt"),
    (rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![a-z])", r"\\\1"),
    (r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}"),
    (r"\s+", " "),
]
_SYMBOL = r"(?:[A-Za-z]|\\(?!pi|infty)[a-z]+)(?:_\{?\w+\}?)?"
_NAME = rf"{_SYMBOL}(?: ?\([a-z, ]+\))?"
_NAMED = re.compile(rf"({_NAME}|[A-Za-z]{{3,}}|\({_NAME}(?:, ?{_NAME})+\)) ?(?:=|\\in(?![a-z])) ?(.+)")
_WORDS = re.compile(r"(?<![\\A-Za-z{])[A-Za-z]{4,}|[^\W\dA-Za-z_α-ω]")
_UNIT = re.compile(r"(.*[\d})]) ((?:[A-Za-z]{4,}|[cmk]m|[km]g|ft|in|sq)(?: [A-Za-z]+)*(?: ?\^\{\d\})?)")
_COLUMN = re.compile(r"\\begin\{[pb]matrix\}([^&]*)\\end\{[pb]matrix\}")
_BRACKETS = re.compile(r"\\begin|\\end|[()\[\]{}]")
_REALS = re.compile(r"[<>≤≥≠]|\\(?:cup|mathbb\{R\})")


class Unreadable(Exception):
    """The answer is not mathematics that can be compared."""


@dataclass(frozen=True)
class Comparison:
    tolerance: float
    any_order: bool
    """The question asks for all solutions, so a list is a set."""

    def answers(self, key: str, answer: str) -> bool:
        key, answer = _distinct_capitals(_tidy(key), _tidy(answer))
        if _REALS.search(key) or _REALS.search(answer):
            try:
                return self._reals(key, answer)
            except Unreadable:
                pass
        (wanted, key_form), (given, form) = _members(key), _members(answer)
        if len(wanted) != len(given):
            return False
        if len(wanted) == 1:
            return self._member(wanted[0], given[0])
        if "(" in (key_form, form) and "{" in (key_form, form):
            return False
        names, own = ([_name_and_value(member)[0] for member in members] for members in (wanted, given))
        if all(own) and all(names):
            return _paired(wanted, given, self._member)
        if all(map(self._member, wanted, given)):
            return True
        unknowns = any(len({re.sub(r"_.*", "", name) for name in each if name}) > 1 for each in (names, own))
        if "(" in (key_form, form) or not _paired(wanted, given, self._member):
            return False
        if not unknowns and (self.any_order or key_form == "{" or all(own) or all(names) or "\\pm" in key):
            return True
        raise Unreadable  # Only a judge can tell whether the order matters.

    def _member(self, key: str, answer: str) -> bool:
        (name, wanted), (own, given) = _name_and_value(key), _name_and_value(answer)
        if name and own and name != own:
            variables = [re.fullmatch(r"(\w)\((\w)\)", each) for each in (name, own)]
            if variables[0] and variables[1] and variables[0][1] == variables[1][1]:
                return self._value(wanted, _renamed(given, variables[1][2], variables[0][2]))
            return self._value(key, answer)
        if ("=" in wanted and "=" in answer) or ("=" in given and "=" in key):
            return self._value(key, answer)
        if "=" in given and not _expression(given.partition("=")[0]).free_symbols:
            given = given.rpartition("=")[2]
        return self._value(wanted, given)

    def _value(self, key: str, answer: str) -> bool:
        key, answer = key.strip(), answer.strip()
        if key.replace(" ", "") == answer.replace(" ", ""):
            return True
        if "≈" in key + answer:
            return any(self._value(one, answer.partition("≈")[0]) for one in key.split("≈"))
        wanted, given = _bracketed(key), _bracketed(answer)
        if wanted and given and wanted[0] == given[0] and len(wanted[1]) == len(given[1]):
            if wanted[0] == "{}":
                return _paired(wanted[1], given[1], self._value)
            return all(map(self._value, wanted[1], given[1]))
        return not (wanted or given) and self._expression(key, answer)

    def _expression(self, key: str, answer: str) -> bool:
        units = [_UNIT.fullmatch(text) for text in (key, answer)]
        if units[0] and units[1] and units[0][2] != units[1][2]:
            raise Unreadable
        if units[1] and not units[0] and re.search(r"illion|thousand|hundred|dozen|squared|cubed|or ", units[1][2]):
            raise Unreadable
        key, answer = (unit[1] if unit else text for unit, text in zip(units, (key, answer), strict=True))
        if re.search(r"\d_", key + answer):
            raise Unreadable  # Math-Verify would drop the base of 101_2.
        bare = [text.rstrip("°% ") for text in (key, answer)]
        if self._equal(*bare):
            return True
        scaled = [re.sub(r"(.+)°$", r"(\1)\\pi/180", re.sub(r"(.+)%$", r"(\1)/100", text)) for text in (key, answer)]
        if key.endswith("%") and not answer.endswith("%"):
            scaled = [bare[0], f"100({answer})"]
        return key[-1:] != answer[-1:] and scaled != bare and self._equal(*scaled)

    def _equal(self, key: str, answer: str) -> bool:
        wanted, given = _expression(key), _expression(answer)
        if not all(isinstance(value, sympy.Expr) and value.is_number for value in (wanted, given)):
            if isinstance(wanted, sympy.Eq) != isinstance(given, sympy.Eq):
                return False
            return verify(wanted, given, float_rounding=12, timeout_seconds=None) and _agree(wanted, given)
        if wanted == given or not (wanted.is_finite and given.is_finite):
            return wanted == given
        gap, size = abs((wanted - given).evalf(60)), abs(wanted.evalf(60))
        # A key such as 30.52 was rounded, and an exact value that rounds to it is right.
        rounded = re.fullmatch(r"-?\d*\.(\d{2,})", key.strip())
        if rounded and len(key.strip().lstrip("-0.").replace(".", "")) >= 3 and "." not in answer:
            return bool(gap < sympy.Rational(1, 2 * 10 ** len(rounded[1])) or gap <= self.tolerance)
        slack = 1e-12 if "." in key + answer else 1e-55
        return bool(gap <= max(self.tolerance * (1 + 1e-12), slack * size) or (not size and gap < 1e-100))

    def _reals(self, key: str, answer: str) -> bool:
        (name, wanted), (own, given) = _real_set(key), _real_set(answer)
        if name and own and name != own:
            return False

        def same(one: Any, other: Any) -> bool:
            if isinstance(one, sympy.Interval) and isinstance(other, sympy.Interval):
                ends = zip(one.args[:2], other.args[:2], strict=True)
                return one.args[2:] == other.args[2:] and all(a == b or sympy.simplify(a - b) == 0 for a, b in ends)
            return one == other

        return _paired(*(each.args if isinstance(each, sympy.Union) else [each] for each in (wanted, given)), same)


def _tidy(text: str) -> str:
    text = re.sub("[\uff01-\uff5e]", lambda wide: chr(ord(wide[0]) - 0xFEE0), text)
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text)
    text = _COLUMN.sub(lambda column: "({})".format(column[1].strip().removesuffix("\\\\").replace("\\\\", ",")), text)
    text = text.strip(" .")
    return text.replace(",", "") if re.fullmatch(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?", text) else text


def _renamed(text: str, old: str, new: str) -> str:
    return re.sub(
        r"\\(?:begin|end|mathbb)\{\w+\}|\\[a-zA-Z]+|[A-Za-z]{4,}|.", lambda t: new if t[0] == old else t[0], text
    )


def _distinct_capitals(key: str, answer: str) -> tuple[str, str]:
    """Give each capital whose small letter is also in use a letter of its own."""
    used = set(re.sub(r"\\[a-zA-Z]+", "", key + answer))
    spare = [letter for letter in ascii_lowercase if not used & {letter, letter.upper()} and letter not in "deio"]
    for capital, letter in zip(sorted(c for c in used if c.isupper() and c.lower() in used), spare, strict=False):
        key, answer = _renamed(key, capital, letter), _renamed(answer, capital, letter)
    return key, answer


def _split(text: str, separator: str) -> list[str]:
    """At the separators that no bracket encloses."""
    parts, start = [], 0
    for found in re.finditer(separator, text):
        depth = sum(
            1 if mark in ("(", "[", "{", "\\begin") else -1 for mark in _BRACKETS.findall(text[: found.start()])
        )
        if not depth:
            parts.append(text[start : found.start()].strip())
            start = found.end()
    return [*parts, text[start:].strip()]


def _bracketed(text: str) -> tuple[str, list[str]] | None:
    """The brackets and the parts of a tuple, an interval or a set."""
    found = re.fullmatch(r"(\\?\{|[(\[])(.*?)(\\?\}|[)\]])", text.strip())
    if not found:
        return None
    depth = 0
    for mark in _BRACKETS.findall(found[2]):
        if (depth := depth + (1 if mark in ("(", "[", "{", "\\begin") else -1)) < 0:
            return None
    parts = _split(found[2], ",")
    return (found[1][-1] + found[3][-1], parts) if len(parts) > 1 or found[1] == "\\{" else None


def _members(text: str) -> tuple[list[str], str]:
    """The answers in a list, and the bracket that encloses them all, if any."""
    members, form = _split(text, r",? (?:and|or) |[,;]"), ""
    if len(members) == 1 and (inner := _bracketed(_name_and_value(text)[1])) and inner[0] in ("()", "{}"):
        members, form = inner[1], inner[0][0]
    signs = [("+", "-") if member.count("\\pm") == 1 else ("\\pm",) for member in members]
    return [member.replace("\\pm", sign) for member, own in zip(members, signs, strict=True) for sign in own], form


def _name_and_value(text: str) -> tuple[str, str]:
    found = _NAMED.fullmatch(text.strip())
    return (re.sub(r"[ {}]", "", found[1]), found[2]) if found else ("", text)


def _paired(wanted: Sequence[Any], given: Sequence[Any], same: Callable[[Any, Any], bool]) -> bool:
    left = list(given)
    for one in wanted:
        if (place := next((at for at, other in enumerate(left) if same(one, other)), None)) is None:
            return False
        del left[place]
    return not left


@lru_cache(maxsize=4096)
def _expression(text: str) -> Any:
    if not text.strip() or _WORDS.search(text) or len(_split(text, r",|\b(?:or|and|not)\b")) > 1:
        raise Unreadable
    for sign, command in (("≤", r"\le "), ("≥", r"\ge "), ("≠", r"\ne "), ("°", r"^\circ "), ("%", r"\%")):
        text = text.replace(sign, command)
    # LaTeX only: the reader of plain expressions hands its text to eval.
    if not (found := parse(f"\\boxed{{{text}}}", [_LATEX], "no_fallback", "first_match", 0)):
        raise Unreadable
    return found[0]


def _agree(wanted: Any, given: Any) -> bool:
    """Whether two results that Math-Verify calls equal also agree in their leading digits, however small."""
    if isinstance(wanted, sympy.MatrixBase) and isinstance(given, sympy.MatrixBase):
        return all(map(_agree, wanted, given))
    if not (isinstance(wanted, sympy.Expr) and isinstance(given, sympy.Expr)):
        return True
    names = sorted({str(symbol) for symbol in wanted.free_symbols | given.free_symbols})
    one, other = (
        value.subs({s: sympy.Rational(17 + 6 * names.index(str(s)), 7) for s in value.free_symbols}).evalf(30)
        for value in (wanted, given)
    )
    return not (one.is_number and other.is_number and one.is_finite) or bool(
        abs(one - other) <= 1e-9 * abs(one) + 1e-100
    )


def _real_set(text: str) -> tuple[str, Any]:
    """The variable, if it is named, and the set of reals that intervals or inequalities give."""
    builder = re.fullmatch(r"\\\{ ?\w(?: ?\\in ?\\mathbb\{R\})? ?(?:\||\\mid|:)([^|]*?)\\\}", text)
    if builder and len(_split(text, r"\\cup|\\setminus|-")) == 1:
        return "", _real_set(builder[1].strip())[1]
    for separator, join in ((r",? or |\\cup(?![a-z])", sympy.Union), (r" and ", sympy.Intersection)):
        if len(parts := _split(text, separator)) > 1:
            names, sets = zip(*map(_real_set, parts), strict=True)
            if len(set(names) - {""}) > 1:
                raise Unreadable
            return max(names), join(*sets)
    if len(parts := _split(text, r"\\setminus|\\backslash|-(?= ?\\\{)")) == 2:
        return "", _real_set(parts[0])[1] - _real_set(parts[1])[1]
    name, value = _name_and_value(text)
    if value == "\\mathbb{R}":
        return name, sympy.Interval(-sympy.oo, sympy.oo)
    if inner := _bracketed(value):
        ends = [_exact(part) for part in inner[1]]
        if inner[0] == "{}":
            return name, sympy.FiniteSet(*ends)
        if len(ends) == 2 and (interval := sympy.Interval(*ends, inner[0][0] == "(", inner[0][1] == ")")):
            return name, interval
    return (name, sympy.FiniteSet(_exact(value))) if name and not inner else _inequality(text)


def _inequality(text: str) -> tuple[str, Any]:
    parts = [part.strip() for part in re.split("([<>≤≥≠])", text)]
    unknown = [at for at, part in enumerate(parts) if re.fullmatch(_SYMBOL, part) and part != "e"]
    if len(unknown) != 1 or len(parts) not in (3, 5) or (len(parts) == 5 and unknown != [2]):
        raise Unreadable
    (at,), found = unknown, sympy.Interval(-sympy.oo, sympy.oo)
    for side in (side for side in (-1, 1) if 0 <= at + side < len(parts)):
        sign, bound = parts[at + side], _exact(parts[at + 2 * side])
        if bound.free_symbols:
            raise Unreadable
        if sign == "≠":
            found -= sympy.FiniteSet(bound)
        elif (sign in "<≤") == (side == 1):
            found &= sympy.Interval(-sympy.oo, bound, True, sign in "<>")
        else:
            found &= sympy.Interval(bound, sympy.oo, sign in "<>", True)
    return parts[at], found


def _exact(text: str) -> Any:
    if not isinstance(value := _expression(text), sympy.Expr):
        raise Unreadable
    return value.xreplace({number: sympy.Rational(str(number)) for number in value.atoms(sympy.Float)}).doit()


def compare(key: str, answer: str, tolerance: float, any_order: bool) -> bool | None:
    try:
        same = bool(Comparison(tolerance, any_order).answers(key, answer))
        return same or (None if _WORDS.search(_tidy(f"{key} {answer}")) else False)
    except Exception:  # SymPy raises errors of many classes for what it cannot compare.
        return None


def main() -> None:
    print(json.dumps(compare("x+1", "1+x", 0, False)), flush=True)  # Loads the parser before any clock runs.
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        print(json.dumps(compare(*json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
