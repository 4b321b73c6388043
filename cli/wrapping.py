"""Printing a labelled passage of an item's or a model's text."""

import shutil
import textwrap

from .printing import plain

_WIDEST = 120


def print_wrapped(label: str, text: str) -> None:
    """Every line is indented past the label, so that no text can pass for a label of ours."""
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST) - len(label), 20)
    lines = [part for line in plain(text).splitlines() for part in textwrap.wrap(line, width) or [""]]
    print(label + textwrap.indent("\n".join(lines), " " * len(label))[len(label) if lines and lines[0] else 0 :])
