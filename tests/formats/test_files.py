"""The same items, saved in the ways that people and their programs save them."""

import csv
import datetime
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from benchwright.formats import tables
from benchwright.formats.items import read_items
from benchwright.formats.records import match_columns, read_tables
from benchwright.schemas.errors import InputError
from benchwright.schemas.settings.reading import Reading

HEADER = ["question", "answer", "topic"]
ROWS = [['Say "two", twice;\nthen add.', "4", "sums"], ["二たす三は？", "5", "算数"], ["Half of 5?", "2.5", "sums"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


CLEAN = delimited([HEADER, *ROWS])
SAME = {
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": delimited([HEADER, *ROWS], delimiter=";"),
    "decimal-comma.csv": delimited([HEADER, *ROWS], delimiter=";").replace("2.5", "2,5"),
    "hint.csv": "sep=|\n" + delimited([HEADER, *ROWS], delimiter="|"),
    "tabs.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "case.csv": delimited([[" Question", "ANSWER (number)", "Topic "], *ROWS]),
    "title.csv": delimited([["Questions, spring term"], ["Exported by", "Ann"], [], HEADER, *ROWS]),
    "groups.csv": delimited([["Input", "Marking", ""], HEADER, *ROWS]),
    "blanks.csv": delimited([HEADER, [], ROWS[0], ["", " ", ""], *ROWS[1:], []]),
    "trailing.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "reversed.csv": delimited([row[::-1] for row in (HEADER, *ROWS)]),
    "lines.jsonl": RECORDS,
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
    "array.jsonl": json.dumps(RECORDS),
    "indented.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped.json": {"version": 2, "data": {"rows": RECORDS}},
    "splits.json": {"train": RECORDS[:1], "test": RECORDS},
    "pandas.json": {name: {str(n): record[name] for n, record in enumerate(RECORDS)} for name in HEADER},
    "nested.jsonl": [{"item": record} for record in RECORDS],
    "packed.jsonl.gz": gzip.compress("\n".join(map(json.dumps, RECORDS)).encode()),
}


@pytest.fixture
def clean(write):
    items = read_items(write("clean.csv", CLEAN)).items
    assert [[item.question, item.answer, item.metadata["topic"]] for item in items] == ROWS
    return items


@pytest.mark.parametrize("name", SAME)
def test_another_spelling_gives_the_same_items(write, clean, name):
    found = read_items(write(name, SAME[name]))
    assert (found.items, found.bad_rows) == (clean, [])


def test_parquet_and_workbooks_give_the_same_items(tmp_path, clean):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "a.parquet")
    typed = [["", question, float(answer), topic] for question, answer, topic in ROWS]
    book = workbook(tmp_path / "a.xlsx", Notes=[["Read me"]], Data=[[], ["Quiz"], ["", *HEADER], *typed])
    assert read_items(tmp_path / "a.parquet").items == read_items(book).items == clean


def test_workbook_cells_keep_their_values_and_row_numbers(tmp_path):
    keys = [1e-12, 1 / 3, 0.1 + 0.2, 123456789012, True, datetime.date(2024, 2, 1), None]
    found = read_items(workbook(tmp_path / "a.xlsx", S=[[], HEADER[:2], *([f"q{key}", key] for key in keys)]))
    expected = ["0.000000000001", "0.333333333333333", "0.3", "123456789012", "yes", "2024-02-01"]
    assert [item.answer for item in found.items] == expected
    assert [str(row).partition(", ")[2] for row in found.bad_rows] == ["row 9: the answer is empty"]


def test_two_sheets_of_items_need_a_setting(tmp_path):
    book = workbook(tmp_path / "a.xlsx", One=[HEADER, ROWS[0]], Two=[HEADER, ROWS[1]])
    with pytest.raises(InputError, match=r"'One', 'Two'.*read\.sheet"):
        read_items(book)
    assert [item.answer for item in read_items(book, Reading(sheet="two")).items] == ["5"]


def test_a_far_cell_is_refused_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "question")
        sheet.write("XFD99999", "x")
    with pytest.raises(InputError, match="XFD99999"):
        read_items(tmp_path / "a.xlsx")


