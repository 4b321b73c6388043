"""The queries and recipes of docs/sql.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_GUIDE = (DOCS / "sql.md").read_text("utf-8")
QUERIES = dict(
    re.findall(r"^### (.+?)\n+```sql\n(.+?)\n```", _GUIDE.partition("## From your own tools")[0], re.M | re.S)
)


def recipe(title):
    """The blocks of code under a heading."""
    section = re.split(r"^##+ ", _GUIDE.partition(f"### {title}\n")[2], flags=re.M)[0]
    return re.findall(r"^```\w+\n(.+?)^```", section, re.M | re.S)
