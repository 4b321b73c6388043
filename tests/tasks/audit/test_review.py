import csv
import io

import pytest
import xlsxwriter
from typer.testing import CliRunner

from benchwright.cli.main import build_app
from benchwright.formats.review_sheet import read_key
from benchwright.formats.tables import RowError
from benchwright.schemas.errors import InputError
from benchwright.schemas.items import Item
from benchwright.schemas.tables.releases import ReleasedItemRow
from benchwright.tasks.audit.queue import ReviewQueue
from benchwright.tasks.audit.review_log import ReviewLog
from benchwright.tasks.overrides import overrides_of
from support.suspects import MODELS, answer_of, response, stored, stored_sums, sums

AWKWARD = [
    Item(id="007", question="=1+1 is what, over 4?", answer="1/2", kind="numeric"),
    Item(id="1-2", question='Café "A";\nor B?', answer="A", kind="choice", choices=["-1", "@b", "c"]),
    Item(id="1e5", question="Is it so?\x1b[2J", answer="no", kind="boolean"),
    Item(id="x", question="Who?", answer="Ann", kind="text"),
]


def review(warehouse, *arguments, typed=""):
    words = ["review", *map(str, arguments), "--warehouse", str(warehouse.root)]
    return CliRunner().invoke(build_app(), words, input=typed, catch_exceptions=False).output


def decisions(warehouse):
    rows = warehouse.query("SELECT item_id, decision, new_answer FROM reviews ORDER BY decided_at")
    return {row["item_id"]: (row["decision"], row["new_answer"]) for row in rows}


@pytest.fixture
def sheet(tmp_path):
    """A warehouse of awkward items, the path of their sheet, and its rows by id."""
    warehouse, _ = stored(tmp_path / "data", AWKWARD)
    review(warehouse, "--export", path := tmp_path / "sheet.csv")
    return warehouse, path, {row["id"]: row for row in csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))}


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows([list(rows[0]), *(row.values() for row in rows)])
    return path


def save_workbook(path, rows):
    with xlsxwriter.Workbook(path := path.with_suffix(".xlsx"), {"strings_to_formulas": False}) as book:
        page = book.add_worksheet()
        for number, cells in enumerate([list(rows[0]), *(row.values() for row in rows)]):
            page.write_row(number, 0, cells)
    return path


def test_doubtful_items_come_first_and_each_decision_is_kept(tmp_path):
    warehouse, run_id = stored_sums(tmp_path, 40, false_keys={3})
    shown = review(warehouse, "--doubtful", 1, "--sample", 5, "--reviewer", "Ann", typed="k 7\nk six!?x\nk 6\na\n")
    assert "1 of 6: q3" in shown and "suggested: 6" in shown and "the new key is the present one" in shown
    assert decisions(warehouse)["q3"] == ("rekey", "6")
    assert "Items to decide: 4 random." in review(warehouse, "--doubtful", 0, "--sample", 5, typed="r vague\na\na\na\n")
    assert "Invalid rate: 22.0%" in review(warehouse, run_id, "--status")  # (1 + 39 / 5) / 40
    rates = warehouse.query("SELECT value FROM scores WHERE metric = 'invalid_rate' ORDER BY run_id")
    assert rates[-1]["value"] == pytest.approx(0.22)


def test_a_slip_can_be_taken_back(tmp_path):
    warehouse, _ = stored_sums(tmp_path, 10)
    review(warehouse, "--item", "q1", "--item", "q2", typed="r\np\na\nk 5\n")
    assert decisions(warehouse) == {"q1": ("accept", None), "q2": ("rekey", "5")}
    item = sums(3)[2]
    assert overrides_of(warehouse, "sums").rekeyed(item.model_copy(update={"id": "moved"})).answer == "5"
    assert overrides_of(warehouse, "another").rekeyed(item) == item
    review(warehouse, "--item", "q2", typed="a\n")
    assert overrides_of(warehouse, "sums").rekeyed(item) == item


def test_a_release_is_reviewed_by_its_evidence(tmp_path):
    lineage = {"benchmark": "sums", "version": 1, "seed_id": "s", "operator": "rewrite", "ability": None}
    released = [
        ReleasedItemRow(**vars(item), **lineage, evidence={"doubts": ["its author wavered"] * (item.id == "q4")})
        for item in sums(8)
    ]
    queue = ReviewQueue(*stored(tmp_path, [], more=released))
    assert (queue.item_set, queue.undecided()) == ("release", ["q4"])
    assert queue.doubtful["q4"].reason == "its author wavered"


@pytest.mark.parametrize(("route", "doubtful"), [("probe_solve", {"q1", "q2"}), ("executed", {"q2"})])
def test_a_computed_item_that_all_miss_is_doubtful_only_if_they_agree(tmp_path, route, doubtful):
    lineage = {"benchmark": "sums", "version": 1, "seed_id": "s", "operator": "family", "ability": None}
    released = [ReleasedItemRow(**vars(item), **lineage, evidence={"route": route}) for item in sums(40)]
    responses = [
        response(item, model, {1: str(100 + at), 2: "100"}.get(n, answer_of(model, n)))
        for n, item in enumerate(released)
        for at, model in enumerate(MODELS)
    ]
    assert set(ReviewQueue(*stored(tmp_path, [], responses, released)).doubtful) & {"q1", "q2"} == doubtful


