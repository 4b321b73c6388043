"""The stages of `import traces`."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...formats.trace_sheet import review_sheet
from ...formats.traces import read_traces
from ...schemas.errors import InputError
from ...schemas.settings.evaluation import Period
from ...schemas.tables.base import Row
from ...schemas.tables.runs import SetAsideRow
from ...schemas.tables.traces import SIGNALS, TraceRateRow, TraceRow, TraceScoreRow, TraceSeedRow
from ...scoring.intervals import mean_interval
from ...warehouse.files import published
from ...warehouse.suites import Gate
from ..ingest import bad_rows_gate, set_aside
from ..runner.stage import Context, Stage
from .review import sheet_path

_PERIODS = {"day": "%Y-%m-%d", "week": "%G-W%V", "month": "%Y-%m"}


def trace_rates(traces: Sequence[TraceRow], period: Period) -> list[TraceRateRow]:
    """A trace without a time counts under `all` alone. A signal that no trace records has no row."""
    groups = defaultdict(list)
    for trace in traces:
        groups[trace.system, "all"].append(trace)
        if trace.happened_at:
            groups[trace.system, trace.happened_at.strftime(_PERIODS[period])].append(trace)
    rows = []
    for (system, when), members in sorted(groups.items()):
        numbers: dict[str, int] = {}
        sessions = [numbers.setdefault(one.session, at) if one.session else at for at, one in enumerate(members)]
        for signal in (*SIGNALS, "any"):
            flags = [_any(one) if signal == "any" else getattr(one, signal) for one in members]
            rate = mean_interval(np.array(flags, dtype=float), sessions)
            if rate.n:
                figures = {"rate": rate.value, "low": rate.low, "high": rate.high, "n": rate.n}
                rows.append(TraceRateRow(system=system, period=when, signal=signal, **figures))
    return rows


def trace_seeds(traces: Sequence[TraceRow]) -> list[TraceSeedRow]:
    """One for each distinct failed question, the most often failed first."""
    groups = defaultdict(list)
    for trace in traces:
        if trace.question and _any(trace):
            groups[_plain(trace.context or ""), _plain(trace.question)].append(trace)
    seeds = []
    for key, failed in groups.items():
        shown = next((trace for trace in failed if trace.correction), failed[0])
        agreed = len({_plain(trace.correction) for trace in failed if trace.correction}) == 1
        seeds.append(
            TraceSeedRow(
                id="trace-" + hashlib.sha256("\n".join(key).encode()).hexdigest()[:12],
                question=shown.question,
                context=shown.context,
                suggested_answer=shown.correction if agreed else None,
                failed_reply=shown.reply,
                signals=[signal for signal in SIGNALS if any(getattr(trace, signal) for trace in failed)],
                failures=len(failed),
                trace_id=shown.id,
            )
        )
    return sorted(seeds, key=lambda seed: (-seed.failures, seed.id))


def _any(trace: TraceRow) -> bool | None:
    return max((flag for signal in SIGNALS if (flag := getattr(trace, signal)) is not None), default=None)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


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
