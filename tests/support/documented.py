"""The queries of docs/sql.md."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
QUERIES = dict(re.findall(r"^### (.+?)\n+```sql\n(.+?)\n```", (DOCS / "sql.md").read_text("utf-8"), re.M | re.S))
