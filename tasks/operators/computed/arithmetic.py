"""A solution's arithmetic as a flat list of nodes. Text is parsed with `ast` and never run."""

import ast
import operator
import re
from dataclasses import dataclass, field
from fractions import Fraction

OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "/"}
_INVERSE = {"+": "-", "-": "+", "*": "/", "/": "*"}
_MAX_NODES = 200
_MAX_VALUE = 10**15


class Unreadable(Exception):
    """The solution holds something other than plain arithmetic."""


@dataclass(frozen=True)
class Node:
    """A number written in the solution (no sign), or an operation on two earlier nodes."""

    value: Fraction
    sign: str = ""
    left: int = -1
    right: int = -1


@dataclass
class Working:
    """The nodes in the order of computing, and those whose result the solution states. The last step is the key."""

    nodes: list[Node] = field(default_factory=list)
    steps: list[int] = field(default_factory=list)

    def add(self, tree: ast.expr, variables: dict[str, int]) -> int:
        """Append an expression's nodes, and return the index of its result."""
        match tree:
            case ast.Constant(value=int() | float() as number) if not isinstance(number, bool) and number < _MAX_VALUE:
                return self._append(Node(Fraction(str(number))))
            case ast.Name(id=name) if name in variables:
                return variables[name]
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return self.add(operand, variables)
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _SIGNS:
                index = self._combine(_SIGNS[type(op)], self.add(left, variables), self.add(right, variables))
                return self._whole(index) if isinstance(op, ast.FloorDiv) else index
            case ast.Call(func=ast.Name(id="int" | "round"), args=[inner], keywords=[]):
                return self._whole(self.add(inner, variables))
        raise Unreadable

    def solve(self, side: ast.expr, equals: int) -> int:
        """Undo the operations round an unknown that stands once in `side`, and return the unknown's index."""
        if isinstance(side, ast.Name):
            return equals
        if not isinstance(side, ast.BinOp) or type(side.op) not in _SIGNS:
            raise Unreadable
        sign = _SIGNS[type(side.op)]
        if has_unknown(side.left):
            return self.solve(side.left, self._combine(_INVERSE[sign], equals, self.add(side.right, {})))
        known = self.add(side.left, {})
        undone = self._combine(_INVERSE[sign], equals, known) if sign in "+*" else self._combine(sign, known, equals)
        return self.solve(side.right, undone)

    def _whole(self, index: int) -> int:
        # Rounding changes nothing in a whole number, and new numbers keep whole results whole.
        if self.nodes[index].value.denominator != 1:
            raise Unreadable
        return index

    def _combine(self, sign: str, left: int, right: int) -> int:
        if sign == "/" and not self.nodes[right].value:
            raise Unreadable
        return self._append(Node(OPERATIONS[sign](self.nodes[left].value, self.nodes[right].value), sign, left, right))

    def _append(self, node: Node) -> int:
        if len(self.nodes) >= _MAX_NODES or max(abs(node.value.numerator), node.value.denominator) > _MAX_VALUE:
            raise Unreadable
        self.nodes.append(node)
        return len(self.nodes) - 1


def has_unknown(tree: ast.expr) -> bool:
    return any(isinstance(part, ast.Name) for part in ast.walk(tree))


def parse_expression(text: str) -> ast.expr:
    """The tree of one line of figures, signs, brackets and names."""
    # Python warns about "2(3)" and "3in" as it parses, so they are turned away first.
    if len(text) > 400 or not re.fullmatch(r"[\w\s.+\-*/()]+", text) or re.search(r"[\d.][^\W\d]|[\d)]\s*\(", text):
        raise Unreadable
    try:
        return ast.parse(text.strip(), mode="eval").body
    except SyntaxError as error:
        raise Unreadable from error
