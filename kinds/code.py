"""Python functions, graded by their tests in the sandbox. The key is a reference solution, if there is one."""

from __future__ import annotations

import ast
import builtins
import re
import textwrap
import warnings
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..schemas.kinds import Grade, Kind
from ..schemas.registry import register
from ..scoring.grading.marked import code_blocks
from ..scoring.grading.refusal import refuses
from ..scoring.sandbox import run_tests, sandbox_fault

if TYPE_CHECKING:
    from ..schemas.items import Item

_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_CODE_STARTS = re.compile(r"^(?:import \w|from [\w.]+ import |(?:async )?def \w|class \w|@\w)", re.MULTILINE)
_CODE_ENDS = re.compile(r"^(?:```|</\w+>|\[/\w+\]|[A-Z][a-z]* [a-z`][^\n=]*[.:]$)", re.MULTILINE)
_SETUP_COLUMNS = ("test_imports", "test_setup_code")


@register
class Code(Kind):
    name = "code"
    executed = blocking = True
    fields = ("tests", "entry_point")
    columns = MappingProxyType(
        {
            "question": "question prompt text problem instruction description",
            "answer": "answer canonical_solution reference_solution code reference solution",
            "context": "context",
            "tests": "tests test_list test assertion test_code unit_tests",
            "entry_point": "entry_point function_name",
        }
    )

    def match(self, item: Item, text: str) -> Grade:
        if not (program := program_in(text, item)):
            return Grade(False, status="refused" if refuses(text) else "no_answer", tier="executed")
        outcome = run_tests(program, item.tests or "", item.entry_point, given=given_code(item.question))
        if outcome.status == "unavailable":
            return Grade(None, program, "error", detail=outcome.detail)
        return Grade(outcome.status == "ok", program, tier="executed", detail=outcome.detail or None)

    def is_key(self, item: Item, answer: str) -> bool:
        return self.match(item, answer).correct is True

    def instruction(self, item: Item) -> str:
        what = f"the whole of `{item.entry_point}`" if item.entry_point else "the whole solution"
        return f"Write {what} in Python, with the standard library only. End with the code, in one ```python block."

    def check(self, item: Item) -> None:
        if not (item.tests or "").strip():
            raise ValueError("a code item needs tests; see read.columns.tests")

    def recognises(self, row: Mapping[str, Any]) -> bool:
        return bool(re.search(r"\bassert", str(row.get("tests"))))

    def complete(self, fields: dict[str, Any], folder: Path) -> dict[str, Any]:
        setup = [fields["metadata"].pop(name, None) or "" for name in _SETUP_COLUMNS]
        parts = ["\n".join(part) if isinstance(part, list) else str(part) for part in (*setup, fields["tests"] or "")]
        tests, question = "\n".join(filter(None, parts)).replace("\r\n", "\n"), fields["question"]
        if not (tree := _parsed(tests)):
            raise ValueError("the tests are not valid Python")
        answer = fields["answer"].replace("\r\n", "\n")
        entry = fields["entry_point"] or _tested_function(tree, f"{given_code(question)}\n{answer}")
        if answer and entry and not _defines(answer, entry):
            answer = _continued(question, answer, entry) or answer
        if entry and not re.search(rf"\b{re.escape(entry)} ?[(:`]", question):
            # As in MBPP, only a test shows the function's name and arguments.
            shown = next((node for node in tree.body if isinstance(node, ast.Assert)), None)
            question += f"\nIt must pass tests such as:\n{ast.unparse(shown)}" if shown else ""
        return fields | {"question": question, "answer": answer, "tests": tests, "entry_point": entry}

    def libraries(self, item: Item) -> set[str]:
        return {"nono-py", "psutil", "pyseccomp"}

    def fault(self) -> str | None:
        return sandbox_fault()


def given_code(question: str) -> str:
    """The code that a question starts a solution with: imports, helpers and the function's head."""
    for code in (question, *(code for _, code in code_blocks(question)[-1:])):
        for whole in (code, f"{code}\n    pass"):
            if (tree := _parsed(whole)) and any(isinstance(node, _DEFINITIONS) for node in tree.body):
                return "\n".join(
                    ast.unparse(node) for node in tree.body if isinstance(node, (*_DEFINITIONS, ast.Assign))
                )
    return ""


def program_in(text: str, item: Item) -> str | None:
    """The last code that defines the function, after the definitions in other blocks. A bare body counts too."""
    entry = item.entry_point
    fenced = [
        textwrap.dedent(code) for language, code in code_blocks(text) if language in ("", "py", "python", "python3")
    ]
    blocks = [code for code in fenced if code.strip()] or [_without_prose(text)]
    for at in reversed(range(len(blocks))):
        if _defines(blocks[at], entry):
            others = [node for code in blocks[:at] if (tree := _parsed(code)) for node in tree.body]
            later = [node for code in blocks[at + 1 :] if (tree := _parsed(code)) for node in tree.body]
            others += [node for node in later if isinstance(node, ast.FunctionDef) and node.name in blocks[at]]
            future = "__future__" in blocks[at]
            kept = [ast.unparse(node) for node in others if isinstance(node, _DEFINITIONS) and not future]
            return "\n".join([*kept, blocks[at]])
    if entry and (whole := _continued(item.question, blocks[-1], entry)):
        return whole
    return blocks[-1] if fenced or re.search(r"^\s*(?:def|class|import|return) ", text, re.MULTILINE) else None


def _without_prose(text: str) -> str:
    """The code in a reply that does not fence it, but may have a sentence or a tag on either side."""
    if _parsed(text):
        return text
    start = _CODE_STARTS.search(text) if _CODE_ENDS.match(text) or text.startswith(("<", "[")) else None
    return _CODE_ENDS.split(text[start.start() :] if start else text)[0] or text


def _continued(question: str, body: str, entry: str) -> str | None:
    """The question's function with this body. Readers and providers trim the indent of a first line."""
    if not _defines(given_code(question), entry) or not re.search(r"\b(?:return|yield)\b", body):
        return None
    indent = re.findall(r"^[ \t]+(?=\S)", question, re.MULTILINE)[-1:] or ["    "]
    bodies = (indent[0] + body.lstrip(), textwrap.indent(body, indent[0]))
    return next((whole for text in bodies if _compiles(whole := f"{question.rstrip()}\n{text}")), None)


def _parsed(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _compiles(code: str) -> bool:
    tree = _parsed(code)
    return tree is not None and not any(isinstance(node, ast.Return) for node in tree.body)


def _defines(code: str, name: str | None) -> bool:
    word = re.escape(name) if name else r"\w+"
    return bool(
        re.search(rf"^(?:(?:async )?def|class) +{word}\b" + (rf"|^{word} *=" if name else ""), code, re.MULTILINE)
    )


def _tested_function(tests: ast.Module, solution: str) -> str | None:
    """The outermost function that the first assertion calls and that the solution defines."""
    asserts = [node for node in ast.walk(tests) if isinstance(node, ast.Assert)]
    calls = [node.func for each in asserts for node in ast.walk(each) if isinstance(node, ast.Call)]
    names = [call.id for call in calls if isinstance(call, ast.Name)]
    if own := [name for name in names if _defines(solution, name)]:
        return own[0]
    if "candidate" in names:
        return next(reversed(re.findall(r"^def (\w+)", solution, re.MULTILINE)), None)
    return next((name for name in names if not hasattr(builtins, name)), None)
