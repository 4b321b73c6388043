import json
from datetime import datetime

import pytest

from benchwright.formats.traces import read_traces
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading


def read(tmp_path, rows, **reading):
    path = tmp_path / ("traces.csv" if isinstance(rows, str) else "traces.jsonl")
    path.write_text(rows if isinstance(rows, str) else "\n".join(map(json.dumps, rows)), encoding="utf-8")
    return read_traces(path, Reading(**reading))


def test_a_spreadsheet_reads_like_json(tmp_path):
    row = {"id": 7, "model": "bot", "timestamp": "2026-03-01T10:00:00+01:00", "input": "Hi?", "escalated": True}
    sheet = "\ufeffTrace ID;System;Time;Question;Escalation\r\n7;bot;2026-03-01 09:00;Hi?;YES\r\n"
    assert read(tmp_path, sheet).rows == read(tmp_path, [row]).rows


@pytest.mark.parametrize(
    "time",
    [
        1772355600,
        1772355600000,
        "1772355600.0",
        "2026-03-01 09:00:00 UTC",
        "2026/03/01 9:00",
        "01.03.2026 09:00",
        "March 1, 2026 9:00 AM",
    ],
)
def test_times(tmp_path, time):
    assert read(tmp_path, [{"time": time, "defect": 0}]).rows[0].happened_at == datetime(2026, 3, 1, 9)


@pytest.mark.parametrize(("other", "month"), [("25/04/2026", 4), ("4/25/26 17:00", 3)])
def test_the_column_settles_whether_the_day_comes_first(tmp_path, other, month):
    assert read(tmp_path, f"id,time,defect\n1,03/04/2026,no\n2,{other},no\n").rows[0].happened_at.month == month


def test_a_date_that_nothing_settles_is_not_guessed(tmp_path):
    with pytest.raises(InputError, match="day_first"):
        read(tmp_path, "time,defect\n03/04/2026,no\n")
    assert read_traces(tmp_path / "traces.csv", Reading(), day_first=True).rows[0].happened_at.month == 4


def test_a_word_for_a_missing_value_is_no_value(tmp_path):
    rows = read(tmp_path, "id,session,correction,defect\n1,NULL,NaN,0.0\n2,NULL,42,1.0\n3,s,n/a,nan\n").rows
    assert [(t.session, t.corrected, t.defect) for t in rows] == [
        (None, False, False),
        (None, True, True),
        ("s", False, None),
    ]


def test_a_blank_is_unknown_unless_only_the_true_ones_are_logged(tmp_path):
    traces = read(tmp_path, [{"id": 1, "escalated": True, "defect": True}, {"id": 2, "defect": False}, {"id": 3}])
    assert [(t.escalated, t.defect, t.abandoned) for t in traces.rows] == [
        (True, True, None),
        (False, False, None),
        (False, None, None),
    ]
    assert len(traces.notes) == 3


def test_an_outcome_column_records_only_the_signals_that_it_uses(tmp_path):
    rows = read(tmp_path, "id,outcome\n1,Resolved\n2,handoff\n3,abandoned|escalated\n4,\n").rows
    assert [(t.abandoned, t.escalated) for t in rows] == [(False, False), (False, True), (True, True), (None, None)]
    assert {t.defect for t in rows} == {None}


def test_a_correction_is_a_flag_or_the_right_answer(tmp_path):
    flags, answers = (read(tmp_path, f"id,correction\n1,{a}\n2,{b}\n").rows for a, b in (("true", "false"), ("42", "")))
    assert [(t.corrected, t.correction) for t in flags] == [(True, None), (False, None)]
    assert [(t.corrected, t.correction) for t in answers] == [(True, "42"), (False, None)]


def test_messages_give_the_last_question(tmp_path):
    turns = [("system", "Be kind."), ("user", "Hi"), ("assistant", "Hello"), ("user", "2+2?"), ("assistant", "5")]
    messages = [{"role": role, "content": [{"type": "text", "text": text}]} for role, text in turns]
    (trace,) = read(
        tmp_path, [{"id": 1, "messages": messages, "feedback": {"bad": True}}], columns={"defect": "feedback.bad"}
    ).rows
    assert (trace.context, trace.question, trace.reply, trace.defect) == (
        "user: Hi\nassistant: Hello",
        "2+2?",
        "5",
        True,
    )


def test_bad_rows_are_reported_with_their_lines(tmp_path):
    traces = read(tmp_path, "id,system,time,defect\n1,a,,no\n1,a,,no\n1,b,,no\n2,a,yesterday,no\n3,a,,maybe\n4,,,no\n")
    assert len(traces.rows) == 2
    assert [bad.place[-6:] for bad in traces.bad_rows] == ["line 3", "line 5", "line 6", "line 7"]


def test_equal_traces_without_ids_each_count(tmp_path):
    assert len({trace.id for trace in read(tmp_path, [{"defect": True}] * 3).rows}) == 3


def test_traces_that_say_nothing_of_how_they_went_are_refused(tmp_path):
    with pytest.raises(InputError, match="how a trace went"):
        read(tmp_path, [{"model": "bot", "input": "Hi"}])


def test_messages_as_opentelemetry_and_langfuse_export_them(tmp_path):
    def parts(role, text):
        return [{"role": role, "parts": [{"type": "reasoning", "content": "Hm."}, {"type": "text", "content": text}]}]

    chat = json.dumps({"messages": [{"role": "user", "content": "Open?"}]})
    for row in (
        {"input": parts("user", "Open?"), "output": parts("assistant", "At nine.")},
        {"gen_ai.input.messages": json.dumps(parts("user", "Open?")), "gen_ai.output.messages": "At nine."},
        {"input": chat, "output": json.dumps({"role": "assistant", "content": "At nine."})},
    ):
        [trace] = read(tmp_path, [row | {"escalated": True}]).rows
        assert (trace.question, trace.reply) == ("Open?", "At nine.")
    assert read(tmp_path, [{"input": "[1, 2]", "escalated": True}]).rows[0].question == "[1, 2]"
