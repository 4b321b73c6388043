"""The one grader. It needs only the standard library, so that exports can carry a copy."""

from .grader import grade, grade_in_run, has_formula, same_answer
from .notation import format_number, parse_number
from .prose import parse_boolean
from .reasoning import Split, split_reasoning

__all__ = [
    "Split",
    "format_number",
    "grade",
    "grade_in_run",
    "has_formula",
    "parse_boolean",
    "parse_number",
    "same_answer",
    "split_reasoning",
]
