"""Views that are queries over other views."""

from dataclasses import dataclass

from ..schemas.tables.base import Row
from ..schemas.tables.releases import ReleasedItemRow


@dataclass(frozen=True)
class Derived:
    name: str
    description: str
    like: type[Row]
    """The table whose columns it has."""
    select: str


DERIVED = (
    Derived(
        "current_items",
        "The items of each benchmark's live release.",
        ReleasedItemRow,
        """SELECT released_items.*
        FROM (SELECT benchmark, max(version) AS version FROM releases WHERE status = 'published' GROUP BY benchmark)
        JOIN released_items USING (benchmark, version)""",
    ),
)
