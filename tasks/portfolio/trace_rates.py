"""What production traces add up to: rates of things going wrong, and the questions that they went wrong on."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...schemas.settings.portfolio import Period
from ...schemas.tables.portfolio import SIGNALS, TraceRateRow, TraceRow, TraceSeedRow
from ...scoring.intervals import mean_interval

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
