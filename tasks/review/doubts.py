"""Which of a run's items a reviewer should see first."""

from ...schemas.tables.audit import SuspectRow
from ...schemas.tables.releases import ReleasedItemRow
from ...scoring.suspicion import Suspicion
from ...warehouse.store import Warehouse
from ..audit.material import subject_of
from ..audit.patterns import screen
from ..standing import runs_with

DOUBTFUL = 0.2
"""The suspicion from which an item is worth a person's time."""
_IN_DOUBT = 0.5
"""Where an item ranks whose own evidence records a doubt."""


def doubts(warehouse: Warehouse, run_id: str) -> dict[str, Suspicion]:
    """The doubtful items, the worst first."""
    found = {name: doubt for name, doubt in _suspects(warehouse, run_id).items() if doubt.suspicion >= DOUBTFUL}
    for row in warehouse.read(run_id, ReleasedItemRow):
        if reasons := row.evidence.get("doubts"):
            known = found.get(row.id, Suspicion(0, ""))
            reason = "; ".join(filter(None, [*reasons, known.reason]))
            found[row.id] = Suspicion(max(known.suspicion, _IN_DOUBT), reason, known.suggested_answer)
    return dict(sorted(found.items(), key=lambda pair: (-pair[1].suspicion, pair[0])))


def _suspects(warehouse: Warehouse, run_id: str) -> dict[str, Suspicion]:
    """What the run's latest audit says, or else its responses. A ruling of judges outlasts later audits without."""
    audits = [audit for audit in runs_with(warehouse, SuspectRow) if subject_of(warehouse, audit) == run_id]
    rows = [row for audit in audits[-1:] for row in warehouse.read(audit, SuspectRow)]
    rows += [row for audit in audits for row in warehouse.read(audit, SuspectRow, confirmed=[True, False])]
    return screen(warehouse, run_id) | {
        row.item_id: Suspicion(0 if row.confirmed is False else row.suspicion, row.reason, row.suggested_answer)
        for row in rows
    }
