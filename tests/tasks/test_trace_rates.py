from datetime import datetime

from benchwright.schemas.tables.traces import TraceRow
from benchwright.tasks.traces.stages import trace_rates, trace_seeds


def trace(number, **fields):
    return TraceRow(**dict.fromkeys(TraceRow.model_fields) | {"id": str(number), "system": "bot"} | fields)


def test_rates_by_period_leave_out_what_was_not_recorded():
    days = [datetime(2027, 1, 3), datetime(2027, 1, 3), datetime(2027, 1, 4), None]
    traces = [trace(i, happened_at=day, escalated=i == 0) for i, day in enumerate(days)] + [trace(9)]
    rates = {(row.period, row.signal): (row.rate, row.n) for row in trace_rates(traces, "week")}
    expected = {"2026-W53": (0.5, 2), "2027-W01": (0, 1), "all": (0.25, 4)}
    assert rates == {(period, signal): rate for period, rate in expected.items() for signal in ("escalated", "any")}


def test_one_bad_conversation_is_one_piece_of_evidence():
    apart, together = (
        trace_rates([trace(i, session=str(i // size), defect=i < 20) for i in range(100)], "day")[0] for size in (1, 20)
    )
    assert apart.rate == together.rate
    assert together.low < 0.05 < 0.13 < apart.low


def test_each_failed_question_is_one_seed_and_disputed_corrections_suggest_nothing():
    asked = [("Fee?", "5"), ("fee? ", None), ("Hours?", "9"), ("Hours?", "10"), ("Hours?", "9")]
    traces = [trace(i, question=question, correction=fix, corrected=True) for i, (question, fix) in enumerate(asked)]
    seeds = trace_seeds([*traces, trace(7, question="Fine?", corrected=False), trace(8, defect=True)])
    assert [(one.question, one.suggested_answer, one.failures) for one in seeds] == [
        ("Hours?", None, 3),
        ("Fee?", "5", 2),
    ]
