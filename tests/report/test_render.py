import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchwright.report import document as d
from benchwright.report.axes import axis_over, number
from benchwright.report.render import MOST_ROWS, render
from support.pages import MARKUP, Page


def page(*blocks, text="text"):
    note, verdict = d.Note(text, text, text), d.Verdict(text, "plain", text, [d.Figure(text, text, text)])
    sections = [d.Section(text, text, blocks)]
    return Page(render(d.Report(text, text, d.Tag(text), verdict, [note], [note], sections, [note], [text])))


def every_block(t):
    mark, tag = d.Mark(5, 1, 9), d.Tag(t)
    lines = d.Lines(t, [d.Series(t, [d.Point(0, mark), d.Point(1, mark, True)])] * 2, [(0, t), (1, t)], t)
    return [
        d.Intervals(t, [d.Entry(t, [mark], t, tag)], t, [t]),
        d.Bars(t, [d.Bar(t, 1, t)], 2, t),
        d.Histogram(t, [t], [[1]], t, t, [t]),
        d.Panels(t, [lines], t),
        d.Table(t, [t, t], [[t, tag]], t),
        d.Folded(t, [d.Card(t, [d.Quote(t, t, t)], [d.Note(t, t, t)], tag)]),
    ]


@pytest.mark.parametrize("text", [MARKUP, '" onload="x', "</title></style></svg><!--", "{% raw %}{# #}"])
def test_text_stays_text_in_every_field_of_every_block(text):
    plain, marked = page(*every_block("§"), text="§"), page(*every_block(text), text=text)
    assert [tag for tag, _ in marked.elements] == [tag for tag, _ in plain.elements]
    assert marked.text == plain.text.replace("§", text)


def test_control_codes_and_direction_overrides_are_replaced():
    shown = page(d.Card("card", [d.Quote("reply", "a\x00b\x1b[31m\u202ec\ud800 שלום 你好\n\tend")]))
    assert shown.texts("blockquote") == ["a\ufffdb\ufffd[31m\ufffdc\ufffd שלום 你好\n\tend"]


def test_a_mark_is_drawn_where_its_numbers_say():
    shown = page(d.Intervals("gaps", [d.Entry("gap", [d.Mark(10, -20, 30)])], signed=True))
    drawn = {attrs.get("class", tag): attrs for tag, attrs in shown.elements if tag in ("line", "circle")}
    assert (drawn["span"]["x1"], drawn["zero"]["x1"], drawn["circle"]["cx"], drawn["span"]["x2"]) == (
        "0.0%",
        "40.0%",
        "60.0%",
        "100.0%",
    )
    assert "+10.0 −20.0 to +30.0" in shown.text


def test_an_unknown_value_is_not_drawn_as_zero():
    points = [d.Point(x, d.Mark(value)) for x, value in enumerate([1, 2, None, 3, 4])]
    shown = page(
        d.Intervals("none", [d.Entry("lost", [d.Mark(None)])]),
        d.Lines("gap", [d.Series("s", points)], [(0, ""), (4, "")]),
    )
    tags = [tag for tag, _ in shown.elements]
    assert (tags.count("circle"), tags.count("polyline")) == (4, 2)


def test_a_long_table_is_cut_and_says_so():
    shown = page(d.Table("long", ["n"], [[str(n)] for n in range(MOST_ROWS + 7)]))
    assert len(shown.texts("td")) == MOST_ROWS
    assert "The last 7 are only in the warehouse" in shown.text


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=5))
def test_an_axis_takes_in_every_value_with_a_few_distinct_ticks(values):
    axis = axis_over(values)
    assert axis.low - 1e-6 <= min(values) <= max(values) <= axis.high + 1e-6
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 8


def test_a_limit_that_rounds_to_zero_keeps_its_side():
    assert [number(value, signed=True) for value in (-0.01, 0, 0.01, None)] == ["−0.0", "0.0", "+0.0", "–"]
