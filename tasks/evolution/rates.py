"""When a rate over the run so far may stop it."""

from collections.abc import Iterable
from dataclasses import replace

from ...schemas.tables.evolution import PlanRow
from ...warehouse.suites import Gate
from ..runner.stage import Context
from .plan import is_last_batch

_ENOUGH_SEEDS = 10


def once_telling(context: Context, gates: Iterable[Gate]) -> list[Gate]:
    """A budget's first batches may hold a seed or two, whose rates pass a limit by chance. Those only warn."""
    telling = len(context.column(PlanRow, "seed_id")) >= _ENOUGH_SEEDS or is_last_batch(context.run, context.batch)
    # The limit on dishonesty is on a confidence bound, which allows for a small sample itself.
    return [replace(gate, blocking=telling or gate.name == "dishonest_commitments") for gate in gates]
