"""`harder_code`: a harder function in place of a code seed's, with tests that execution writes."""

import ast
from collections.abc import Sequence
from typing import Any

from ....kinds.code import given_code
from ....schemas.errors import BenchwrightError
from ....schemas.items import Item
from ....schemas.kinds import kind_of
from ....schemas.registry import register
from ....scoring.grading import same_answer
from ....scoring.grading.values import NO_LITERAL, parse_literal
from ....scoring.sandbox import LIMITS_NOTE, drive_program, run_tests, sandbox_fault
from .base import Dispute, SolutionFirst, part
from .mutants import mutants_of

_LEAST_INPUTS, _MOST_INPUTS, _LONGEST_VALUE = 8, 60, 2000
_DRAWN, _DRAWN_TESTS = 200, 30
_MUTANTS, _MOST_SURVIVORS = 30, 0.3
"""Some mutants do just what the reference does, so no test can catch them."""
_EXAMPLES = 2
_FAILED = "raises "
_DRAW = """
import random
def draw(module, count):
    drawn = [module.sample(random.Random(number)) for number in range(count)]
    return [[repr(tuple(arguments)) for arguments in inputs] for inputs in (module.INPUTS, drawn)]
"""
_CALL_EACH = """
import ast
_report = []
for text in {inputs!r}:
    try:
        _report.append(repr(candidate(*ast.literal_eval(text))))
    except Exception as error:
        _report.append({failed!r} + repr(error))
"""


@register
class HarderCode(SolutionFirst):
    name = "harder_code"
    mends = True
    key_note = "The tests' outputs come from running the reference. They catch the seed's solution and its mutants."

    def applies_to(self, seed: Item) -> bool:
        return kind_of(seed).executed and bool(seed.entry_point) and not sandbox_fault()

    def briefing(self, seed: Item) -> dict[str, Any]:
        return {"program_limits": LIMITS_NOTE, "least": _LEAST_INPUTS}

    def build(self, reply: str, seed: Item) -> Item:
        reference, statement, name = part(reply, "reference"), part(reply, "statement"), seed.entry_point or ""
        head = _head(reference, name)
        chosen, drawn = _inputs(part(reply, "inputs"))
        expected = _expected(reference, name, [*chosen, *drawn])
        tested = [*chosen, *drawn[:_DRAWN_TESTS]]
        if len({expected[arguments] for arguments in tested}) < 2:
            raise ValueError("Every input gives the same output.")
        if seed.answer:
            # A seed's solution that only crashes shows a new signature, and no harder task.
            old = _outputs(seed.answer, name, list(expected), given_code(seed.question)) or {}
            wrong = [each for each in _differing(expected, old) if not old[each].startswith(_FAILED)]
            if not wrong:
                raise ValueError("The original's solution must run on your inputs, and give a wrong output on some.")
            tested += wrong[:1]
        tested += _catch_mutants(reference, name, expected, tested)
        examples = "\n".join(f"{name}({_spread(each)}) == {expected[each]}" for each in chosen[:_EXAMPLES])
        checks = "\n".join(f"    {_assertion(each, expected[each])}" for each in dict.fromkeys(tested))
        item = Item(
            id=seed.id,
            kind=seed.kind,
            question=f"{statement}\n\n{examples}\n\n```python\n{head}\n```",
            context=seed.context,
            answer=reference,
            tests=f"def check(candidate):\n{checks}",
            entry_point=name,
        )
        if not same_answer(item, reference):
            raise ValueError("The reference gives other outputs when it is run again.")
        if same_answer(item, f"def {name}(*_): return None") or (seed.answer and same_answer(item, seed.answer)):
            raise ValueError("The original's solution passes every test.")
        return item

    def dispute(self, item: Item, solution: str) -> Dispute | None:
        calls = [node for node in ast.walk(ast.parse(item.tests or "")) if isinstance(node, ast.Call)]
        named = (call for call in calls if ast.unparse(call.func) in ("candidate", item.entry_point))
        # Tests that a reviewer edited may pass more than literals.
        values = (parse_literal(ast.unparse(ast.Tuple(call.args))) for call in named if not call.keywords)
        inputs = [repr(value) for value in values if value is not NO_LITERAL]
        wanted, given = (_outputs(program, item.entry_point or "", inputs) for program in (item.answer, solution))
        if not (wanted and given and (differing := _differing(wanted, given))):
            return None
        case = min(differing, key=len)
        return Dispute(f"What must {item.entry_point}({_spread(case)}) give?", wanted[case], given[case])


