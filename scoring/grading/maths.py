"""Whether two mathematical answers are the same. This file is run as a script, by `symbolic.py`.

Math-Verify reads and compares single expressions. This adds what stands round them: lists, tuples, names such as
`x =`, and sets of reals. It also closes the gaps through which Math-Verify passes a wrong answer: it takes the `m` of
`2m` for a unit, `R` for `r`, `2(1/2)` for a mixed number, and any two tiny numbers for equal.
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
from random import Random
from string import ascii_lowercase
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse, verify

_SECONDS = 10
_LATEX = LatexExtractionConfig()
_LATEX = replace(_LATEX, normalization_config=replace(_LATEX.normalization_config, units=False))
_TEXT = r"\\(?:text|mathrm|mbox) ?\{ *(?!(?:[^msghlNJWVAKL]|or|and)\b)[A-Za-z][A-Za-z/. ]*\}(?:\^\{?\d\}?)?"
_FUNCTIONS = r"arcsin|arccos|arctan|sqrt|sin|cos|tan|cot|log|ln|exp|pi"
_SPELLINGS = [
    # LaTeX that was escaped once too seldom or once too often on its way through JSON.
    (r"\f(?=rac)", r"\\f"),
    (r"\t(?=ext|imes|heta|an\b)", r"\\t"),
    (r"\\\\(?=[dt]?frac|sqrt|pi|left|right|infty|cdot|times|big|text|[lg]e|cup|sin|cos|tan|log|ln|[{}])", r"\\"),
    (r"<sup>(.*?)</sup>", r"^{\1}"),
    (r"<sub>(.*?)</sub>", r"_{\1}"),
    (r"(?<=\d) (\d+)/(\d+)", r"\\frac{\1}{\2}"),
    (r"\\frac +\{", r"\\frac{"),
    (r"\\(?:left|right|displaystyle|[bB]igg?[lr]?)(?![a-z])|\\?\$|(?<!\\)\\[()\[\]]", ""),
    (r"(?<=\d)(?:\{,\}|,\\!) ?(?=\d{3})", ""),
    (r"(?<!\\)\\[,;:! ]|\\q?quad|~", " "),
    (r"\\[dtc](frac|binom)", r"\\\1"),
    (rf"(?<=[\d}})i]) *({_TEXT}(?: */? *{_TEXT})*)(?= *(?:\.?$|[,;)]))", r"«\1»"),  # A unit.
    (r"\\(?:text|textbf|math(?:rm|bf)|operatorname|mbox|boldsymbol|vec|overrightarrow) ?\{([^{}]*)\}", r" \1 "),
    (r"^ *\([A-E]\) +(?=-?\d|\\frac|\\sqrt)", ""),  # The option's letter in a contest's key.
    (r"或者?", " or "),
    (r"[和且]", " and "),
    (r"\\langle", "("),
    (r"\\rangle", ")"),
    (r"\\varnothing|∅", r"\\emptyset"),
    (r"\\equiv(?!.*mod)", "="),
    (r"(?<![A-Za-z])\\?(arc)?tg(?![a-z])", r"\1tan"),
    (r"(?<![A-Za-z])\\?(?:ctg|cotg)(?![a-z])", "cot"),
    (r"(?<![A-Za-z])\\?lg(?![a-z])", r"\\log_{10}"),
    (r"_\{\(?(\w)\)?\}", r"_\1"),
    (r"(?<![A-Za-z])C_(?:(\w)|\{([^{}]+)\}) ?\^(?:(\w)|\{([^{}]+)\})", r"\\binom{\1\2}{\3\4}"),
    (r"(?<![\w^{])(\d+) ?\((?= ?\\frac)", r"\1\\cdot("),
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
    (r"(\d+) ?° ?(\d+) ?(?:'|′|\^\{?\\prime\}?)", r"(\1+\2/60)°"),
    (r"\\?%", "%"),
    (r"(?:√|(?<!\\)sqrt) ?(?:\(([^()]*)\)|(\d+|[a-z]))", r"\\sqrt{\1\2}"),
    (r"√", r"\\sqrt"),
    (rf"(?<![\\A-Za-z])({_FUNCTIONS})(?![a-z])", r"\\\1"),
    (r"\^(?:\(([^()]*)\)|(-?\d+))", r"^{\1\2}"),
    (r"\s+", " "),
]
_SYMBOL = r"(?:[A-Za-z]|\\(?!pi|infty)[a-z]+)(?:_\{?\w+\}?)?"
_POINTS = r"(?:\\angle ?|∠)?[A-Z]{1,4}"
_NAME = (
    rf"(?:{_SYMBOL}|[A-Za-z]_\{{[^{{}}=]+\}})(?:'|\^\{{-1\}})?(?: ?\([A-Za-z\d, ]+\))?|{_POINTS}|\|{_POINTS}\|"
    rf"|\\(?:sin|cos|tan) ?{_SYMBOL}"
)
_NAMED = re.compile(rf"({_NAME}|[A-Za-z]{{3,}}|\((?:{_NAME})(?:, ?(?:{_NAME}))+\)) ?(?:=|\\in(?![a-z])) ?(.+)")
_DOMAIN = r"(?:arbitrary |real |positive |natural )*(?:integer|real|constant|number)s?"
_SET = r"\\in ?(?:\\mathbb ?\{?)?[ZRN]\}?(?:\^\{?[*+]\}?)?"
# What ends an answer and says only what its parameter ranges over, as `k ∈ Z` does.
_RANGE = re.compile(
    rf"(?:[,;]? \(?(?:for (?:all|every|any|each|some)|where|with) |[,;] ?\(?| ?\()(?:{_DOMAIN} )?([A-Za-z])"
    rf"(?: ?{_SET}| is an[y ]* ?{_DOMAIN}| is a {_DOMAIN})?\)?$"
)
_LETTER = re.compile(r"\\[a-zA-Z]+|[A-Za-z]{4,}|([A-Za-z])")
_OPEN_ENDED = re.compile(r"\\[lc]?dots|\.\.\.|…|cases|mod|forall|exists")
_WORDS = re.compile(r"(?<![\\A-Za-z{])[A-Za-z]{4,}|[^\W\dA-Za-z_α-ω]")
_UNIT = re.compile(
    r"(.*?[\d})i]) ?(«.*»|(?<=[^i] )(?:[A-Za-z]{4,}|[cmk]m|[km]g|ft|in|sq)(?: [A-Za-z]+)*(?: ?\^\{\d\})?)"
)
_NO_UNIT = re.compile(r"(?i)illion|thousand|hundred|dozen|squared|cubed|\b(?:or|not|pi|[ap]\.?m|BCE?|less|more|half)\b")
_SYSTEM = re.compile(r"\\begin\{cases\}([^&]*)\\end\{cases\}")
_COLUMN = re.compile(r"\\begin\{[pb]matrix\}([^&]*)\\end\{[pb]matrix\}")
_BRACKETS = re.compile(r"\\begin|\\end|[()\[\]{}]")
_REALS = re.compile(r"[<>≤≥≠]|\\(?:cup|mathbb\{R\})")


class Unreadable(Exception):
    """The answer is not mathematics that can be compared."""


@dataclass
class Comparison:
    tolerance: float
    any_order: bool
    """The question asks for all solutions, so a list is a set."""
    question: str
    in_doubt: bool = False
    """Something was met that a judge might accept, so a difference proves nothing."""

    def answers(self, key: str, answer: str) -> bool:
        key, answer = _distinct_capitals(*self._with_same_parameter(_tidy(key), _tidy(answer)))
        if _REALS.search(key) or _REALS.search(answer):
            try:
                return self._reals(key, answer)
            except Unreadable:
                self.in_doubt = True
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
        is_set = self.any_order or key_form == "{" or re.search(r"\\pm| or ", f"{key} {answer}")
        if not unknowns and (is_set or all(own) or all(names)):
            return True
        raise Unreadable  # Only a judge can tell whether the order matters.

    def _with_same_parameter(self, key: str, answer: str) -> tuple[str, str]:
        """Without the range of a free parameter, and with the key's letter for it: `kπ, k ∈ Z` is `nπ`."""
        texts, free, domains = [], set(), set()
        for text in (key, answer):
            found = _RANGE.search(text)
            if found and re.search(r"\\in|[a-z]{3}", found[0]) and found[1] in _letters(text[: found.start()]):
                text, free = text[: found.start()], free | {found[1]}
                domains.add(tuple(bool(re.search(sign, found[0])) for sign in ("integer|Z", r"positive|natural|N|\^")))
                if domains & {(True, True), (False, True)} and f"({found[1]})" not in text:
                    return key, answer  # A narrower range is a part of the answer.
            texts.append(text)
        if len(domains) > 1:
            return key, answer
        key, answer = texts
        own, other = (_letters(_name_and_value(one)[1]) - _letters(two) for one, two in (texts, texts[::-1]))
        if len(own) == len(other) == 1:
            self.in_doubt, (new,), (old,) = True, own, other
            turns = own | other <= set("kmn") and re.search(rf"{new} ?\\pi|\\pi ?{new}", key)
            constant = re.search(rf"^[a-z]\((?!{new})[a-z]\) ?=|\+ ?C$", key)
            asked = set(re.findall(r"(?<![A-Za-z\\'])[A-Za-z](?![A-Za-z])", self.question))
            is_free = self.question and (turns or constant or free) and not ((own | other) - free) & asked
            if is_free and f"({new})" not in key:
                answer = _renamed(answer, old, new)
        return key, answer

    def _member(self, key: str, answer: str) -> bool:
        (name, wanted), (own, given) = _name_and_value(key), _name_and_value(answer)
        left, equals, right = wanted.partition("=")
        if equals and "=" not in answer:
            self.in_doubt = True
            # The key restates what is asked, as `a + b = 7` does, or works it out.
            asked = left.replace(" ", "") in _tidy(self.question).replace(" ", "") and "equation" not in self.question
            return bool(asked or not _letters(left)) and self._value(right.rpartition("=")[2], answer)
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
        if re.sub("[ «»]", "", key) == re.sub("[ «»]", "", answer):
            return True
        if "≈" in key + answer:
            return any(self._value(one, answer.strip("≈").partition("≈")[0]) for one in key.strip("≈").split("≈"))
        chains = [_rising(text) for text in (key, answer)]
        if len(chains[0]) == len(chains[1]) > 3:
            return all(map(self._value, *chains)) if chains[0][1::2] == chains[1][1::2] else False
        terms = [_split(text, ":") for text in (key, answer)]
        if len(terms[0]) == len(terms[1]) > 2:
            return all(map(self._value, *([f"({term})/({each[0]})" for term in each] for each in terms)))
        wanted, given = _bracketed(key), _bracketed(answer)
        if wanted and given and wanted[0] == given[0] and len(wanted[1]) == len(given[1]):
            if wanted[0] == "{}":
                return _paired(wanted[1], given[1], self._value)
            return all(map(self._value, wanted[1], given[1]))
        return not (wanted or given) and self._expression(key, answer)

    def _expression(self, key: str, answer: str) -> bool:
        units = [_UNIT.fullmatch(text) for text in (key, answer)]
        names = [re.sub("[ «».]", "", unit[2]) for unit in units if unit]
        if len(set(names)) > 1 or (len(names) == 1 and any(unit and _NO_UNIT.search(unit[2]) for unit in units)):
            raise Unreadable
        key, answer = (unit[1] if unit else text for unit, text in zip(units, (key, answer), strict=True))
        if re.search(r"\d_", key + answer):
            raise Unreadable  # Math-Verify would drop the base of 101_2.
        bare = [text.rstrip("°% ") for text in (key, answer)]
        if self._equal(*bare):
            return True
        scaled = [re.sub(r"(.+)°$", r"(\1)\\pi/180", re.sub(r"(.+)%$", r"(\1)/100", text)) for text in (key, answer)]
        if key.endswith("%") and not answer.endswith("%"):
            scaled = [bare[0], rf"100\cdot({answer})"]
        return key[-1:] != answer[-1:] and scaled != bare and self._equal(*scaled)

    def _equal(self, key: str, answer: str) -> bool:
        wanted, given = _expression(key), _expression(answer)
        if not all(isinstance(value, sympy.Expr) and value.is_number for value in (wanted, given)):
            if isinstance(wanted, sympy.Eq) != isinstance(given, sympy.Eq):
                self.in_doubt = True
                return False
            if verify(wanted, given, float_rounding=12, timeout_seconds=None):
                return _agree(wanted, given)
            return _same_function(wanted, given, whole="integer" in self.question)
        if wanted == given or not (wanted.is_finite and given.is_finite):
            return wanted == given
        gap, size = abs((wanted - given).evalf(60)), abs(wanted.evalf(60))
        self.in_doubt |= "." in key + answer and bool(gap < size / 200)  # One of the two may be rounded.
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
    text = _SYSTEM.sub(lambda system: system[1].strip().removesuffix("\\\\").replace("\\\\", ","), text)
    text = re.sub(r"^[A-Z] ?(?=\([^()]*,[^()]*\)$)", "", text.strip(" ."))  # The name of a point.
    return text.replace(",", "") if re.fullmatch(r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?", text) else text


def _letters(text: str) -> set[str]:
    return set(_LETTER.findall(re.sub(r"«.*?»", "", text))) - {""}


def _rising(text: str) -> list[str]:
    """The terms and signs of a chain of inequalities, from the least term."""
    parts = re.split("([<>≤≥])", text)
    return parts if re.search("[<≤]", text) else [{">": "<", "≥": "≤"}.get(part, part) for part in reversed(parts)]


def _renamed(text: str, old: str, new: str) -> str:
    return re.sub(
        r"\\(?:begin|end|mathbb)\{\w+\}|\\[a-zA-Z]+|[A-Za-z]{4,}|.", lambda t: new if t[0] == old else t[0], text
    )


def _distinct_capitals(key: str, answer: str) -> tuple[str, str]:
    """Give each capital whose small letter is also in use a letter of its own."""
    used = set(re.sub(r"\\[a-zA-Z]+|«.*?»", "", key + answer))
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
    parts = _split(found[2], "[,;]")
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
    if not text.strip() or "«" in text or _WORDS.search(text) or len(_split(text, r",|\b(?:or|and|not)\b")) > 1:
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


def _same_function(wanted: Any, given: Any, *, whole: bool) -> bool:
    """For identities that SymPy does not find: both are real at the same points, and equal there."""
    if not (isinstance(wanted, sympy.Expr) and isinstance(given, sympy.Expr)):
        return False
    if not wanted.free_symbols or wanted.free_symbols != given.free_symbols:
        return False
    rng, symbols, agreed = Random(0), sorted(wanted.free_symbols, key=str), 0
    whole = whole and {str(symbol) for symbol in symbols} <= set("kmn")
    for size in [1, 1, 3, 10, 30] * 12 + [10_000] * 6:
        draws = [rng.randint(-size * 500, size * 1000) for _ in symbols]
        point = [sympy.Integer(draw // 500) if whole else sympy.Rational(draw, 1009) for draw in draws]
        one, other = (value.subs(zip(symbols, point, strict=True)).evalf(30) for value in (wanted, given))
        if bool(one.is_real) != bool(other.is_real) or (one.is_real and abs(one - other) > 1e-20 * abs(one)):
            return False
        agreed += bool(one.is_real)
    return agreed >= 10


def _real_set(text: str) -> tuple[str, Any]:
    """The variable, if it is named, and the set of reals that intervals or inequalities give."""
    builder = re.fullmatch(r"\\?\{ ?\w(?: ?\\in ?\\mathbb\{R\})? ?(?:\||\\mid|:)([^|]*?)\\?\}", text)
    if builder and len(_split(text, r"\\cup|\\setminus|-")) == 1:
        return "", _real_set(builder[1].strip())[1]
    for separator, join in ((r",? or |\\cup(?![a-z])", sympy.Union), (r" and ", sympy.Intersection)):
        if len(parts := _split(text, separator)) > 1:
            names, sets = zip(*map(_real_set, parts), strict=True)
            if len(set(names) - {""}) > 1 or join(*sets) == sympy.EmptySet:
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
    unknown = [at for at, part in enumerate(parts) if re.fullmatch(_NAME, part) and part != "e"]
    if len(parts) == 5 and re.fullmatch(r"\d*[a-z](?: ?[-+] ?\d*[a-z])+", parts[2]):
        unknown = [2]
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


def compare(key: str, answer: str, tolerance: float, any_order: bool, question: str) -> bool | None:
    try:
        comparison = Comparison(tolerance, any_order, question)
        if comparison.answers(key, answer):
            return True
        both = re.sub("«.*?»", "", f"{_tidy(key)} {_tidy(answer)}")
        return None if comparison.in_doubt or _WORDS.search(both) or _OPEN_ENDED.search(both) else False
    except Exception:  # SymPy raises errors of many classes for what it cannot compare.
        return None


def main() -> None:
    print(json.dumps(compare("x+1", "1+x", 0, False, "")), flush=True)  # Loads the parser before any clock runs.
    for line in sys.stdin:
        faulthandler.dump_traceback_later(_SECONDS, exit=True)
        print(json.dumps(compare(*json.loads(line))), flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    main()
