"""Reading one expression, and comparing two by their values."""
# SymPy's classes have no usable types.
# pyright: reportOperatorIssue=false, reportCallIssue=false, reportArgumentType=false

import re
from dataclasses import replace
from functools import lru_cache
from random import Random
from typing import Any

import sympy
from math_verify import LatexExtractionConfig, parse

from .structure import split_outside

_LATEX = LatexExtractionConfig()
_LATEX = replace(_LATEX, normalization_config=replace(_LATEX.normalization_config, units=False))
WORDS = re.compile(r"(?<![\\A-Za-z{])[A-Za-z]{4,}|[^\W\dA-Za-z_α-ω]")


class Unreadable(Exception):
    """The answer is not mathematics that can be compared."""


@lru_cache(maxsize=4096)
def read_expression(text: str) -> Any:
    if not text.strip() or "«" in text or WORDS.search(text) or len(split_outside(text, r",|\b(?:or|and|not)\b")) > 1:
        raise Unreadable
    for sign, command in (("≤", r"\le "), ("≥", r"\ge "), ("≠", r"\ne "), ("°", r"^\circ "), ("%", r"\%")):
        text = text.replace(sign, command)
    # LaTeX only: the reader of plain expressions hands its text to eval.
    if not (found := parse(f"\\boxed{{{text}}}", [_LATEX], "no_fallback", "first_match", 0)):
        raise Unreadable
    return found[0]


def agree(wanted: Any, given: Any) -> bool:
    """Whether two results that Math-Verify calls equal also agree in their leading digits, however small."""
    if isinstance(wanted, sympy.MatrixBase) and isinstance(given, sympy.MatrixBase):
        return all(map(agree, wanted, given))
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


def same_function(wanted: Any, given: Any, *, whole: bool) -> bool:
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
