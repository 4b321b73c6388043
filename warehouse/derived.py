"""Views that are queries over other views."""

from dataclasses import dataclass

from ..schemas.tables.base import Row
from ..schemas.tables.releases import CurrentItem, ReleaseNow, SeenBy


@dataclass(frozen=True)
class Derived:
    name: str
    model: type[Row]
    """Its columns, key and description."""
    select: str
    needs: str
    """A stored table without whose rows it has none."""


DERIVED = (
    Derived(
        "releases",
        ReleaseNow,
        """SELECT made.* REPLACE (
            coalesce(decided.status, made.status) AS status,
            CASE WHEN decided.status IS NULL THEN made.reason ELSE decided.reason END AS reason
        )
        FROM releases_as_made AS made LEFT JOIN (
            SELECT * FROM release_decisions
            QUALIFY row_number() OVER (PARTITION BY benchmark, version ORDER BY decided_at DESC) = 1
        ) AS decided USING (benchmark, version)""",
        "releases_as_made",
    ),
    Derived(
        "current_items",
        CurrentItem,
        """SELECT released_items.*
        FROM (SELECT benchmark, max(version) AS version FROM releases WHERE status = 'published' GROUP BY benchmark)
        JOIN released_items USING (benchmark, version)""",
        "released_items",
    ),
    Derived(
        "seen_by",
        SeenBy,
        # A call to the generator is about the seed: it sees what it writes, and the retired item that it is shown.
        """WITH sent AS (SELECT run_id, subject, draw, provider, model, called_at FROM calls WHERE tries > 0),
        generated AS (
            SELECT run_id, seed_id AS subject, id FROM candidates WHERE author IS NOT NULL
            UNION ALL SELECT run_id, seed_id, id FROM items WHERE item_set = 'retired'
        ),
        seen AS (
            SELECT run_id, subject AS id, provider, model, called_at FROM sent
            UNION ALL SELECT run_id, id, provider, model, called_at
            FROM sent JOIN generated USING (run_id, subject) WHERE draw LIKE 'generate%'
        )
        SELECT arg_min(run_id, called_at) AS run_id, benchmark, id AS item_id, provider, model,
            min(called_at) AS first_seen, max(called_at) AS last_seen
        FROM seen JOIN (SELECT DISTINCT benchmark, id FROM released_items) USING (id)
        GROUP BY benchmark, id, provider, model""",
        "released_items",
    ),
)
