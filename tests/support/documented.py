"""The queries and recipes of docs/sql.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
QUERIES = dict(re.findall(r"^### (.+?)\n+```sql\n(.+?)\n```", (DOCS / "sql.md").read_text("utf-8"), re.M | re.S))


def recipe(title):
    """The blocks of code under a heading."""
    section = re.split(r"^##+ ", (DOCS / "sql.md").read_text("utf-8").partition(f"### {title}\n")[2], flags=re.M)[0]
    return re.findall(r"^```\w+\n(.+?)^```", section, re.M | re.S)