def test_sampled_doubtful_items_stop_standing_for_others_once_all_are_decided(tmp_path):
    false_keys = set(range(0, 60, 4))
    queue = ReviewQueue(*stored_sums(tmp_path, 60, false_keys))
    log = ReviewLog(queue)
    for doubtful in (0, 60):
        verdicts = [(case, int(case.item.id[1:]) in false_keys) for case in queue.queue(doubtful, 30)]
        log.record([queue.decide(case, "reject" if bad else "accept", None, None, None) for case, bad in verdicts])
    # Only a sampled one that ranks after every other doubtful item can still count in the sample.
    last = max(place for place, name in enumerate(queue.doubtful) if log.rows[name].drawn == "doubtful")
    assert not set(list(queue.doubtful)[:last]) & set(queue.sample())
    assert queue.invalid_rate().low <= 0.25 <= queue.invalid_rate().high


def test_the_sheet_holds_no_formula_or_date_or_control_code(sheet):
    _, path, rows = sheet
    assert (rows["007"]["item"], rows["007"]["key"]) == ("'=1+1 is what, over 4?", "[1/2]")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf") and b"\x1b" not in path.read_bytes()


@pytest.mark.parametrize(
    ("saved", "half"),
    [(save, "0.25"), (lambda path, rows: save(path, rows, delimiter=";"), "0,25"), (save_workbook, 0.25)],
)
def test_decisions_survive_a_spreadsheet(sheet, saved, half):
    warehouse, path, rows = sheet
    rows["007"] |= {"id": "7", "item": "=1+1 is what, over 4?", "decision": "Re-key ", "new_key": half}
    rows["1-2"] |= {"id": "02-Jan", "new_key": "b", "item": rows["1-2"]["item"].replace("é", "e\u0301")}
    rows["1e5"] |= {"id": "1.00E+05", "decision": "rekey", "new_key": "TRUE"}
    path = saved(path, [{"mine": "x"} | dict(reversed(row.items())) for _, row in sorted(rows.items())])
    assert "3 recorded, 0 already known, 1 left blank" in review(warehouse, "--import", path)
    assert decisions(warehouse) == {"007": ("rekey", "0.25"), "1-2": ("rekey", "@b"), "1e5": ("rekey", "yes")}
    assert "0 recorded, 3 already known" in review(warehouse, "--import", path)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"decision": "maybe"}, "not accept, reject or rekey"),
        ({"decision": "rekey"}, "the new key is missing"),
        ({"decision": "accept", "new_key": "3"}, "yet new_key is filled in"),
        ({"decision": "accept", "key": "[1/4]"}, "write another in new_key"),
        ({"decision": "accept", "item": "Half of one?"}, "text has changed"),
        ({"decision": "rekey", "new_key": "04-Jan"}, "if a spreadsheet changed it"),
        ({"decision": "accept", "ref": ""}, "names no item"),
    ],
)
def test_one_bad_row_records_nothing(sheet, cells, cause):
    warehouse, path, rows = sheet
    rows["x"]["decision"] = "accept"
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        review(warehouse, "--import", save(path, [rows["x"], rows["007"] | cells]))
    assert not decisions(warehouse)


def test_a_sheet_is_never_overwritten_nor_read_two_ways(sheet):
    warehouse, path, rows = sheet
    with pytest.raises(InputError, match="may hold decisions"):
        review(warehouse, "--export", path)
    with pytest.raises(InputError, match="decided otherwise"):
        review(warehouse, "--import", save(path, [rows["x"] | {"decision": word} for word in ("accept", "reject")]))


@pytest.mark.parametrize("typed", ["1/4/2026", "2026-01-04", "Jan-04", "4. Jan", "04.01.2026", "1.23457E+11", "#NAME?"])
def test_a_number_that_a_spreadsheet_spoilt_is_refused(typed):
    with pytest.raises(RowError):
        read_key(AWKWARD[0], typed)


def test_keys_as_people_type_them():
    typed = ["$1,250.00", "'3/4", "-0,5", " 12 ", "1,250,000"]
    assert [read_key(AWKWARD[0], key) for key in typed] == ["1250", "3/4", "-0.5", "12", "1250000"]
    assert {read_key(AWKWARD[1], key) for key in ("b", "(B)", "B. @b", "@b")} == {"@b"}
    with pytest.raises(RowError, match=r"may be 1\.25 or 1250"):
        read_key(AWKWARD[0], "1.250", decimal_comma=True)
    with pytest.raises(RowError, match="letters A to C"):
        read_key(AWKWARD[1], "B. c")
