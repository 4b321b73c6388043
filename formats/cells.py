"""Keeping text from running as a formula when a CSV file is opened in a spreadsheet."""

import re

_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def protect_cell(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run. `restore_cell` undoes it exactly."""
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def restore_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
