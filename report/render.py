"""Drawing a report as one HTML file, with no script and nothing to fetch."""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .axes import bottom_axis, colours, number, stretches, value_axis
from .document import Report

OPEN_ROWS = 16
"""A longer chart or table folds the rest of its rows away."""
MOST_ROWS = 300
"""Past this many, rows are counted but not drawn."""

# Control codes, and the marks that would turn the surrounding text around.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

TEMPLATES = Path(__file__).parent / "templates"


def environment(*folders: Path) -> Environment:
    """For pages that draw the document's blocks, from templates in `folders`."""
    made = Environment(
        loader=FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"number": number, "kind": lambda block: type(block).__name__.lower()}
    made.globals |= {"value_axis": value_axis, "bottom_axis": bottom_axis, "stretches": stretches}
    made.globals |= {"colours": colours, "OPEN_ROWS": OPEN_ROWS, "MOST_ROWS": MOST_ROWS}
    return made


_ENVIRONMENT = environment()


def printable(page: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", page)


def render(report: Report) -> str:
    return printable(_ENVIRONMENT.get_template("page.html.jinja").render(report=report))