def test_another_encoding_is_named_and_then_read(write, clean):
    path = write("a.csv", CLEAN.encode("utf-16"))
    with pytest.raises(InputError, match=r"read\.encoding"):
        read_items(path)
    assert read_items(path, Reading(encoding="utf-16")).items == clean


def test_bad_rows_come_back_with_their_lines(write):
    lines = [
        "question,answer,note",
        '"two\nlines",1,',
        "1,000 + 1?,1001,",
        "no key,,",
        '"a" b,2,',
        "good,3,",
        "Total,9,",
    ]
    found = read_items(write("a.csv", "\n".join([*lines, "gap,n/a,", "error,#REF!,", "last,4,", "more,5,"])))
    assert [item.answer for item in found.items] == ["1", "3", "4", "5"]
    assert [row.place.rpartition(" ")[2] for row in found.bad_rows] == ["4", "5", "6", "8", "9", "10"]
    assert (found.bad_rows[0].raw, found.bad_rows[0].reason[:27]) == (lines[2], "the row has 4 cells, not 3;")


def test_bad_json_lines_come_back_with_their_lines(write):
    lines = ['{"question": "a", "answer"', '{"question": "b\u2028c", "answer": 12345678901234567890123}', "[1]"]
    found = read_items(write("a.jsonl", "\n".join([*lines, r'{"question": "\ud83d", "answer": 1}'])))
    assert (found.items[0].answer, found.items[1].question) == ("12345678901234567890123", "\ufffd")
    assert [row.place[-6:] for row in found.bad_rows] == ["line 1", "line 3"]


def test_quotation_marks_in_plain_tsv_are_text(write):
    found = read_items(write("a.tsv", 'question\tanswer\n"Hi" is what?\ta word\n"Open\tyes\nLast\tno\n'))
    assert [item.question for item in found.items] == ['"Hi" is what?', '"Open', "Last"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "question,answer\n", "no rows"),
        ("a.csv", "question,answer\nq,\n", "line 2: the answer is empty"),
        ("a.csv", 'question,answer\n"open,1\nq,2\nr,3\n', "line 2: a quotation mark is left open"),
        ("a.csv", "Frage,Antwort\nq,1\n", r"'Frage', 'Antwort'.*read\.columns\.question"),
        ("a.csv", "question,answer,Answer\nq,1,2\n", r"read\.columns\.answer"),
        ("a.csv", "question,answer,answer\nq,1,2\n", r"read\.columns\.answer"),
        ("a.json", '[{"question": "q",\n"answer": 1},]', "not valid JSON.*line 2"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.json", {"x": RECORDS, "y": RECORDS}, r"read\.records"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.xlsx", "text", "not a readable workbook"),
        ("a.jsonl.gz", "text", "cannot be read"),
        ("a.pdf", "text", "Save it as"),
        ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_unusable_file_gets_its_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_items(write(name, content))


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "limit of 2 rows"), ("MAX_BYTES", "limit of 0 MB")])
@pytest.mark.parametrize("name", ["bom.csv", "lines.jsonl"])
def test_a_file_past_a_limit_is_refused(write, monkeypatch, name, limit, message):
    monkeypatch.setattr(tables, limit, 2)
    with pytest.raises(InputError, match=message):
        read_items(write(name, SAME[name]))


def test_any_set_of_columns_can_be_wanted(write):
    wanted = {"winner": ["winner"], "first": ["model_a", "left"], "judge": ["judge"]}
    [table] = read_tables(write("a.csv", "Votes\n\nLeft;Winner\nx;tie\n"), wanted, Reading())
    assert match_columns(table, wanted, {}) == {"winner": ("Winner",), "first": ("Left",)}
    assert (table.records[0].place[-6:], table.records[0].values) == ("line 4", {"Left": "x", "Winner": "tie"})
