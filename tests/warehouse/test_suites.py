from concurrent.futures import ThreadPoolExecutor

import pytest

from benchwright.schemas.tables.items import ResponseRow
from benchwright.warehouse.arrow import to_arrow
from benchwright.warehouse.suites import Gate, check_gates, check_table, checked_columns
from support.stored import response

NAN = float("nan")


def outcomes(*gates):
    return [(finding.observed, finding.passed) for finding in check_gates(gates)]


def faults(rows, seeds, drop=()):
    table = to_arrow(ResponseRow, rows)
    stored = table.drop_columns(list(drop)).schema
    findings = check_table(ResponseRow, stored, table.select(checked_columns(ResponseRow)), {"seed_id": seeds})
    return {finding.name: finding.observed for finding in findings if not finding.passed}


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
