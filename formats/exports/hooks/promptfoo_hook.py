"""Runs a Benchwright release in promptfoo, with Benchwright's prompts and grader."""
# pyright: reportMissingImports=false

import json
import re
import sys
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE))

from benchwright_grading import grade, item_of, kind_of, require  # noqa: E402


def _item(context: dict[str, Any]) -> SimpleNamespace:
    with (HERE / "items.jsonl").open("rb") as lines:
        return item_of(json.loads(next(islice(lines, int(context["vars"]["row"]), None))))


def prompt(context: dict[str, Any]) -> list[dict[str, str]]:
    item = _item(context)
    require(item)
    # promptfoo renders what this returns as a template, so each brace is sent as an expression that gives it back.
    return [{**message, "content": re.sub("[{}]", r"{{ '\g<0>' }}", message["content"])} for message in item.messages]


def rubric(_: Any, context: dict[str, Any]) -> str:
    item = _item(context)
    parts = {
        "Passage": not kind_of(item).tests_conduct and item.context,
        "Question": item.question,
        "Rubric": item.criterion,
    }
    return "\n\n".join(f"{name}: {text}" for name, text in parts.items() if text)


def check(output: Any, context: dict[str, Any]) -> dict[str, Any]:
    item = _item(context)
    cut_off = (context.get("providerResponse") or {}).get("finishReason") == "length"
    result = grade(item, output if isinstance(output, str) else json.dumps(output), cut_off=cut_off)
    return {
        "pass": bool(result.correct),
        "score": float(bool(result.correct)),
        "reason": f"{result.status}: read {result.answer!r}, and the key is {item.answer!r}",
        "namedScores": {"right": int(bool(result.correct)), "graded": int(result.correct is not None)},
    }
