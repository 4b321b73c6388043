"""The stages of `import traces`."""

from ...formats.trace_sheet import review_sheet
from ...formats.traces import read_traces
from ...schemas.errors import InputError
from ...schemas.tables.base import Row
from ...schemas.tables.portfolio import TraceRateRow, TraceRow, TraceScoreRow, TraceSeedRow
from ...schemas.tables.runs import SetAsideRow
from ...warehouse.files import published
from ...warehouse.suites import Gate
from ..ingest import bad_rows_gate, set_aside
from ..runner.stage import Context, Stage
from .trace_rates import trace_rates, trace_seeds
from .trace_review import sheet_path

_LATEST_SCORES = """
SELECT model, benchmark, item_set, run_id AS scored_in, value AS score, low, high, n
FROM scores JOIN runs USING (run_id)
WHERE metric IN ('accuracy', 'passed') AND item_set IN ('items', 'release', 'scenarios')
  AND value IS NOT NULL AND status IN ('done', 'degraded', 'partial')
QUALIFY run_id = max(run_id) OVER (PARTITION BY model, benchmark, item_set)
ORDER BY benchmark, item_set, model
"""


async def _ingest(context: Context) -> list[Row]:
    config = context.config
    try:
        found = read_traces(context.run.arguments["source"], config.read, day_first=config.portfolio.day_first)
    except InputError as error:
        if " read." not in str(error):
            raise
        raise InputError(f"{error}\nFor traces, give that with --set: the config's `read` describes seeds.") from None
    return [*found.rows, *set_aside(context, found.bad_rows, found.notes)]


def _gates(context: Context) -> list[Gate]:
    return bad_rows_gate(context, TraceRow)


async def _rates(context: Context) -> list[Row]:
    config, traces = context.config, context.read(TraceRow)
    scores = context.run.warehouse.query(_LATEST_SCORES)
    rows: list[Row] = [*trace_rates(traces, config.portfolio.period)]
    for system in sorted({trace.system for trace in traces}):
        # Logs often hold the provider's name for a model, with or without the provider.
        names = {name for name, spec in config.models.items() if system in (spec.model, spec.model.partition("/")[2])}
        names = {config.portfolio.systems[system]} if system in config.portfolio.systems else {system, *names}
        rows += [TraceScoreRow(system=system, **score) for score in scores if score["model"] in names]
    return rows


async def _seeds(context: Context) -> list[TraceSeedRow]:
    seeds, path = trace_seeds(context.read(TraceRow)), sheet_path(context.run)
    if seeds and not path.exists():  # On a rerun it may already hold a person's answers.
        with published(path) as scratch:
            scratch.write_bytes(review_sheet(seeds))
    return seeds


INGEST = Stage("ingest", (TraceRow, SetAsideRow), _ingest, gates=_gates)
RATES = Stage("rates", (TraceRateRow, TraceScoreRow), _rates)
SEEDS = Stage("seeds", (TraceSeedRow,), _seeds)
