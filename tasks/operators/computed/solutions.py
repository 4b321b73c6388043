"""Reading the arithmetic out of an equation, a Python program or a worked solution."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from .arithmetic import Unreadable, Working, has_unknown, parse_expression

_MAX_LENGTH = 4000
_FIGURE = r"(?:\d+(?:\.\d+)?|\.\d+)"
_RESULT = re.compile(rf"<<(?P<work>[^<>=]*)=(?P<value>[^<>=]*)>>|=\s*(?P<stated>{_FIGURE})(?!\.?\d|\s*[-+*/]\s*[\d(.])")
# Algebra collects its terms out of sight, and rounding jumps: neither can be replayed with other numbers.
_UNSEEN_STEPS = re.compile(
    r"\b[Ll]et(?:['’]s)? (?:\w+ ){0,8}(?:be|represents?|equals?|=)"
    r"|\b\d+[b-fnp-zA-Z]\s*[-+=]|[-+=(]\s*\d*[b-fnp-z]\b(?! ?[\d(])"
    r"|\b[xyn]\s*[-+=/]|\b[Rr]ound(?:ed|ing|s)? (?:\S+ ){0,2}(?:up|down|to|off)\b|\bremainder of \d"
)


def read_working(solution: str, key: Fraction) -> Working | None:
    """The solution's arithmetic, if it can be read and ends at the key."""
    if len(solution) > _MAX_LENGTH:
        return None
    for read in (_equation, _program, _worked_text):
        with suppress(Unreadable):
            working = read(solution.strip())
            return working if working.steps and working.nodes[working.steps[-1]].value == key else None
    return None


def _equation(text: str) -> Working:
    """`( 76.0 - 25.0 )`, `X=(32+42)-35` or `70-x=27`."""
    sides = sorted((parse_expression(side) for side in text.split("=")), key=has_unknown)
    if len(sides) > 2 or "\n" in text:
        raise Unreadable
    working = Working()
    result = working.add(sides[0], {})
    working.steps.append(working.solve(sides[1], result) if len(sides) == 2 else result)
    return working


def _program(text: str) -> Working:
    """Assignments, bare or in one function, whose last value is returned, printed or left in a variable."""
    code = re.sub(r"^```\w*\n|\n```$", "", text)
    if "<<" in code or not re.search(r"^\s*(?:\w+ *=|def |print\()", code, re.MULTILINE):
        raise Unreadable
    try:
        body = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Unreadable from error
    if body and isinstance(function := body[0], ast.FunctionDef):
        call = f"{function.name}()"
        if function.args.args or any(ast.unparse(line) not in (call, f"print({call})") for line in body[1:]):
            raise Unreadable
        body = function.body
    if sum(1 for line in body for _ in ast.walk(line)) > 900:
        raise Unreadable
    working, variables = Working(), dict[str, int]()
    for line in body:
        match line:
            case ast.Expr(value=ast.Constant(value=str())):
                continue
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                result = variables[name] = working.add(value, variables)
            case ast.AugAssign(target=ast.Name(id=name), op=op, value=value):
                result = variables[name] = working.add(ast.BinOp(ast.Name(name), op, value), variables)
            case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[value])):
                result = working.add(value, variables)
            case ast.Return(value=ast.expr() as value) | ast.Expr(value=value) if line is body[-1]:
                result = working.add(value, variables)
            case _:
                raise Unreadable
        if working.nodes[result].sign or line is body[-1]:
            working.steps.append(result)
    return working


def _worked_text(text: str) -> Working:
    """Prose with `<<3*4=12>>` annotations. A sum written without one counts too, if it comes out right."""
    if _UNSEEN_STEPS.search(text):
        raise Unreadable
    text = re.sub(r"(?<=\d),(?=\d{3}\b)|[$€£]", "", text).translate(str.maketrans("×÷–−", "*/--"))
    working = Working()
    for line in text.splitlines():
        start = 0
        for found in _RESULT.finditer(line):
            before, start = line[start : found.start()], found.end()
            annotated = [found["work"]] if found["work"] else []
            stated = _value(found["stated"] or found["value"])
            work = next((work for work in [*annotated, *_sums(before)] if _is_sum(work, stated)), None)
            if work:
                working.steps.append(working.add(parse_expression(work), {}))
            elif annotated and _value(annotated[0]) != stated:
                raise Unreadable
    return working


def _sums(before: str) -> Iterator[str]:
    """What may be the sum before an equals sign, with its units taken out: the longest reading first."""
    for part in before.rstrip(" =").split("="):
        part = re.sub(r"(?<=[\d\s)])[xX](?=\s*[\d(.])", "*", part)
        part = re.sub(r"/\s?[A-Za-z]+", " ", part)
        part = re.sub(r"(?<=[\d%])(?: +[A-Za-z'’]+){1,3} *(?=[-+*/)]|$)", " ", part)
        tail = re.split(r"[^\d\s.+\-*/()%]|\.(?!\d)", part)[-1]
        # A reading never starts just after a sign, or it would be the end of some longer sum.
        for opening in re.finditer(r"(?:^|(?<=[\d%]) )\s*(?=[\d(.])", tail):
            work = tail[opening.end() :]
            yield re.sub(rf"({_FIGURE}) ?%", r"(\1/100)", work)
            yield work.replace("%", "")


def _is_sum(work: str, stated: Fraction | None) -> bool:
    return stated is not None and bool(re.search(r"[\d)]\s*[-+*/]", work)) and _value(work) == stated


def _value(text: str) -> Fraction | None:
    scratch = Working()
    try:
        return scratch.nodes[scratch.add(parse_expression(text), {})].value
    except Unreadable:
        return None