def _head(reference: str, name: str) -> str:
    try:
        functions = [node for node in ast.parse(reference).body if isinstance(node, ast.FunctionDef)]
    except (SyntaxError, ValueError, RecursionError) as error:
        raise ValueError(f"The reference is not valid Python: {error}") from None
    if not (own := [node for node in functions if node.name == name]):
        raise ValueError(f"The reference must define {name}.")
    return f"def {name}({ast.unparse(own[-1].args)}):\n    ..."


def _inputs(program: str) -> tuple[list[str], list[str]]:
    """The generator's own inputs and the random ones, each as the text of a tuple of arguments."""
    outcome = drive_program(program, _DRAW, "draw", _DRAWN, seconds=5)
    if outcome.status != "ok":
        raise ValueError(f"The inputs cannot be made: {outcome.detail}")
    chosen, drawn = (list(dict.fromkeys(map(str, inputs))) for inputs in outcome.value)
    if len(chosen) < _LEAST_INPUTS:
        raise ValueError(f"INPUTS needs at least {_LEAST_INPUTS} different entries.")
    for text in (*chosen, *drawn):
        if len(text) > _LONGEST_VALUE or not isinstance(parse_literal(text), tuple):
            raise ValueError(f"An input is not a literal of at most {_LONGEST_VALUE:,} characters: {text[:200]}")
    return chosen[:_MOST_INPUTS], [text for text in drawn if text not in chosen]


def _expected(reference: str, name: str, inputs: Sequence[str]) -> dict[str, str]:
    if (outputs := _outputs(reference, name, inputs)) is None:
        raise ValueError("The reference does not load, or needs over two seconds for all the inputs together.")
    for arguments, output in outputs.items():
        value = parse_literal(output)
        if value is NO_LITERAL or len(output) > _LONGEST_VALUE:
            raise ValueError(f"The reference must return a short literal. On {arguments[:200]}: {output[:200]}")
        if not isinstance(value, float) and _has_float(output):
            raise ValueError("An output may be one float, but may not hold floats: they cannot be compared exactly.")
    return outputs


def _has_float(literal: str) -> bool:
    return any(isinstance(getattr(node, "value", None), float) for node in ast.walk(ast.parse(literal)))


def _outputs(program: str, name: str, inputs: Sequence[str], given: str = "") -> dict[str, str] | None:
    """The text of each input's output. None if the program does not load, or is too slow."""
    outcome = run_tests(program, _CALL_EACH.format(inputs=list(inputs), failed=_FAILED), name, given=given, seconds=2)
    if outcome.status == "unavailable":
        raise BenchwrightError(f"The sandbox failed: {outcome.detail}")
    return dict(zip(inputs, outcome.value, strict=True)) if outcome.status == "ok" else None


def _differing(expected: dict[str, str], outputs: dict[str, str]) -> list[str]:
    def same(wanted: Any, given: Any) -> bool:
        if isinstance(wanted, float) and isinstance(given, int | float):
            return abs(given - wanted) <= _slack(wanted)
        return wanted == given

    return [each for each in outputs if not same(parse_literal(expected[each]), parse_literal(outputs[each]))]


def _catch_mutants(reference: str, name: str, expected: dict[str, str], tested: Sequence[str]) -> list[str]:
    """The further inputs that catch mutants which `tested` lets pass."""
    mutants, added, survivors = mutants_of(reference, _MUTANTS), list[str](), []
    for mutant, line in mutants.items():
        outputs = _outputs(mutant, name, list(dict.fromkeys([*tested, *added])))
        if outputs is None or _differing(expected, outputs):
            continue
        if catching := _differing(expected, _outputs(mutant, name, list(expected)) or {}):
            added.append(min(catching, key=len))
        else:
            survivors.append(line)
    if len(survivors) > max(1, _MOST_SURVIVORS * len(mutants)):
        lines = "\n".join(survivors)
        raise ValueError(f"No input shows the fault when a line of the reference is changed to one of these:\n{lines}")
    return added


def _spread(arguments: str) -> str:
    return arguments[1:-1].removesuffix(",")


def _slack(value: float) -> float:
    return 1e-6 * max(1, abs(value))


def _assertion(arguments: str, output: str) -> str:
    call = f"candidate({_spread(arguments)})"
    if isinstance(value := parse_literal(output), float):
        return f"assert abs({call} - {output}) <= {_slack(value):.3g}"
    return f"assert {call} == {output}"
