from concurrent.futures import ThreadPoolExecutor

import pytest

from benchwright.schemas.tables.items import ResponseRow
from benchwright.schemas.tables.ratings import DiagnosticRow
from benchwright.warehouse.arrow import to_arrow
from benchwright.warehouse.suites import Gate, check_gates, check_suite, check_table, checked_columns
from support.stored import response

NAN = float("nan")


def outcomes(*gates):
    return [(finding.observed, finding.passed) for finding in check_gates(gates)]


def faults(rows, seeds, drop=()):
    table = to_arrow(ResponseRow, rows)
    stored = table.drop_columns(list(drop)).schema
    findings = check_table(ResponseRow, stored, table.select(checked_columns(ResponseRow)), {"seed_id": seeds})
    return {finding.name: finding.observed for finding in findings if finding.passed is False}


def test_gates_of_unequal_length_each_get_their_own_mean(capsys):
    assert outcomes(
        Gate("at the limit", [True] + [False] * 9, 0.1, ""),
        Gate("over", [True, False], 0.1, ""),
        Gate("a limit of zero", [0.001], 0, ""),
        Gate("too few", [1], 2, "", at_least=True),
        Gate("enough", [0], 0, "", at_least=True),
        Gate("nothing to check", [], 0, ""),
    ) == [(0.1, True), (0.5, False), (0.001, False), (1, False), (0, True), (None, None)]
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize("values", [[NAN], [0, NAN], [None]])
def test_a_value_that_is_no_number_never_passes(values):
    with pytest.raises(RuntimeError, match="broken"):
        outcomes(Gate("broken", values, 1, ""))


def test_checks_in_several_threads_do_not_mix():
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda number: outcomes(Gate("g", [number], 5, "")), range(12))
    assert list(found) == [[(number, number <= 5)] for number in range(12)]


def test_every_fault_is_counted_past_the_200_that_are_listed():
    rows = [response(str(number)) for number in range(500)]
    assert faults(rows, {row.seed_id for row in rows}) == {}
    assert faults(rows + rows[:150], {"0"}) == {"responses.unique_ids": 300, "responses.lineage.seed_id": 648}


def test_a_null_parent_is_broken_lineage():
    assert faults([response("a").model_copy(update={"seed_id": None})], {"a"}) == {"responses.lineage.seed_id": 1}


def test_an_empty_table_passes_unless_it_lacks_a_column():
    assert faults([], set()) == {}
    assert faults([], set(), drop=["correct"]) == {"responses.schema": 1}
    assert faults([response("a")], {"a"}, drop=["sample"]) == {"responses.schema": 1}


def test_a_key_with_a_null_in_it_is_still_unique_or_not():
    def repeats(*rows):
        keys = (table := to_arrow(DiagnosticRow, rows)).select(checked_columns(DiagnosticRow))
        return check_table(DiagnosticRow, table.schema, keys, {})[0].observed

    whole, own = DiagnosticRow(metric="m", value=0), DiagnosticRow(metric="m", model="a", value=0)
    assert (repeats(whole, own), repeats(whole, own, whole)) == (0, 2)


@pytest.mark.parametrize(
    ("kind", "arguments", "expected"),
    [
        ("column_values_to_match_regex", {"column": "item_id", "regex": "[ab]"}, (0.5, 0, False, [2, 3])),
        (
            "column_values_to_match_regex",
            {"column": "item_id", "regex": "[ab]", "mostly": 0.5},
            (0.5, 0.5, True, [2, 3]),
        ),
        ("column_values_to_be_in_set", {"column": "reply", "value_set": ["x"]}, (None, 0, None, [])),
        ("column_values_to_not_be_null", {"column": "reply"}, (1, 0, False, [0, 1, 2, 3])),
        ("column_mean_to_be_between", {"column": "sample", "min_value": 2, "max_value": 9}, (1.5, 2, False, [])),
        ("column_mean_to_be_between", {"column": "confidence", "min_value": 0.5}, (None, 0, None, [])),
        ("column_distinct_values_to_be_in_set", {"column": "item_id", "value_set": ["a"]}, (3, 0, False, [])),
        ("column_mean_to_be_between", {"column": "item_id", "min_value": 2}, (1, 0, False, [])),
        ("table_row_count_to_be_between", {"min_value": 3}, (4, 3, True, [])),
        (
            "column_values_to_be_in_set",
            {"column": "item_id", "value_set": ["c"], "row_condition": "sample > 1", "condition_parser": "pandas"},
            (0.5, 0, False, [3]),
        ),
    ],
)
def test_a_teams_expectation_gives_a_figure_and_its_rows_and_no_text(kind, arguments, expected):
    rows = to_arrow(ResponseRow, [response(name, sample) for sample, name in enumerate("abcd")])
    expectation = {"type": f"expect_{kind}", "kwargs": arguments}
    for found in check_suite(ResponseRow, rows, {"one": expectation, "the same again": expectation}):
        assert (found.observed, found.threshold, found.passed, found.places) == expected
