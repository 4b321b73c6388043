"""When a rate over the run so far may stop it."""

from collections.abc import Iterable
from dataclasses import replace

from ...warehouse.suites import Gate
from ..runner.stage import Context
from .plan import is_last_batch

_ENOUGH = 20


def once_telling(context: Context, gates: Iterable[Gate]) -> list[Gate]:
    """A budget's first batch, or a quiet night, has a few values that pass a limit by chance. Those only warn."""
    final = context.run.row.flow != "nightly" and is_last_batch(context.run, context.batch)
    # The limit on dishonesty is on a confidence bound, which allows for a small sample itself.
    return [
        replace(gate, blocking=final or len(gate.values) >= _ENOUGH or gate.name == "dishonest_commitments")
        for gate in gates
    ]
