"""Sets of reals, as intervals or inequalities give them."""
# SymPy's classes have no usable types.
# pyright: reportOperatorIssue=false, reportCallIssue=false, reportArgumentType=false

import re
from typing import Any

import sympy

from .expressions import Unreadable, read_expression
from .structure import NAME, bracketed, name_and_value, split_outside


def real_set(text: str) -> tuple[str, Any]:
    """The variable, if it is named, and the set of reals that intervals or inequalities give."""
    builder = re.fullmatch(r"\\?\{ ?\w(?: ?\\in ?\\mathbb\{R\})? ?(?:\||\\mid|:)([^|]*?)\\?\}", text)
    if builder and len(split_outside(text, r"\\cup|\\setminus|-")) == 1:
        return "", real_set(builder[1].strip())[1]
    for separator, join in ((r",? or |\\cup(?![a-z])", sympy.Union), (r" and ", sympy.Intersection)):
        if len(parts := split_outside(text, separator)) > 1:
            names, sets = zip(*map(real_set, parts), strict=True)
            if len(set(names) - {""}) > 1 or join(*sets) == sympy.EmptySet:
                raise Unreadable
            return max(names), join(*sets)
    if len(parts := split_outside(text, r"\\setminus|\\backslash|-(?= ?\\\{)")) == 2:
        return "", real_set(parts[0])[1] - real_set(parts[1])[1]
    name, value = name_and_value(text)
    if value == "\\mathbb{R}":
        return name, sympy.Interval(-sympy.oo, sympy.oo)
    if inner := bracketed(value):
        ends = [_exact(part) for part in inner[1]]
        if inner[0] == "{}":
            return name, sympy.FiniteSet(*ends)
        if len(ends) == 2 and (interval := sympy.Interval(*ends, inner[0][0] == "(", inner[0][1] == ")")):
            return name, interval
    return (name, sympy.FiniteSet(_exact(value))) if name and not inner else _inequality(text)


def _inequality(text: str) -> tuple[str, Any]:
    parts = [part.strip() for part in re.split("([<>≤≥≠])", text)]
    unknown = [at for at, part in enumerate(parts) if re.fullmatch(NAME, part) and part != "e"]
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
    if not isinstance(value := read_expression(text), sympy.Expr):
        raise Unreadable
    return value.xreplace({number: sympy.Rational(str(number)) for number in value.atoms(sympy.Float)}).doit()
