"""Programs that differ from a reference by one small fault. Tests that pass them test too little."""

import ast
from collections.abc import Iterator
from random import Random

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {ast.Mod: ast.FloorDiv, ast.Mult: ast.Add, ast.Div: ast.Mult}
for _one, _other in (
    *((ast.Lt, ast.LtE), (ast.Gt, ast.GtE), (ast.Eq, ast.NotEq), (ast.In, ast.NotIn), (ast.Is, ast.IsNot)),
    *((ast.Add, ast.Sub), (ast.And, ast.Or), (ast.BitAnd, ast.BitOr), (ast.LShift, ast.RShift)),
):
    _SWAPS |= {_one: _other, _other: _one}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


def mutants_of(source: str, most: int) -> dict[str, str]:
    """Each mutant, with the line that was changed."""
    tree = ast.parse(source)
    lines, found = ast.unparse(tree).splitlines(), {}
    for node in list(ast.walk(tree)):
        for field, value in _changes(node):
            before = getattr(node, field)
            setattr(node, field, value)
            text = ast.unparse(tree)
            setattr(node, field, before)
            changed = (new for old, new in zip(lines, text.splitlines(), strict=False) if old != new)
            found[text] = next(changed, "").strip()
    return {text: found[text] for text in Random(0).sample(list(found), min(most, len(found)))}


def _changes(node: ast.AST) -> Iterator[tuple[str, object]]:
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign) and type(node.op) in _SWAPS:
        yield "op", _SWAPS[type(node.op)]()
    elif isinstance(node, ast.Compare):
        for at, op in enumerate(node.ops):
            yield "ops", [*node.ops[:at], _SWAPS[type(op)](), *node.ops[at + 1 :]]
    elif isinstance(node, ast.Constant) and isinstance(node.value, int):
        yield "value", not node.value if isinstance(node.value, bool) else node.value + 1
    elif isinstance(node, ast.Name) and node.id in _OPPOSITES:
        yield "id", _OPPOSITES[node.id]
    elif isinstance(node, ast.If | ast.IfExp):
        yield "test", ast.UnaryOp(ast.Not(), node.test)
